"""Instructions of the processor that Numba has no function for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def prefetch(context: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. It is only a hint, and cannot fault."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        position = context.cast(builder, arguments[1], index, types.uintp)
        address = builder.bitcast(builder.gep(data, [position]), ir.IntType(8).as_pointer())
        read, keep_close, as_data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
        shape = ir.FunctionType(ir.VoidType(), [address.type, *[read.type] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        builder.call(function, [address, read, keep_close, as_data])

    return types.none(array, index), emit


@intrinsic
def lowest_bit(context: Any, bits: Any) -> Any:
    """Return the position of the lowest set bit in an unsigned number that is not 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return bits(bits), emit

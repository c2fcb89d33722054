"""The array type that annotations use, and read-only views."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def read_only(array: Array) -> Array:
    """A view that cannot be written, so that one compiled kernel serves read-only input too."""
    view = array.view()
    view.flags.writeable = False
    return view

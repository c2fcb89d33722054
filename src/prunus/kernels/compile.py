"""The compile policy, in one place."""

import contextlib
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime a kernel cannot allocate, but neither does it count references,
# which would cost more than the search itself in small nodes.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# Numba's cache notices edits to a kernel's own file only, so its name carries all the sources.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:10]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, so plain threads run it."""
    function.__qualname__ += f"_{_DIGEST}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled.enable_caching()
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels may call: it has no entry for Python."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a helper that is too hot to pay for a call."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


class _FirstRunNotice(event.Listener):
    """Explains the one long pause that a user will meet."""

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__qualname__ == f"grow_nodes_{_DIGEST}":
            logging.getLogger("prunus").warning(
                "prunus is compiling its engine for this machine. Later runs skip this step."
            )

    def on_end(self, ended: event.Event) -> None:
        """Nothing to add."""


event.register("numba:compile", _FirstRunNotice())

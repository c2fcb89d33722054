"""The compile policy, in one place."""

import contextlib
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from prunus.common.messages import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime a kernel cannot allocate, but neither does it count references,
# which would cost more than the search itself in small nodes. These options and the classes
# below are private to Numba, so pyproject.toml caps its version.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# Numba's cache notices edits to a kernel's own file only, so its name carries all the sources.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:10]


class _Cache(FunctionCache):
    """A cache that cannot stop a fit: what it fails to read or write is compiled again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # Numba's own method first imports its whole compiler, which takes longer than a fit.
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise nearly anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):  # a full disk, or an index that is still damaged
            super().save_overload(sig, data)


def _refuse_to_run(*arguments: Any) -> None:
    raise InputError(
        "NUMBA_DISABLE_JIT is set, but prunus works only when compiled: its engine relies on "
        "machine integers. Unset that variable."
    )


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, so plain threads run it."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_run)
    function.__qualname__ += f"_{_DIGEST}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


class _LinkOnly(JITCodeLibrary):
    """A helper's code, which only the kernel that links it optimises and turns into machine code.

    Numba would do both for each helper, and again for each that calls it: a fifth of a first run.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Do nothing, since the kernel that links this code optimises it."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _HelperCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, _LinkOnly(target.codegen(), "helper"), *rest)


_HELPER = {"no_cpython_wrapper": True, "pipeline_class": _HelperCompiler, **_OPTIONS}


def helper(function: Function) -> Function:
    """Compile a function that only kernels may call: it has no entry for Python."""
    return cast(Function, numba.njit(**_HELPER)(function))


def inlined(function: Function) -> Function:
    """Compile a helper that is too hot to pay for a call."""
    return cast(Function, numba.njit(forceinline=True, **_HELPER)(function))


class _FirstRunNotice(event.Listener):
    """A listener that explains the one long pause that a user will meet: the first compile."""

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__qualname__ == f"grow_nodes_{_DIGEST}":
            logging.getLogger("prunus").warning(
                "prunus is compiling its engine for this machine. Later runs skip this step."
            )

    def on_end(self, ended: event.Event) -> None:
        """Do nothing, since the end of compiling needs no notice."""


event.register("numba:compile", _FirstRunNotice())

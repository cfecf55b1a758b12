"""The decorators that compile kernels, and their cache."""

import gc
import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.core import event
from numba.extending import overload_method, register_jitable

from encina.model import impurity
from encina.runtime import notices
from encina.runtime.language import _

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts, which would dominate small nodes.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# Numba compiles a function again for each literal value or integer width that it is passed.
# Arguments cast with this share one copy.
integer = cast(Callable[[Any], int], np.int64)


def _fingerprint() -> str:
    """Numba's cache sees only a kernel's own file. This covers all that is compiled into it."""
    folder = Path(__file__).parent
    sources = [
        *sorted(folder.glob("*.py")),
        folder.parent / "model" / "impurity.py",
        folder.parent / "model" / "arrays.py",
        folder.parent / "model" / "splits.py",
        folder.parent / "model" / "stops.py",
        folder.parent / "model" / "risk.py",
    ]
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    for source in sources:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


_FINGERPRINT = _fingerprint()


class _Compiling(event.Listener):  # type: ignore[misc]
    """Explains the wait once, and spares the compiler's many objects the garbage collector."""

    _explained = False
    _paused_for: Any = None

    def on_start(self, happening: Any) -> None:
        dispatcher = happening.data["dispatcher"]
        if not dispatcher.py_func.__qualname__.endswith(_FINGERPRINT):
            return
        if not self._explained:
            self._explained = True
            notices.note(_("Compiling for this computer, which takes some seconds the first time."))
        if gc.isenabled():
            self._paused_for = dispatcher
            gc.disable()

    def on_end(self, happening: Any) -> None:
        if happening.data["dispatcher"] is self._paused_for:
            self._paused_for = None
            gc.enable()


event.register("numba:compile", _Compiling())


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached, if anywhere is writable."""
    # The cache files are named after this.
    function.__qualname__ += f"_{_FINGERPRINT}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Let kernels call a function. From Python it stays plain Python."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def part(function: Function) -> Function:
    """A helper that is compiled as part of its caller.

    Each level of calls optimises all the code below it again, so long helpers near the top of a
    kernel are much quicker to compile this way.
    """
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def compile_methods(*classes: type) -> None:
    """Let kernels call these named tuples' methods. Only the class in use is compiled."""
    declared = {name: member for cls in classes for name, member in vars(cls).items()}
    for name, member in declared.items():
        if inspect.isfunction(member) and not name.startswith("_"):
            register = overload_method(
                types.BaseNamedTuple, name, jit_options=_OPTIONS, strict=False
            )
            register(_finder(member))


def _finder(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def find(self: Any, *_arguments: Any) -> Any:
        return getattr(self.instance_class, method.__name__, None)

    return find


for _formula in (impurity.term, impurity.class_cost, impurity.mean_cost, impurity.chance_bits):
    helper(_formula)

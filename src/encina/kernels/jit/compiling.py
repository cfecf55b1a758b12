"""The decorators that compile kernels, their cache, and when to do without compiling."""

import gc
import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial, wraps
from pathlib import Path
from types import FunctionType
from typing import Any, ClassVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache

from encina.kernels.jit.pipeline import Pipeline
from encina.runtime import notices
from encina.runtime.language import _

# Kernels allocate nothing, so they need no reference counts, which would dominate small nodes.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# The cells that a kernel may work through as plain Python before it is compiled. That takes about
# as long as loading it from the cache would, and spares a small table some seconds of compiling.
_PLAIN_CELLS = 16_000
_ONE_OFF: ContextVar[int | None] = ContextVar("one_off", default=None)


def _fingerprint() -> str:
    """Numba's cache sees only a kernel's own file. This covers all that is compiled into it."""
    folder = Path(__file__).parents[1]
    sources = [
        *sorted(folder.rglob("*.py")),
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
    """Explains the wait, and spares the compiler's many objects the garbage collector."""

    _paused_for: Any = None

    def on_start(self, happening: Any) -> None:
        dispatcher = happening.data["dispatcher"]
        if not dispatcher.py_func.__qualname__.endswith(_FINGERPRINT):
            return
        notices.note_once(
            _("Compiling for this computer, which takes some seconds the first time.")
        )
        if gc.isenabled():
            self._paused_for = dispatcher
            gc.disable()

    def on_end(self, happening: Any) -> None:
        if happening.data["dispatcher"] is self._paused_for:
            self._paused_for = None
            if not gc.get_freeze_count():
                # This makes them all old at once. Examining them as new takes half a second.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


event.register("numba:compile", _Compiling())


class _Cache(FunctionCache):  # type: ignore[misc]
    """Takes a file that was cut short, or one that cannot be written, as a reason to compile."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # Numba's own method first imports all that compiling needs, which takes a third of a
            # second. A kernel calls none of it.
            return self._load_overload(signature, context)
        except EOFError, OSError, pickle.UnpicklingError:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            super().save_overload(signature, compiled)


class _Version:
    """A kernel for some types of argument, such as one criterion. It has its own cache file."""

    # Those that have run as plain Python, and a call's types.
    plain: ClassVar[dict["_Version", Any]] = {}
    # Whether any kernel has had enough work to be compiled. From then on, they all are.
    busy: ClassVar[bool] = False

    def __init__(self, function: Callable[..., Any], kinds: tuple[type, ...]) -> None:
        self.function = FunctionType(function.__code__, function.__globals__)
        names = (function.__name__, *(kind.__name__ for kind in kinds), _FINGERPRINT)
        name = self.function.__qualname__ = "_".join(names)
        self.compiled = numba.njit(nogil=True, pipeline_class=Pipeline, **_OPTIONS)(self.function)
        self.cells, self.cached = 0, False
        with suppress(RuntimeError):  # nowhere is writable
            self.compiled._cache = cache = _Cache(self.function)
            self.cached = any(Path(cache.cache_path).glob(f"*{name}-*.nbi"))

    def worth_compiling(self, cells: int, arguments: tuple[Any, ...]) -> bool:
        self.cells += cells
        if allowed := _ONE_OFF.get():
            return self.cached or self.cells > allowed
        _Version.busy |= self.cells > _PLAIN_CELLS
        if not self.busy:
            if not self.cached and self not in self.plain:
                self.plain[self] = numba.typeof(arguments).types
            return self.cached
        # There is a wait now in any case, and later runs will find these in the cache too.
        for version, signature in self.plain.copy().items():
            if self.plain.pop(version, None):
                version.compiled.compile(signature)
                version.cached = True
        return True


@contextmanager
def one_off(cells: int = _PLAIN_CELLS) -> Iterator[None]:
    """For a job that will not be repeated: compile only the kernels that work through `cells`."""
    token = _ONE_OFF.set(cells)
    try:
        yield
    finally:
        _ONE_OFF.reset(token)


def _largest(*arguments: Any) -> int:
    sizes = (_largest(*one) if isinstance(one, tuple) else np.size(one) for one in arguments)
    return max(sizes)


def kernel[Function: Callable[..., Any]](
    function: Function, cells: Callable[..., int] = _largest, *, by_last: bool = False
) -> Function:
    """Compile a function that Python calls, once it has enough work. It is cached, if it can be.

    `cells` estimates a call's work from its arguments. There is a version for each type of first
    argument, and `by_last` for each type of last one too.
    """
    versions: dict[tuple[type, ...], _Version] = {}
    compiled: dict[tuple[type, ...], Callable[..., Any]] = {}

    @wraps(function)
    def run(*arguments: Any) -> Any:
        kind = (type(arguments[0]), type(arguments[-1])) if by_last else (type(arguments[0]),)
        if kind not in compiled and not numba.config.DISABLE_JIT:
            version = versions.get(kind) or versions.setdefault(kind, _Version(function, kind))
            if version.worth_compiling(cells(*arguments), arguments):
                compiled[kind] = version.compiled
        if kind in compiled:
            return compiled[kind](*arguments)
        with np.errstate(all="ignore"):
            return function(*arguments)

    return cast(Function, run)


def kernel_of[Function: Callable[..., Any]](
    cells: Callable[..., int] = _largest, *, by_last: bool = False
) -> Callable[[Function], Function]:
    """`kernel`, with its options."""
    return cast(Callable[[Function], Function], partial(kernel, cells=cells, by_last=by_last))

"""Compile the functions and methods that kernels call. Each is optimised only with its kernel."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core.compiler import Flags, compile_extra
from numba.core.registry import cpu_target
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    signature,
)
from numba.extending import lower_builtin, type_callable

from encina.kernels.jit.pipeline import Pipeline
from encina.model import impurity

_HELPERS: set[Callable[..., Any]] = set()


@cache
def _lowered(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    flags, contexts = Flags(), (cpu_target.typing_context, cpu_target.target_context)
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
    flags.nrt, flags.error_model = False, "numpy"
    return compile_extra(*contexts, function, arguments, None, flags, {}, pipeline_class=Pipeline)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call a function, by position. From Python it stays plain Python."""

    def returned(*arguments: Any) -> Any:
        return _lowered(function, arguments).signature.return_type

    def call(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
        lowered = _lowered(function, tuple(kinds.args))
        context.add_linking_libs([lowered.library])
        return context.call_internal(builder, lowered.fndesc, kinds, values)

    returned.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda _context: returned)
    lower_builtin(function, types.VarArg(types.Any))(call)
    _HELPERS.add(function)
    return function


def compile_methods(*classes: type) -> None:
    """Let kernels call these named tuples' methods. Only the class in use is compiled."""
    for cls in classes:
        for name, member in vars(cls).items():
            if inspect.isfunction(member) and not name.startswith("_"):
                helper(member)


@cache
def _template(method: Callable[..., Any]) -> type:
    class Method(AbstractTemplate):  # type: ignore[misc]
        key = method

        def generic(self, arguments: tuple[Any, ...], _keywords: Any) -> Any:
            returned = _lowered(method, (self.this, *arguments)).signature.return_type
            return signature(returned, *arguments, recvr=self.this)

    return Method


@infer_getattr
class _Methods(AttributeTemplate):  # type: ignore[misc]
    key = types.BaseNamedTuple

    def generic_resolve(self, record: Any, name: str) -> Any:
        method = getattr(record.instance_class, name, None)
        known = inspect.isfunction(method) and method in _HELPERS
        return types.BoundFunction(_template(method), record) if known else None


for _formula in ("term", "class_cost", "mean_cost", "poisson_cost", "chance_bits"):
    helper(getattr(impurity, _formula))

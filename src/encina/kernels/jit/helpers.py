"""Compile the functions and methods that kernels call. Each is optimised only with its kernel."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    signature,
)
from numba.extending import lower_builtin, type_callable

from encina.kernels.jit.lowering import call_helper
from encina.kernels.jit.pipeline import typed
from encina.model import impurity

_HELPERS: set[Callable[..., Any]] = set()


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call a function, by position. From Python it stays plain Python."""

    def returned(*arguments: Any) -> Any:
        return typed(function, arguments).return_type

    def call(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
        return call_helper(context, builder, typed(function, tuple(kinds.args)), values)

    returned.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda _context: returned)
    lower_builtin(function, types.VarArg(types.Any))(call)
    _HELPERS.add(function)
    return function


def apart[Function: Callable[..., Any]](function: Function) -> Function:
    """Keep a large helper out of its caller. LLVM takes longer over one function than its parts."""
    vars(function)["apart"] = True
    return function


def _loops[Function: Callable[..., Any]](rules: dict[str, int]) -> Callable[[Function], Function]:
    def ruled(function: Function) -> Function:
        vars(function)["loop_rules"] = rules
        return function

    return ruled


# What LLVM is told of a helper's loops. By default it vectorises them, but does not unroll them.
unrolled = _loops({})
brief = _loops({"vectorize.enable": 0, "unroll.runtime.disable": 1})
# Sixteen turns go at once, so none may touch what another writes.
vectorized = _loops({"vectorize.width": 16, "interleave.count": 1, "unroll.count": 1})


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
            returned = typed(method, (self.this, *arguments)).return_type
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

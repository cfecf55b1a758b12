"""Numba's compiler, less the steps that kernels have no use for."""

import copy
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, Flags, compile_extra
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.registry import cpu_target

from encina.kernels.jit.lowering import KernelLower
from encina.kernels.jit.primitives import BUILTINS


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.BaseNativeLowering):  # type: ignore[misc]
    _name = "kernel_lowering"
    lowering_class = KernelLower


# Kernels define no closures, raise nothing, and have no array expressions or `with` blocks.
_TYPING = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
)
_COMPILING = (*_TYPING, typed_passes.AnnotateTypes, _Lowering, typed_passes.NoPythonBackend)


@cache
def _remembering(context: Any) -> Any:
    """A typing context that works out each call's types once, not at every round of inference."""
    own = copy.copy(context)
    resolve = cache(lambda *call: context.resolve_function_type(*call, {}))
    own.resolve_function_type = lambda function, given, named: (
        context.resolve_function_type(function, given, named)
        if named
        else resolve(function, tuple(given))
    )
    own.resolve_getattr = cache(context.resolve_getattr)
    return own


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """One round of optimisation. Numba has three, two of them for reference counts."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Typing(CompilerBase):  # type: ignore[misc]
    steps: tuple[type, ...] = _TYPING

    def compile_extra(self, function: Any) -> Any:
        own = FunctionType(function.__code__, function.__globals__ | BUILTINS)
        own.__qualname__, own.__dict__ = function.__qualname__, function.__dict__
        self.state.typingctx, self.state.cr = _remembering(self.state.typingctx), self.state
        return super().compile_extra(own)

    def define_pipelines(self) -> list[Any]:
        manager = PassManager("kernel")
        for step in self.steps:
            manager.add_pass(step)
        manager.finalize()
        return [manager]


class Pipeline(_Typing):
    """For a kernel. Its helpers become part of its module."""

    steps = _COMPILING

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = _Library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


@cache
def typed(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """The compiler's state once it knows the types in a helper."""
    contexts = cpu_target.typing_context, cpu_target.target_context
    return compile_extra(*contexts, function, arguments, None, Flags(), {}, pipeline_class=_Typing)

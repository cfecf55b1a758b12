"""Turn a kernel's statements into far less LLVM code than Numba would.

Numba keeps each variable in memory, frees it after use, and lets an index count from the end.
Kernels need none of that, and LLVM would spend seconds undoing it.
"""

from collections import Counter
from typing import Any, ClassVar

from llvmlite.ir import Function, FunctionType, IRBuilder, MDValue
from numba import types
from numba.core import cgutils, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.funcdesc import PythonFunctionDescriptor
from numba.core.lowering import Lower
from numba.np.arrayobj import load_item, store_item

from encina.kernels.jit.primitives import DATA, SHAPE
from encina.kernels.jit.references import Reference

_INT32 = cgutils.int32_t


def _indexes_a_cell(array: Any, index: Any) -> bool:
    indices = index.types if isinstance(index, types.BaseTuple) else (index,)
    whole = all(isinstance(one, types.Integer) for one in indices)
    contiguous = isinstance(array, types.Array) and array.layout == "C"
    return whole and contiguous and array.ndim == len(indices)


class _Distinct(MDValue):  # type: ignore[misc]
    """Metadata that stands for one thing, however like another it is."""

    def __init__(self, module: Any) -> None:
        super().__init__(module, [], str(len(module.metadata)))

    def descr(self, text: list[str]) -> None:
        text.append("distinct ")
        super().descr(text)


class KernelLower(Lower):  # type: ignore[misc]
    """Under this, an index of a cell must not be negative. `NUMBA_BOUNDSCHECK` checks that."""

    usual_rules: ClassVar[dict[str, int]] = {}

    def init(self) -> None:
        assigned = Counter(
            statement.target.name
            for block in self.blocks.values()
            for statement in block.find_insts(ir.Assign)
        )
        self.once = {name for name, times in assigned.items() if times == 1}
        self.values: dict[str, Any] = {}
        self.rules = getattr(self.func_ir.func_id.func, "loop_rules", self.usual_rules)
        if self.context.enable_boundscheck:  # LLVM would complain that it cannot follow them
            self.rules = _HelperLower.usual_rules

    def lower_function_body(self) -> Any:
        """Each block comes after those that must run before it, so values precede their uses."""
        entry, graph = self.builder.basic_block, compute_cfg_from_blocks(self.func_ir.blocks)
        labels, loops = graph.topo_order(), dict[int, Any]()
        self.blkmap = {label: self.function.append_basic_block(f"B{label}") for label in labels}
        self.accesses = _Distinct(self.module) if "vectorize.width" in self.rules else None
        self.pre_lower()
        for label in labels:
            self.builder.position_at_end(self.blkmap[label])
            for statement in self.blocks[label].body:
                self.loc = statement.loc
                self.lower_inst(statement)
            for start in set(statement.get_targets()) & set(loops):
                self.builder.block.terminator.set_metadata("llvm.loop", loops[start])
            if label in graph.loops():
                loops[label] = self._loop()
        for block in self.function.blocks if self.accesses else ():
            for instruction in block.instructions:
                if instruction.opname in ("load", "store"):
                    instruction.set_metadata("llvm.access.group", self.accesses)
        return entry

    def _loop(self) -> Any:
        """LLVM knows a loop by a list that starts with itself."""
        rules = [
            self.module.add_metadata([f"llvm.loop.{rule}", _INT32(number)])
            for rule, number in self.rules.items()
        ]
        if self.accesses:
            rules.append(self.module.add_metadata(["llvm.loop.parallel_accesses", self.accesses]))
        loop = _Distinct(self.module)
        loop.operands = (loop, *rules)
        return loop

    def loadvar(self, name: str) -> Any:
        return self.values[name] if name in self.once else self.builder.load(self.getvar(name))

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if name in self.once:
            self.values[name] = value
        else:
            self.builder.store(value, self.getvar(name))

    def getvar(self, name: str) -> Any:
        if name not in self.varmap:
            kind = self.context.get_value_type(self.typeof(name))
            self.varmap[name] = cgutils.alloca_once(self.builder, kind)
        return self.varmap[name]

    def lower_binop(self, kind: Any, expr: Any, operation: Any) -> Any:
        """Numba first looks, three times, for a version that takes a constant."""
        signature = self.fndesc.calltypes[expr]
        values = [*map(self._cast_var, (expr.lhs, expr.rhs), signature.args, strict=True)]
        result = self.context.get_function(operation, signature)(self.builder, values)
        return self.context.cast(self.builder, result, signature.return_type, kind)

    def lower_getitem(self, kind: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if not _indexes_a_cell(*signature.args):
            return super().lower_getitem(kind, expr, array, index, signature)
        cell = load_item(self.context, self.builder, signature.args[0], self._address(array, index))
        return self.context.cast(self.builder, cell, signature.return_type, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> None:
        kind = signature.args[0]
        if _indexes_a_cell(kind, signature.args[1]):
            cell = self._cast_var(value, kind.dtype)
            store_item(self.context, self.builder, kind, cell, self._address(array, index))
        else:
            super().lower_setitem(array, index, value, signature)

    def _address(self, array: Any, index: Any) -> Any:
        context, builder, fields = self.context, self.builder, self.loadvar(array.name)
        kind, given = self.typeof(index.name), self.loadvar(index.name)
        several, place = isinstance(kind, types.BaseTuple), None
        for axis, own in enumerate(kind if several else [kind]):
            one = builder.extract_value(given, axis) if several else given
            step, length = context.cast(builder, one, own, types.intp), None
            if axis or context.enable_boundscheck:
                length = builder.extract_value(fields, [SHAPE, axis])
            if context.enable_boundscheck:
                with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", step, length)):
                    self.return_exception(IndexError, ("index is out of bounds",), self.loc)
            place = builder.add(builder.mul(place, length), step) if axis else step
        return builder.gep(builder.extract_value(fields, DATA), [place], inbounds=True)


class _HelperLower(KernelLower):
    """Adds a helper to its kernel's module, where it takes each tuple and array as one value."""

    # Most of their loops run a few times, and unrolling them would take half of the compiling.
    usual_rules: ClassVar = {"unroll.runtime.disable": 1, "interleave.count": 1}

    def define(self, module: Any, name: str) -> Any:
        context, own = self.context, self.fndesc
        leading = context.call_conv.get_function_type(own.restype, ())  # the result, and any error
        kinds = (*leading.args, *map(context.get_value_type, own.argtypes))
        self.module, self.function = module, Function(module, FunctionType(_INT32, kinds), name)
        self.function.linkage = "internal"
        self.fnargs = self.function.args[len(leading.args) :]
        # One function with every check in it would take LLVM a minute.
        apart = context.enable_boundscheck or hasattr(self.func_ir.func_id.func, "apart")
        self.function.attributes.add("noinline" if apart else "alwaysinline")
        for argument, kind in zip(self.fnargs, own.argtypes, strict=True):
            if apart and isinstance(kind, Reference):
                argument.add_attribute("noalias")
        self.builder = IRBuilder(self.function.append_basic_block())
        self.builder.position_at_end(self.lower_function_body())
        self.builder.branch(self.blkmap[self.firstblk])
        return self.function


def call_helper(context: Any, builder: Any, helper: Any, values: Any) -> Any:
    """`helper` is as `pipeline.typed` gives it."""
    name, result = helper.func_id.unique_name, helper.return_type
    if not (function := builder.module.globals.get(name)):
        own = PythonFunctionDescriptor.from_specialized_function(
            helper.func_ir,
            helper.typemap,
            result,
            helper.calltypes,
            context.mangler,
            True,
            False,
            (),
        )
        lower = _HelperLower(context, context.active_code_library, own, helper.func_ir)
        function = lower.define(builder.module, name)
    returned = cgutils.alloca_once(builder, function.args[0].type.pointee)
    status = builder.call(function, (returned, builder.function.args[1], *values))
    if context.enable_boundscheck:  # nothing else can fail
        with cgutils.if_unlikely(builder, builder.icmp_signed(">", status, _INT32(0))):
            builder.ret(status)
    return context.get_returned_value(builder, result, builder.load(returned))

"""Several outputs under any one criterion. A cut costs the mean of what it costs each output."""

from typing import Any, NamedTuple, Self

import numpy as np

from encina.kernels.arrays import Columns, Entries, Parent, Scratch
from encina.kernels.criteria.base import Defaults
from encina.kernels.criteria.classes import Classes
from encina.kernels.criteria.means import SquaredError
from encina.kernels.criteria.medians import AbsoluteError
from encina.kernels.jit.helpers import compile_methods
from encina.kernels.jit.primitives import integer, nth, piece, replaced
from encina.model.arrays import NODE, Floats, Ints, Records

# What a node's sums end with, for each output in turn.
NOTED = ("mean", "cost", "spread")
_NOTES = len(NOTED)


class _OutputFields(NamedTuple):
    part: Classes | SquaredError | AbsoluteError  # its answers are each output's in turn
    outputs: int
    rows: int
    classes: int
    # One thread's: each output's own record of the node, and its costs along a block.
    nodes: Records = np.empty(0, NODE)
    costs: Floats = np.empty(0)


class Outputs(_OutputFields, Defaults):
    """Its sums are each output's in turn, and so start with the rows and their weight."""

    def width(self) -> int:
        return self.outputs * (self.part.width() + _NOTES)

    def stride(self) -> int:
        """The length of one output's sums."""
        return self.part.width()

    def notes_at(self, k: int) -> int:
        return self.outputs * self.stride() + k * _NOTES

    def equipped(self, outputs: int = 1) -> Self:
        nodes, costs = np.zeros(self.outputs, NODE), np.empty(self.rows + 2 * self.part.width())
        return self._replace(part=self.part.equipped(self.outputs), nodes=nodes, costs=costs)

    def output(self, k: int) -> Any:
        return self.part.for_output(k, self.rows, self.nodes[k]["mean"])

    def counts_only(self) -> bool:
        return self.part.counts_only()

    def adds_up(self) -> bool:
        return self.part.adds_up()

    def at_node(
        self, node: np.void, entries: Entries, total: Floats, space: Ints, large: bool
    ) -> Self:
        for k in range(self.outputs):
            self.nodes[k]["mean"] = piece(total, self.notes_at(k), _NOTES)[0]
            self.output(k).at_node(
                self.nodes[k], entries, nth(total, k, self.stride()), space, bool(1)
            )
        return self

    def describe(self, node: np.void, sums: Floats, entries: Entries) -> None:
        node["mean"] = node["cost"] = node["spread"] = 0.0
        for k in range(self.outputs):
            own, notes = self.nodes[k], piece(sums, self.notes_at(k), _NOTES)
            self.output(k).describe(own, nth(sums, k, self.stride()), entries)
            notes[0], notes[1], notes[2] = own["mean"], own["cost"], own["spread"]
            node["mean"] += own["mean"] / self.outputs
            node["cost"] += own["cost"] / self.outputs
            node["spread"] += own["spread"] / self.outputs

    def read_row(self, entry: int, centre: float) -> Any:
        return entry

    def add_row(self, sums: Floats, start: int, row: Any) -> None:
        for k in range(self.outputs):
            own = self.output(k)
            own.add_row(sums, start + k * own.width(), own.read_row(row, self.nodes[k]["mean"]))

    def complete(self, sums: Floats) -> None:
        for k in range(self.outputs):
            self.part.complete(nth(sums, k, self.stride()))

    def add_rows(self, sums: Floats, entries: Entries, centre: float) -> None:
        for k in range(self.outputs):
            self.output(k).add_rows(nth(sums, k, self.stride()), entries, self.nodes[k]["mean"])

    def prepare(
        self,
        columns: Columns,
        column: np.void,
        entries: Entries,
        count: int,
        scratch: Scratch,
        start: int,
    ) -> float:
        least = 0.0
        for k in range(self.outputs):
            own = self.output(k)
            least += own.prepare(columns, column, entries, count, scratch, k * own.width())
        return least / self.outputs

    def cost(self, sums: Floats) -> float:
        cost = 0.0
        for k in range(self.outputs):
            cost += self.output(k).cost(nth(sums, k, self.stride()))
        return cost / self.outputs

    def cut_cost(self, left: Floats, total: Floats) -> float:
        cost = 0.0
        for k in range(self.outputs):
            cost += self.output(k).cut_cost(
                nth(left, k, self.stride()), nth(total, k, self.stride())
            )
        return cost / self.outputs

    def least_cost(self, before: Floats, after: Floats, total: Floats) -> float:
        least = 0.0
        for k in range(self.outputs):
            first, last = nth(before, k, self.stride()), nth(after, k, self.stride())
            least += self.output(k).least_cost(first, last, nth(total, k, self.stride()))
        return least / self.outputs

    def walk(
        self, entries: Entries, left: Floats, parent: Parent, dearest: float, costs: Floats
    ) -> float:
        share = 1 / self.outputs
        for k in range(self.outputs):
            own = replaced(parent, "total", nth(parent.total, k, self.stride()))
            own = replaced(own, "centre", self.nodes[k]["mean"])
            self.output(k).walk(entries, nth(left, k, self.stride()), own, np.inf, self.costs)
            for i in range(len(entries)):
                costs[i] = (costs[i] if k else 0.0) + share * self.costs[i]
        least = np.inf
        for i in range(len(entries)):
            least = min(least, costs[i])
        return least

    def orderings(self) -> int:
        return self.outputs * self.part.orderings()

    def next_ordering(self, untried: Floats, turn: int) -> int:
        k, own_turn = turn % self.outputs, turn // self.outputs
        stat = self.part.next_ordering(nth(untried, k, self.stride()), own_turn)
        return k * self.part.width() + stat if stat >= 0 else -1

    # Monotonic limits are refused, but their code is compiled with that of the other limits.

    def answer(self, node: np.void, sums: Floats) -> float:
        return self.part.answer(node, sums)

    def side_values(self, left: Floats, total: Floats, centre: float) -> tuple[float, float]:
        return self.output(integer(0)).side_values(left, total, centre)  # type: ignore[no-any-return]

    def magnitude(self, node: np.void) -> float:
        return self.part.magnitude(node)

    def bit_value(self, node: np.void) -> float:
        return self.part.bit_value(node)


compile_methods(Outputs)

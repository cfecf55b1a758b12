"""Several outputs, each with a criterion of one kind. Their losses are averaged."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from encina.kernels.criteria import outputs as kernels
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.criteria.classes import Classes, TwoClasses, TwoWeightedClasses, WeightedClasses
from encina.learn.criteria.base import Criterion, SizeRule, Targets
from encina.model.arrays import Floats, Ints, TreeArrays
from encina.model.splits import Split
from encina.model.statistics import NodeStats, ScoredSplit


def _averaged(method: str) -> Any:
    def mean(self: MultiOutput, tree: TreeArrays) -> Any:
        return np.mean([getattr(part, method)(own) for part, own in self.trees(tree)], axis=0)

    return mean


def _of_one_output(*_arguments: Any, **_keywords: Any) -> NoReturn:
    raise TypeError("Each output answers, and is scored, by its own criterion in `parts`.")


@dataclass(frozen=True, eq=False)
class MultiOutput(Criterion):
    """Its targets are [row, output], and its sums each output's in turn. `target` is the first."""

    members: tuple[Criterion, ...] = field(kw_only=True)

    @cached_property
    def parts(self) -> list[Criterion]:
        """Each output's criterion, with the name and the weights that they share."""
        shared = ("name", "weighted", "weight_scale", "inflation")
        settings = {name: getattr(self, name) for name in shared}
        return [replace(member, **settings) for member in self.members]

    @property
    def size_rule(self) -> SizeRule:  # type: ignore[override]
        return self.members[0].size_rule

    @property
    def cost_scale(self) -> float:
        return self.members[0].cost_scale

    @property
    def width(self) -> int:
        return sum(part.width for part in self.parts)

    def rescaled(self, values: NDArray[Any]) -> tuple[Self, NDArray[Any]]:
        pairs = [one.rescaled(line) for one, line in zip(self.members, values.T, strict=True)]
        scale = max(one.scale for one, _line in pairs)
        members = tuple(
            replace(one, scale=scale, centre=one.centre * one.scale / scale) for one, _line in pairs
        )
        lines = [line if one.scale == scale else line * (one.scale / scale) for one, line in pairs]
        return replace(self, members=members, scale=scale), np.array(lines).T

    def known(self, answers: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(self.members[0].known(answers).all(axis=1))

    def kernel(self, targets: Targets) -> KernelCriterion:
        widest = max(self.parts, key=lambda part: part.classes)
        part = widest.kernel(Targets(targets.values.T.ravel(), targets.weights))
        # An entry has room for only one output's class.
        if isinstance(part, TwoClasses | TwoWeightedClasses):
            part = (Classes if part.counts_only() else WeightedClasses)(*part)
        assert not isinstance(part, kernels.Outputs)
        return kernels.Outputs(part, len(self.parts), len(targets.values), part.classes)

    @property
    def summed_kernel(self) -> KernelCriterion:
        return self.parts[0].summed_kernel

    def outputs(self, targets: Targets) -> Iterator[tuple[Criterion, Targets]]:
        for part, line in zip(self.parts, targets.values.T, strict=True):
            yield part, Targets(line, targets.weights)

    def trees(self, tree: TreeArrays) -> Iterator[tuple[Criterion, TreeArrays]]:
        """The tree as each output has it. The splits keep their mean gain."""
        count, noted = len(self.parts), len(kernels.NOTED)
        sums = tree.sums[:, : -count * noted].reshape(len(tree.nodes), count, -1)
        notes = tree.sums[:, -count * noted :].reshape(len(tree.nodes), count, noted)
        for k, part in enumerate(self.parts):
            nodes = tree.nodes.copy()
            for at, name in enumerate(kernels.NOTED):
                nodes[name] = notes[:, k, at]
            yield part, tree._replace(nodes=nodes, sums=sums[:, k])

    def _apart(self, sums: Floats) -> list[Floats]:
        return np.split(sums, np.cumsum([part.width for part in self.parts])[:-1], axis=-1)

    def sums(self, targets: Targets, groups: NDArray[np.integer], count: int) -> Floats:
        return np.hstack([part.sums(own, groups, count) for part, own in self.outputs(targets)])

    def node_sums(self, targets: Targets, leaves: Ints, tree: TreeArrays) -> Floats:
        pairs = zip(self.outputs(targets), self.trees(tree), strict=True)
        return np.hstack([part.node_sums(own, leaves, view) for (part, own), (_, view) in pairs])

    def stats(self, sums: Floats) -> NodeStats:
        return self.parts[0].stats(self._apart(sums)[0])

    def score(self, split: Split, branches: Floats) -> ScoredSplit:
        """For the output that it says most about, less the bits that it takes to name that one."""
        found = []
        for part, own in zip(self.parts, self._apart(branches), strict=True):
            scored = part.score(split, own)
            bits = part.evidence_bits(scored, part.stats(own.sum(axis=0)))
            found.append(replace(scored, evidence=max(bits - math.log2(len(self.parts)), 0.0)))
        return max(found, key=lambda scored: scored.evidence)

    def evidence_bits(self, scored: ScoredSplit, parent: NodeStats) -> float:
        return scored.evidence

    def alternatives(self) -> list[Self]:
        return [replace(self, name=other.name) for other in self.parts[0].alternatives()]

    def held_out_losses(self, tree: TreeArrays, held: Floats) -> list[Floats]:
        pairs = zip(self.trees(tree), self._apart(held), strict=True)
        return [*np.mean([part.held_out_losses(own, sums) for (part, own), sums in pairs], axis=0)]

    errors, costs, row_loss = _averaged("errors"), _averaged("costs"), _averaged("row_loss")
    pruning_losses, lookahead_losses = _averaged("pruning_losses"), _averaged("lookahead_losses")
    estimates = answers = tally = metrics = depth_losses = kernel_sums = describe = _of_one_output

"""A table and its options, made ready to learn from."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.kernels.arrays import WHOLE, Rules
from encina.kernels.criteria import Numbers, Outcome, WeightedClasses
from encina.kernels.thresholds import threshold_between
from encina.learn.features import Candidates, choose
from encina.learn.growth import Asked
from encina.learn.sorted_index import Sample, counted_classes, encode
from encina.learn.target import all_blank, read_target
from encina.learn.weights import Truth, checked_weights, class_weights, read_weights
from encina.model.arrays import Floats
from encina.model.model import split_of
from encina.model.schema import Target
from encina.model.splits import Split
from encina.options import Options
from encina.runtime.language import _
from encina.runtime.threads import ThreadPool
from encina.table import Table

# The share of `impurity.chance_bits` that a question must pay. Neighbouring thresholds are nearly
# the same question, so they are charged less than groupings.
THRESHOLD_CHARGE, GROUPING_CHARGE = 0.5, 1.0


@dataclass(frozen=True, eq=False)
class Problem:
    candidates: Candidates
    target: Target
    options: Options
    truth: Truth
    sample: Sample
    # What each row counts for in a score: its own weight, but not its class's.
    score_weights: Floats | None = None
    blank_targets: int = 0

    @property
    def criterion(self) -> str:
        return "variance" if self.target.numeric else self.options.criterion

    def rules(self, *, wary: bool) -> Rules:
        """`wary` rules allow for chance; otherwise the highest raw score wins."""
        options, scale, most = self.options, self.truth.scale, 2**30
        return Rules(
            min_leaf=int(min(options.min_samples_leaf, most)),
            min_split=int(min(options.min_samples_split, most)),
            max_depth=int(min(options.max_depth or most, most)),
            max_leaves=int(min(options.max_leaf_nodes or 0, most)),
            min_gain=float(options.min_impurity_decrease) * self.sample.rows / scale / scale,
            threshold_charge=THRESHOLD_CHARGE * wary,
            grouping_charge=GROUPING_CHARGE * wary,
            ratio=self.criterion == "gain_ratio",
            multiway=bool(options.multiway),
        )

    def question(self, asked: Asked) -> Split:
        position = int(asked.trial["column"])
        question = split_of(asked.trial, asked.members, self.candidates.features[position])
        if position in self.candidates.wide and question.threshold is not None:
            return replace(question, threshold=self.wide_threshold(asked.trial))
        return question

    def wide_threshold(self, node: np.void) -> int:
        values = self.candidates.wide[int(node["column"])]
        below, above = int(values[int(node["below"])]), int(values[int(node["above"])])
        rounded = int(threshold_between(float(below), float(above), WHOLE))
        return rounded if below < rounded <= above else (below + above + 1) // 2


def outcome_of(truth: Truth, criterion: str) -> Outcome:
    if truth.classes:
        gini = criterion == "gini"
        if truth.weights is None:
            return counted_classes(truth.values, truth.classes, gini)
        return WeightedClasses(truth.values, truth.weights, truth.classes, gini, truth.inflation)
    weights = np.empty(0) if truth.weights is None else truth.weights
    return Numbers(truth.values, weights, truth.inflation)


def pose(table: Table, options: Options, pool: ThreadPool, wanted: Collection[str] = ()) -> Problem:
    if not table.rows:
        raise EncinaError(_("The table has no rows."))
    target, answers = read_target(table, options)
    candidates = choose(table, target, options, wanted, pool)
    return assemble(candidates, target, answers, read_weights(table, target), options, pool)


def assemble(
    candidates: Candidates,
    target: Target,
    answers: NDArray[Any],
    own_weights: Floats | None,
    options: Options,
    pool: ThreadPool,
) -> Problem:
    """Leave out the rows with no answer or no weight, and encode the rest."""
    kept = ~np.isnan(answers) if target.numeric else answers >= 0
    blank_targets = len(kept) - int(np.count_nonzero(kept))
    if blank_targets == len(kept):
        raise all_blank(target.feature.name)
    weights = own_weights
    if options.class_weight is not None:
        rows = np.bincount(answers[kept] if target.classes else [0], minlength=len(target.classes))
        weights = class_weights(options, target, rows.astype(np.float64))[answers]
        weights = weights if own_weights is None else weights * own_weights
    if weights is not None:
        kept &= checked_weights(weights * kept) > 0
    matrix = candidates.matrix
    if (blank_targets or weights is not None) and not kept.all():
        matrix, answers = matrix[kept], answers[kept]
        candidates = replace(candidates, matrix=matrix)
        weights, own_weights = (None if w is None else w[kept] for w in (weights, own_weights))
    truth = Truth.of(answers, len(target.classes), weights)
    sample = encode(matrix, candidates.info, outcome_of(truth, options.criterion), pool)
    return Problem(candidates, target, options, truth, sample, own_weights, blank_targets)

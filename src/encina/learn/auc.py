"""How well risk orders rows: the area under the ROC curve, and what the riskiest tenth holds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.model.arrays import Floats
from encina.model.schema import Target
from encina.model.statistics import TOP_SHARE, Metrics

# Parts of a table on a cluster pool their neighbouring risks, to send no more than this many.
_MOST_SENT = 100_000


class RiskCounts(NamedTuple):
    """At each distinct risk, lowest first: the weight of the watched class, and of the rest."""

    risks: Floats
    cases: Floats
    others: Floats

    @classmethod
    def of(cls, risks: Floats, watched: NDArray[np.bool_], weights: Floats | None) -> RiskCounts:
        weights = np.ones(len(risks)) if weights is None else weights
        return cls(risks, weights * watched, weights * ~watched)._by_risk()

    def _by_risk(self) -> RiskCounts:
        risks, picks = np.unique(self.risks, return_inverse=True)
        sums = (np.bincount(picks, side, len(risks)) for side in self[1:])
        return RiskCounts(risks, *(np.asarray(one, np.float64) for one in sums))

    def joined(self, other: RiskCounts) -> RiskCounts:
        both = RiskCounts(*map(np.concatenate, zip(self, other, strict=True)))._by_risk()
        return both.thinned()

    def thinned(self) -> RiskCounts:
        if len(self.risks) <= _MOST_SENT:
            return self
        run = len(self.risks) // _MOST_SENT + 1
        starts = np.arange(0, len(self.risks), run)
        middles = self.risks[np.minimum(starts + run // 2, len(self.risks) - 1)]
        return RiskCounts(middles, *(np.add.reduceat(side, starts) for side in self[1:]))

    def reversed(self) -> RiskCounts:
        """For the other class."""
        return RiskCounts(-self.risks[::-1], self.others[::-1], self.cases[::-1])

    @property
    def ordered_pairs(self) -> float:
        """The pairs of a case and another row in which the case is the riskier. A tie is half."""
        return float(self.cases @ (self.others.cumsum() - self.others / 2))

    def found(self, share: float) -> float:
        """The cases among this share of the rows, riskiest first. Rows that tie count in part."""
        rows = np.append(0, (self.cases + self.others)[::-1].cumsum())
        return float(np.interp(share * rows[-1], rows, np.append(0, self.cases[::-1].cumsum())))


def with_auc(metrics: Metrics, folds: Sequence[RiskCounts], target: Target) -> Metrics:
    """Each fold has its own tree, so risks are compared only within it."""
    pairs = sum(fold.cases.sum() * fold.others.sum() for fold in folds)
    if not pairs:
        return metrics
    auc = sum(fold.ordered_pairs for fold in folds) / pairs
    if metrics.sought(target) != target.watched:
        folds = [fold.reversed() for fold in folds]
    found = sum(fold.found(TOP_SHARE) for fold in folds) / sum(fold.cases.sum() for fold in folds)
    return replace(metrics, auc=min(float(auc), 1.0), top_recall=min(float(found), 1.0))

"""The two ways in which a sheet measures mixture, as a pupil works them out."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from encina.model import impurity
from encina.runtime.language import _


@dataclass(frozen=True)
class Measure:
    """Entropy adds up -p log2 p over the labels. Gini takes the sum of p² from one."""

    gini: bool

    @property
    def criterion(self) -> str:
        return "gini" if self.gini else "entropy"

    @property
    def name(self) -> str:
        return _("impurity") if self.gini else _("entropy")

    @property
    def symbol(self) -> str:
        return "p²" if self.gini else "−p × log₂ p"

    def of(self, counts: Sequence[int]) -> float:
        return impurity.gini(counts) if self.gini else impurity.entropy(counts)

    def part(self, share: float) -> float:
        """What one label brings to the sum."""
        return abs(impurity.term(share, self.gini))

    def total(self, parts: Iterable[float]) -> float:
        return 1 - math.fsum(parts) if self.gini else math.fsum(parts)


ENTROPY = Measure(gini=False)

"""Risk: a node's chance or estimate, moved a little by an additive score that breaks its ties.

    risk = centre[node] + reach[node] * (the sum of each term's points)

The sum lies between -1 and 1, and the nodes' bands never overlap, so the tree's own order stands.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from encina.model.arrays import Floats

# The furthest that the score moves a chance; for a number, this share of the estimates' size.
_FURTHEST = 0.004


@dataclass(frozen=True)
class Term:
    """The points that one column gives a row. A column that is absent gives none."""

    column: str
    blank: float = 0.0
    # A number x gives `weight * (x - centre) / (abs(x - centre) + spread)`. Like a rank, that only
    # rises or only falls, steeply among ordinary values and hardly at all far from them.
    weight: float = 0.0
    centre: float = 0.0
    spread: float = 1.0
    # A category that is not here gives none.
    points: Mapping[str, float] = field(default_factory=dict)

    @property
    def most(self) -> float:
        """The most points that it can give or take."""
        return max(map(abs, (self.blank, self.weight, *self.points.values())))

    @property
    def opposite(self) -> Term:
        """For the other of two classes."""
        points = {name: -one for name, one in self.points.items()}
        return replace(self, blank=-self.blank, weight=-self.weight, points=points)


class Bands(NamedTuple):
    """By node: the middle of its rows' risks, and how far they may be from it."""

    centre: Floats
    reach: Floats

    @classmethod
    def around(cls, values: Floats, *, chances: bool) -> Bands:
        """Nodes of equal value share a band, so that the score orders all their rows together."""
        furthest = _FURTHEST * (1.0 if chances else float(np.ptp(values) or abs(values[0]) or 1))
        # Values that differ only by rounding error would leave no room between them.
        _keys, firsts, picks = np.unique(
            np.round((values - values[0]) / furthest, 8), return_index=True, return_inverse=True
        )
        levels = values[firsts]
        room = np.minimum(np.diff(levels, prepend=-np.inf, append=np.inf) * 0.45, furthest)
        low, high = levels - room[:-1], levels + room[1:]
        if chances:
            low, high = np.maximum(low, 0.0), np.minimum(high, 1.0)
        return cls((low / 2 + high / 2)[picks], (high / 2 - low / 2)[picks])

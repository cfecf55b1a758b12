"""All that learning knows of a table apart from its rows."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import GrowthParams, Limits
from encina.learn import privacy
from encina.learn.criteria import Criterion
from encina.learn.encoding import Encoding
from encina.learn.monotonic import Directions, directions_of, kept
from encina.model.arrays import Floats, TreeArrays
from encina.model.diagnostics import SetAside
from encina.model.impurity import chance_bits
from encina.options import Options

# The share of `impurity.chance_bits` that a split must pay. Neighbouring thresholds are nearly
# the same split, so they pay less than groupings.
THRESHOLD_PENALTY, GROUPING_PENALTY = 0.5, 1.0
# A textbook's table has fewer rows than this, and no more categories in a column than that.
_TEXTBOOK_ROWS, _TEXTBOOK_CATEGORIES = 20, 4


@dataclass(frozen=True, eq=False)
class Dataset:
    encoding: Encoding
    criterion: Criterion
    options: Options
    rows: int
    set_aside: tuple[SetAside, ...] = ()
    blank_targets: int = 0
    simulated: bool = False
    copies: int = 0  # copied rows that were left out
    computed_from: tuple[str, ...] = ()

    @property
    def binned(self) -> tuple[str, ...]:
        return tuple(self.encoding.features[at].name for at in sorted(self.encoding.binned))

    @property
    def textbook(self) -> bool:
        """Whether it is small enough to work by hand, so that the highest gain must win."""
        return self.rows < _TEXTBOOK_ROWS and all(
            len(feature.categories) <= _TEXTBOOK_CATEGORIES for feature in self.encoding.features
        )

    @cached_property
    def _ordered(self) -> NDArray[np.bool_]:
        return np.array([feature.scale.ordered for feature in self.encoding.features], np.bool_)

    def penalties(self, tree: TreeArrays) -> Floats:
        """The bits that each split pays for having been chosen among its column's; 0 at a leaf."""
        if len(tree.nodes) == 1:
            return np.zeros(1)
        choices, classes = np.maximum(tree.splits["choices"], 2), self.criterion.classes
        # `chance_bits` for whole arrays: it is in proportion to these.
        a_category = GROUPING_PENALTY * chance_bits(3, False, self.options.multiway, classes)
        bits: Floats = ~tree.is_leaf * np.where(
            self._ordered[tree.splits["column"]],
            THRESHOLD_PENALTY * np.log2(choices - 1),
            a_category * (choices - 2),
        )
        return bits

    @cached_property
    def directions(self) -> Directions:
        set_aside = {entry.column for entry in self.set_aside}
        limits = self.options.monotonic or {}
        return directions_of(limits, self.encoding, self.criterion.target, set_aside)

    def estimates(self, tree: TreeArrays, shrinkage: float) -> Floats:
        """What a finished tree answers: the criterion's estimates, within any monotonic limits."""
        return self.monotonic(tree, self.criterion.estimates(tree, shrinkage))

    def monotonic(self, tree: TreeArrays, estimates: Floats) -> Floats:
        if not (self.options.monotonic and self.directions.any()):
            return estimates
        stops = self.options.prune
        return kept(tree, estimates, self.directions, self.encoding, stops=stops)

    @property
    def min_weight(self) -> float:
        """Of a leaf. The weights have a mean of one."""
        return float(self.options.min_weight_fraction_leaf) * self.rows

    @property
    def min_leaf(self) -> int:
        by_weight = 0 if self.criterion.weighted else math.ceil(self.min_weight)
        return int(min(max(self.options.min_samples_leaf, by_weight), 2**30))

    @property
    def fewest_shown(self) -> int:
        """The fewest rows that a branch may have. The mean of one or two is their own value."""
        means = not self.criterion.classes and self.rows >= privacy.FEWEST_ROWS
        return max(self.min_leaf, privacy.CROWD * means)

    def _limits(self, *, draws: bool) -> Limits | None:
        options, columns = self.options, len(self.encoding.features)
        # Weights are rounded when they are summed, and a leaf may weigh exactly the least.
        min_weight = self.min_weight * (1 - 1e-12) * self.criterion.weighted
        drawn = min(options.columns_drawn(columns), columns) if draws else columns
        random = draws and options.splitter == "random"
        limited = options.monotonic and self.directions.any()
        if not (limited or min_weight or drawn < columns or random):
            return None
        bounded = not options.prune and bool(self.directions.any())
        seed = int(options.seed % (2**31 - 1))
        return Limits(self.directions, bounded, min_weight or -np.inf, drawn, random, seed)

    def params(self, *, penalized: bool, draws: bool = False) -> GrowthParams:
        """`penalized` growth allows for chance; otherwise the highest raw score wins.

        With `draws`, nodes try the random columns and cuts that the options ask for.
        """
        options, scale, most = self.options, self.criterion.scale, 2**30
        cost_scale = self.criterion.cost_scale
        penalized = penalized and not self.textbook
        return GrowthParams(
            min_leaf=self.min_leaf,
            min_split=int(min(options.min_samples_split, most)),
            max_depth=int(min(options.max_depth or most, most)),
            max_leaves=int(min(options.max_leaf_nodes or 0, most)),
            min_gain=float(options.min_impurity_decrease) * self.rows / scale / cost_scale,
            threshold_penalty=THRESHOLD_PENALTY * penalized,
            grouping_penalty=GROUPING_PENALTY * penalized,
            ratio=self.criterion.name == "gain_ratio",
            multiway=bool(options.multiway),
            limits=self._limits(draws=draws),
        )

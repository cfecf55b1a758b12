"""All that learning knows of a table apart from its rows."""

from dataclasses import dataclass

from encina.kernels.arrays import GrowthParams
from encina.learn.criteria import Criterion
from encina.learn.encoding import Encoding
from encina.model.diagnostics import SetAside
from encina.options import Options

# The share of `impurity.chance_bits` that a split must pay. Neighbouring thresholds are nearly
# the same split, so they pay less than groupings.
THRESHOLD_PENALTY, GROUPING_PENALTY = 0.5, 1.0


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

    def params(self, *, penalized: bool) -> GrowthParams:
        """`penalized` growth allows for chance; otherwise the highest raw score wins."""
        options, scale, most = self.options, self.criterion.scale, 2**30
        return GrowthParams(
            min_leaf=int(min(options.min_samples_leaf, most)),
            min_split=int(min(options.min_samples_split, most)),
            max_depth=int(min(options.max_depth or most, most)),
            max_leaves=int(min(options.max_leaf_nodes or 0, most)),
            min_gain=float(options.min_impurity_decrease) * self.rows / scale / scale,
            threshold_penalty=THRESHOLD_PENALTY * penalized,
            grouping_penalty=GROUPING_PENALTY * penalized,
            ratio=self.criterion.name == "gain_ratio",
            multiway=bool(options.multiway),
        )

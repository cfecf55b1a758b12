"""All that learning knows of a table apart from its rows."""

from dataclasses import dataclass

from encina.kernels.arrays import GrowthParams
from encina.learn.criteria import Criterion
from encina.learn.encoding import Encoding
from encina.model.arrays import Records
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

    def penalties(self, splits: Records) -> list[float]:
        """The bits that each of these splits pays for having been chosen among its column's."""
        features, multiway = self.encoding.features, self.options.multiway
        return [
            (THRESHOLD_PENALTY if (ordered := features[column].scale.ordered) else GROUPING_PENALTY)
            * chance_bits(choices, ordered, multiway, self.criterion.classes)
            for column, choices in zip(
                splits["column"].tolist(), splits["choices"].tolist(), strict=True
            )
        ]

    def params(self, *, penalized: bool) -> GrowthParams:
        """`penalized` growth allows for chance; otherwise the highest raw score wins."""
        options, scale, most = self.options, self.criterion.scale, 2**30
        penalized = penalized and not self.textbook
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

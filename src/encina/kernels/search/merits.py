"""What splits are compared by: their gain in whole steps, less a penalty for chance."""

from typing import NamedTuple

import numpy as np

from encina.kernels.arrays import CATEGORIES, GrowthParams
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.jit.helpers import helper
from encina.kernels.routing import EACH
from encina.kernels.search.groups import FEW_CATEGORIES
from encina.kernels.search.sorted_rows import split_information
from encina.model.impurity import chance_bits

# Costs closer than this share of their size are ties: far above rounding error, and far below
# what one row can change.
_TIE = 2.0**-36


class Bar(NamedTuple):
    """What a column must beat at a node."""

    base: float  # the node's own cost, as cuts' costs are reckoned
    bit: float  # the gain that amounts to one bit of evidence
    merit: float  # of a split that is known to exist
    dearest: float  # in steps: the most that a winner can cost, before any penalty


@helper
def _steps_below(cost: float, step: float) -> float:
    """The most whole steps that are less than `cost`."""
    return float(np.ceil(cost / step - 0.01) - 1)


@helper
def raised(bar: Bar, merit: float, step: float) -> Bar:
    merit = max(bar.merit, merit)
    return Bar(bar.base, bar.bit, merit, _steps_below(bar.base - merit, step))


@helper
def dearest_for(
    criterion: KernelCriterion,
    column: np.void,
    params: GrowthParams,
    split: np.void,
    bar: Bar,
    step: float,
) -> float:
    """`bar.dearest` for a column that has at least the `choices` in `split`."""
    if not params.threshold_penalty or bar.merit == -np.inf:
        return bar.dearest
    penalty = bar.bit * _penalty(criterion, column, params, split)
    return _steps_below(bar.base - (bar.merit + penalty), step)


@helper
def gains_enough(
    criterion: KernelCriterion, node: np.void, split: np.void, params: GrowthParams
) -> bool:
    """A gain that equals the least allowed is enough, though it was rounded to whole steps."""
    return bool(split["gain"] + step_of(criterion, node) * (split["gain"] > 0) >= params.min_gain)


@helper
def step_of(criterion: KernelCriterion, node: np.void) -> float:
    return max(_TIE * criterion.magnitude(node), 1e-300)


@helper
def _penalty(
    criterion: KernelCriterion, column: np.void, params: GrowthParams, split: np.void
) -> float:
    ordered = column["way"] != CATEGORIES
    penalty = params.threshold_penalty if ordered else params.grouping_penalty
    if penalty == 0:
        return 0.0
    return penalty * chance_bits(split["choices"], ordered, params.multiway, criterion.classes)


@helper
def appraise(
    criterion: KernelCriterion,
    column: np.void,
    params: GrowthParams,
    node: np.void,
    gain: float,
    split: np.void,
) -> None:
    split["gain"] = gain = gain if gain > step_of(criterion, node) else 0.0
    merit = gain - criterion.bit_value(node) * _penalty(criterion, column, params, split)
    many = column["way"] == CATEGORIES and split["choices"] > FEW_CATEGORIES
    if many and params.grouping_penalty and 2 * split["choices"] > node["rows"]:
        # At under two rows each, categories name these rows and say nothing about new ones.
        merit = -node["cost"] - criterion.bit_value(node) * node["rows"]
    if params.ratio:
        bits = split["balance"]
        if split["form"] != EACH:
            bits = split_information(bits, node["weight"])
        merit = np.rint(merit / bits * 2.0**26) / 2.0**26 if bits > 0 else 0.0
    split["merit"] = merit

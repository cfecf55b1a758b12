"""The formulas, in plain Python that the kernels also compile.

A group's *cost* is its impurity times its weight, so the costs of a question's branches add up.
"""

import math
from collections.abc import Sequence


def term(weight: float, gini: bool) -> float:
    """What one class of this weight adds to a group's sum of terms."""
    if gini:
        return weight * weight
    return weight * math.log2(weight) if weight > 0 else 0.0


def class_cost(weight: float, weight_term: float, class_terms: float, gini: bool) -> float:
    """The cost of a group, from the term of its whole weight and the sum of its classes' terms."""
    if gini:
        return weight - class_terms / weight if weight > 0 else 0.0
    return weight_term - class_terms


def mean_cost(weight: float, total: float) -> float:
    """A group's squared error, less its sum of squares, which no question can change."""
    return -total * total / weight if weight > 0 else 0.0


def poisson_cost(expected: float, excess: float) -> float:
    """What half a group's deviance changes by when it answers its own mean.

    Its total is `excess` over the one `expected` of the answer that it had before.
    """
    if not (expected > 0 and excess / expected > -1):
        return excess if expected > 0 else 0.0
    share = excess / expected
    # `log1p` is the slower, and matters only near zero.
    log = math.log1p(share) if abs(share) < 0.05 else math.log(1 + share)
    return excess - (expected + excess) * log


def _impurity(counts: Sequence[float], gini: bool) -> float:
    total = math.fsum(counts)
    if total <= 0:
        return 0.0
    terms = math.fsum(term(count / total, gini) for count in counts)
    return class_cost(1.0, term(1.0, gini), terms, gini)


def entropy(counts: Sequence[float]) -> float:
    """The entropy, in bits, of a group with these counts."""
    return _impurity(counts, gini=False)


def gini(counts: Sequence[float]) -> float:
    return _impurity(counts, gini=True)


def chance_bits(choices: int, ordered: bool, multiway: bool, classes: int) -> float:
    """The bits that a column wins merely by offering more questions than a yes/no column does.

    Naming one of its questions takes log2 of their number in bits: `choices - 1` thresholds, or
    about `2 ** (choices - 1)` groupings. A branch per category instead fits that many more shares.
    """
    if choices <= 2:
        return 0.0
    if ordered:
        return math.log2(choices - 1)
    return float((choices - 2) * (max(classes - 1, 1) if multiway else 1))


def shift_bits(rows: float, shift: float, variance: float) -> float:
    """The evidence, in bits, that a group's mean is `shift` away from that of all the rows.

    It is measured against the group's own errors, so a few wild values prove little.
    """
    return rows * shift * shift / (shift * shift + variance or 1) / (2 * math.log(2))

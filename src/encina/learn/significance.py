"""Score a given question, in the user's units, from the totals of its branches."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from encina.learn.weights import Truth
from encina.model import impurity
from encina.model.arrays import Floats
from encina.model.splits import Form, Split
from encina.model.statistics import NodeStats, ScoredSplit

# A gain is marked when noise in one of the columns would reach it more often than this.
CHANCE = 0.05
# With fewer rows than this in the average category, the chi-squared law understates luck.
_ROWS_A_CATEGORY = 10


def score(question: Split, branches: Floats, truth: Truth, criterion: str) -> ScoredSplit:
    everyone = truth.group(branches.sum(axis=0))
    groups = tuple(map(truth.group, branches))
    shares = [group.weight / everyone.weight for group in groups]
    after = math.fsum(share * group.entropy for share, group in zip(shares, groups, strict=True))
    result = gain = _fall(everyone.entropy, after)
    if criterion == "gini":
        result = _fall(everyone.gini, float(np.dot(shares, [group.gini for group in groups])))
    elif criterion == "gain_ratio":
        result = gain / (impurity.entropy(shares) or 1.0)
    return ScoredSplit(question, groups, gain, after, result)


def _fall(before: float, after: float) -> float:
    return before - after if before - after > 1e-12 * before else 0.0


def in_order(questions: Sequence[ScoredSplit]) -> list[int]:
    """Positions by score, best first. Equal scores keep their order."""
    top = max((question.score for question in questions), default=0.0) or 1.0
    return sorted(range(len(questions)), key=lambda i: -round(questions[i].score / top, 10))


def with_ties(questions: Sequence[ScoredSplit]) -> tuple[ScoredSplit, ...]:
    return tuple(
        replace(question, tied=True)
        if i and math.isclose(question.score, questions[i - 1].score, rel_tol=1e-10)
        else question
        for i, question in enumerate(questions)
    )


def evidence_bits(scored: ScoredSplit, everyone: NodeStats) -> float:
    """The gain over all the rows, in bits: the log-likelihood ratio against no difference."""
    if everyone.counts:
        # A gain that only the weights make is no evidence either.
        after = sum(group.rows * impurity.entropy(group.counts) for group in scored.groups)
        by_rows = max(everyone.rows * impurity.entropy(everyone.counts) - after, 0.0)
        return min(by_rows, scored.gain * everyone.rows / everyone.inflation)
    if not 0 < everyone.entropy < math.inf:
        return 0.0
    left = max(scored.entropy_after / everyone.entropy, 1e-300)
    if_normal = -(everyone.rows - len(scored.groups)) / 2 * math.log2(left)
    per_weight = everyone.rows / everyone.weight
    robust = sum(
        impurity.shift_bits(group.weight * per_weight, group.mean - everyone.mean, group.entropy)
        for group in scored.groups
    )
    return min(if_normal, robust) / everyone.inflation


def with_chance(
    scored: ScoredSplit, everyone: NodeStats, choices: int, columns: int
) -> ScoredSplit:
    """Mark a gain that the best of `choices` values in any of `columns` noisy columns could reach.

    This is a G-test with Bonferroni's correction for the questions that were tried.
    """
    bits, question = evidence_bits(scored, everyone), scored.split
    statistic, classes = 2 * math.log(2) * bits, sum(count > 0 for count in everyone.counts)
    freedom, each = max(classes - 1, 1), question.form is Form.EACH
    if question.dtype.numeric or choices <= 2:
        # Neighbouring thresholds are so alike that they count as about 3 ln(n) separate tries.
        tries = max(min(choices - 1, 3 * math.log(max(choices, 2))), 1)
        chance = tries * _chi_squared_tail(statistic, freedom)
    elif everyone.rows >= _ROWS_A_CATEGORY * choices:
        chance = _chi_squared_tail(statistic, freedom * (choices - 1))
    else:
        luck = 2 * math.log(2) * impurity.chance_bits(choices, False, each, classes)
        chance = _chi_squared_tail(max(statistic - luck, 0), freedom)
    return replace(scored, by_chance=chance * columns > CHANCE)


def _chi_squared_tail(statistic: float, freedom: int) -> float:
    """Wilson and Hilferty's approximation: its cube root is nearly normal."""
    variance = 2 / (9 * freedom)
    normal = (math.cbrt(statistic / freedom) - 1 + variance) / math.sqrt(variance)
    return math.erfc(normal / math.sqrt(2)) / 2

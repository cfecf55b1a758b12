"""Order scored splits, and tell which gains chance could match."""

import math
from collections.abc import Sequence
from dataclasses import replace

from encina.model import impurity
from encina.model.splits import Form
from encina.model.statistics import NodeStats, ScoredSplit

# A gain is marked when noise in one of the columns would reach it more often than this.
CHANCE = 0.05
# With fewer rows than this in the average category, the chi-squared law understates luck.
_ROWS_A_CATEGORY = 10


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


def with_chance(
    scored: ScoredSplit, parent: NodeStats, bits: float, choices: int, columns: int
) -> ScoredSplit:
    """Mark a gain that the best of `choices` values in any of `columns` noisy columns could reach.

    This is a G-test with Bonferroni's correction for the questions that were tried.
    """
    split = scored.split
    statistic, classes = 2 * math.log(2) * bits, sum(count > 0 for count in parent.counts)
    freedom, each = max(classes - 1, 1), split.form is Form.EACH
    if split.dtype.numeric or split.ordinal or choices <= 2:
        # Neighbouring thresholds are so alike that they count as about 3 ln(n) separate tries.
        tries = max(min(choices - 1, 3 * math.log(max(choices, 2))), 1)
        chance = tries * _chi_squared_tail(statistic, freedom)
    elif parent.rows >= _ROWS_A_CATEGORY * choices:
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

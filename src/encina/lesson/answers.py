"""What goes in each blank, and which typed numbers count as right.

A pupil rounds at every step, so a right answer is not one number. Each way of rounding is
followed to its end; nothing else is accepted, however near.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

from encina.lesson.sample import Tally, Working
from encina.model import impurity
from encina.runtime.language import fixed, percent, whole

DIGITS = 3
# Many pupils keep two decimals whatever the sheet asks.
_PRECISIONS = (DIGITS, 2)
_HAIR = 1e-9


@dataclass(frozen=True)
class Answer:
    text: str
    accepted: tuple[float, ...]
    # A typed number is rounded to this many decimals before it is compared.
    digits: int | None = None


def _rounded(value: float, digits: int) -> float:
    """Half goes up, as at school."""
    return round(value + _HAIR, digits) + 0.0


def _decimal(value: float, carried: Iterable[float] = ()) -> Answer:
    plain = (
        round(value + hair, digits) + 0.0 for digits in _PRECISIONS for hair in (-_HAIR, _HAIR)
    )
    shortened = _rounded(_rounded(value, DIGITS), 2)
    return Answer(fixed(value), tuple(sorted({*plain, shortened, *carried})), DIGITS)


def count(rows: int) -> Answer:
    return Answer(whole(rows), (rows,))


def share(part: int, rows: int) -> Answer:
    return _decimal(part / rows)


def percentage(part: int, rows: int) -> Answer:
    value = 100 * part / rows
    accepted = {round(value - _HAIR), round(value + _HAIR)}
    return Answer(fixed(_rounded(value, 0), 0), tuple(sorted(accepted)), 0)


def percentage_text(part: int, rows: int) -> str:
    return percent(_rounded(part / rows, 2))


def surprise(part: float, rows: float) -> float:
    """What one label adds to its group's entropy: -p log2 p."""
    return -impurity.term(part / rows, gini=False) + 0.0


def term(part: int, rows: int) -> Answer:
    carried = (_rounded(surprise(_rounded(part / rows, d), 1), d) for d in _PRECISIONS)
    return _decimal(surprise(part, rows), carried)


def _looked_up(group: Tally, digits: int) -> float:
    return _rounded(group.entropy, digits)


def _added_up(group: Tally, digits: int) -> float:
    terms = (_rounded(surprise(part, group.rows), digits) for part in group.counts)
    return _rounded(math.fsum(terms), digits)


def _from_rounded_shares(group: Tally, digits: int) -> float:
    terms = (_rounded(surprise(_rounded(n / group.rows, digits), 1), digits) for n in group.counts)
    return _rounded(math.fsum(terms), digits)


_ENTROPY_ROUTES = (_looked_up, _added_up, _from_rounded_shares)


def entropy(group: Tally) -> Answer:
    ways = product(_ENTROPY_ROUTES, _PRECISIONS)
    return _decimal(group.entropy, (route(group, digits) for route, digits in ways))


def _carried_afters(working: Working, digits: int) -> set[float]:
    weights = [group.rows / working.before.rows for group in working.groups]
    results = {_rounded(working.after, digits)}
    for route, used in product(_ENTROPY_ROUTES, (weights, [_rounded(w, digits) for w in weights])):
        parts = [w * route(group, digits) for w, group in zip(used, working.groups, strict=True)]
        total = math.fsum(parts)
        results |= {_rounded(total, digits), round(total - _HAIR, digits) + 0.0}
        results.add(_rounded(math.fsum(_rounded(part, digits) for part in parts), digits))
    return results


def after(working: Working) -> Answer:
    carried = (value for digits in _PRECISIONS for value in _carried_afters(working, digits))
    return _decimal(working.after, carried)


def gain(working: Working) -> Answer:
    carried = (
        _rounded(route(working.before, digits) - value, digits)
        for route, digits in product(_ENTROPY_ROUTES, _PRECISIONS)
        for value in _carried_afters(working, digits)
    )
    return _decimal(working.gain, carried)


def by_the_table(working: Working) -> tuple[str, str] | None:
    """The entropy after and the gain that the printed entropies give, if either differs."""
    total = math.fsum(group.rows * _looked_up(group, DIGITS) for group in working.groups)
    carried = _rounded(total / working.before.rows, DIGITS)
    texts = fixed(carried), fixed(_looked_up(working.before, DIGITS) - carried)
    return None if texts == (fixed(working.after), fixed(working.gain)) else texts

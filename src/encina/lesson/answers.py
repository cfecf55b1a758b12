"""What goes in each blank, and which typed numbers count as right.

A pupil rounds at every step, so a right answer is not one number. Each way of rounding is
followed to its end; nothing else is accepted, however near. A number is judged by the decimals
that it was typed with: 0.12 may be right where 0.120 is not.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product

from encina.lesson.measures import Measure
from encina.lesson.sample import Group, Working
from encina.runtime.language import fixed, percent, whole

DIGITS = 3
_HAIR = 1e-9

Rounding = Callable[[float], float]


@dataclass(frozen=True)
class Answer:
    text: str
    # "right", "carried" or "short", by the number as `plain` in sheet.js spells it.
    verdicts: Mapping[str, str]
    # "count", "number", "share" (which may be typed as a percentage) or "percent"
    unit: str


def _rounded(value: float, digits: int) -> float:
    """Half goes up, as at school."""
    return round(value + _HAIR, digits) + 0.0


def _spellings(value: float, digits: int) -> set[str]:
    """A half may go either way."""
    return {f"{value + hair:z.{digits}f}" for hair in (-_HAIR, _HAIR)}


def _without_zeros(text: str) -> set[str]:
    """0.600 is also 0.60 and 0.6."""
    return {f"{float(text):.{d}f}" for d in range(DIGITS) if round(float(text), d) == float(text)}


def _decimal(
    value: float, carried: Callable[[int], Iterable[float]] = lambda _d: (), unit: str = "number"
) -> Answer:
    verdicts = dict.fromkeys(_spellings(value, 1), "short")
    for verdict, results in (("carried", carried), ("right", lambda _digits: [value])):
        fine = {text for one in results(DIGITS) for text in _spellings(one, DIGITS)}
        # Many pupils keep two decimals whatever the sheet asks.
        coarse = {text for one in (*results(2), *map(float, fine)) for text in _spellings(one, 2)}
        shortened = {short for text in fine for short in _without_zeros(text)}
        verdicts |= dict.fromkeys(sorted(fine | coarse | shortened), verdict)
    return Answer(fixed(_rounded(value, DIGITS)), verdicts, unit)


def count(rows: int) -> Answer:
    return Answer(whole(rows), {f"{rows:.{d}f}": "right" for d in range(DIGITS + 1)}, "count")


def share(part: int, rows: int) -> Answer:
    return _decimal(part / rows, unit="share")


def percentage(part: int, rows: int) -> Answer:
    value = 100 * part / rows
    spellings = sorted(text for d in range(DIGITS + 1) for text in _spellings(value, d))
    return Answer(fixed(_rounded(value, 0), 0), dict.fromkeys(spellings, "right"), "percent")


def percentage_text(part: int, rows: int) -> str:
    return percent(_rounded(part / rows, 2))


def _roundings(digits: int, steps: int) -> Iterator[tuple[Rounding, ...]]:
    """Each of some steps may be rounded or not."""
    return product((float, lambda value: _rounded(value, digits)), repeat=steps)


def _parts(measure: Measure, shares: list[float], digits: int) -> Iterator[list[float]]:
    """The labels' parts, with the share, its logarithm and their product each rounded or not."""
    for of_share, of_log, of_part in _roundings(digits, 3):
        used = [p for p in map(of_share, shares) if p]
        if measure.gini:
            yield [of_part(measure.part(p)) for p in used]
        else:
            yield [of_part(p * of_log(measure.part(p) / p)) for p in used]


def term(measure: Measure, part: int, rows: int) -> Answer:
    share = part / rows
    return _decimal(measure.part(share), lambda d: map(sum, _parts(measure, [share], d)))


def _impurities(group: Group, digits: int) -> list[float]:
    """One for each of `_parts`' ways, so that a pupil keeps to one way for all the groups."""
    shares = [part / group.rows for part in group.counts]
    ways = _parts(group.measure, shares, digits)
    return [_rounded(group.measure.total(parts), digits) for parts in ways]


def mixture(group: Group) -> Answer:
    return _decimal(group.impurity, lambda digits: _impurities(group, digits))


def _afters(working: Working, digits: int) -> set[float]:
    weights = [group.rows / working.before.rows for group in working.groups]
    results = {working.after}
    for way in zip(*(_impurities(group, digits) for group in working.groups), strict=True):
        for of_weight, of_part in _roundings(digits, 2):
            parts = (of_part(of_weight(w) * one) for w, one in zip(weights, way, strict=True))
            results.add(math.fsum(parts))
    return results


def after(working: Working) -> Answer:
    return _decimal(working.after, lambda digits: _afters(working, digits))


def gain(working: Working) -> Answer:
    def carried(digits: int) -> Iterator[float]:
        afters = {float(t) for value in _afters(working, digits) for t in _spellings(value, digits)}
        return (one - other for one, other in product(_impurities(working.before, digits), afters))

    return _decimal(working.gain, carried) if len(working.groups) > 1 else _decimal(0)


def by_the_table(working: Working) -> tuple[str, str] | None:
    """The mixture after and the gain that the printed look-up table gives, if either differs."""
    total = math.fsum(group.rows * _rounded(group.impurity, DIGITS) for group in working.groups)
    carried = _rounded(total / working.before.rows, DIGITS)
    texts = fixed(carried), fixed(_rounded(working.before.impurity, DIGITS) - carried)
    return None if texts == (printed(working.after), printed(working.gain)) else texts


def printed(value: float) -> str:
    return fixed(_rounded(value, DIGITS))

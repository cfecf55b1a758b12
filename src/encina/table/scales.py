"""Categories that have an order: the user's, their frame's, or a scale that everybody knows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from encina.errors import EncinaError, Option
from encina.model.schema import DType
from encina.runtime.language import _
from encina.table.column import BLANK_CODE, Column
from encina.table.spelling import bare, quoted, some, tidy

# Each scale is listed lowest first. Two of a school's marks are enough to know which it is.
_MARKS = (
    "in, su, bi, nt, sb",
    "insuficiente, suficiente, bien, notable, sobresaliente",
    "ss, ap, nt, sb, mh",
    "suspenso, aprobado, notable, sobresaliente, matrícula de honor",
)
_OTHERS = (
    "muy bajo, bajo, medio, alto, muy alto",
    "muy baja, baja, media, alta, muy alta",
    "muy malo, malo, regular, bueno, muy bueno, excelente",
    "muy mala, mala, regular, buena, muy buena, excelente",
    "muy mal, mal, regular, bien, muy bien, excelente",
    "nada, poco, algo, bastante, mucho",
    "nunca, casi nunca, a veces, a menudo, casi siempre, siempre",
    "very low, low, medium, high, very high",
    "very low, low, moderate, high, very high",
    "very poor, poor, fair, good, very good, excellent",
    "never, rarely, sometimes, often, always",
    "strongly disagree, disagree, neutral, agree, strongly agree",
    "totalmente en desacuerdo, en desacuerdo, neutral, de acuerdo, totalmente de acuerdo",
)
_SCALES = [{bare(word): word for word in scale.split(", ")} for scale in (*_MARKS, *_OTHERS)]
_WORDS = frozenset().union(*_SCALES)
_MOST_CATEGORIES = 16
# Spanish reports often write the word and its number together: "IN 3", "NT-8", "SB (10)".
_WORD_AND_NUMBER = re.compile(r"([^\W\d]+)(\W*)(\d\d?)(\W*)")
_BANDS = (0, 0, 0, 0, 0, 1, 2, 3, 3, 4, 4)  # the position in the scale of each mark from 0 to 10


def in_order(column: Column, given: Sequence[str] = (), *, guess: bool = True) -> Column:
    """The column with any unranked categories first, then all of `ranked`; or as it was."""
    if column.dtype not in (DType.TEXT, DType.CODE):
        return column
    ranked = _given(column, given) if given else column.ranked
    if not ranked and guess and 1 < len(column.categories) <= _MOST_CATEGORIES:
        ranked = _guessed(column.categories)
    return with_ranks(column, ranked) if ranked else column


@lru_cache(maxsize=128)
def _guessed(categories: tuple[str, ...]) -> tuple[str, ...]:
    """Many of a table's columns have the same categories."""
    return _usual(categories) or _numbered(categories)


def with_ranks(column: Column, ranked: tuple[str, ...]) -> Column:
    known = set(ranked)
    categories = (*(name for name in column.categories if name not in known), *ranked)
    positions = {name: position for position, name in enumerate(categories)}
    codes = np.array([*map(positions.get, column.categories), BLANK_CODE], np.int32)
    return replace(column, values=codes[column.values], categories=categories, ranked=ranked)


def is_failing_mark(level: str) -> bool:
    """Whether it is the lowest of a school's marks, with or without its number."""
    numbered = _WORD_AND_NUMBER.fullmatch(level)
    return any(bare(numbered[1] if numbered else level) == one.split(", ")[0] for one in _MARKS)


def _given(column: Column, given: Sequence[str]) -> tuple[str, ...]:
    spelt = {bare(name): name for name in column.categories}
    ranked = [
        text if text in column.categories else spelt.get(bare(text), tidy(text)) for text in given
    ]
    if len(set(ranked)) < len(ranked) or len(set(ranked).intersection(column.categories)) < 2:
        message = _("{option} must list the values of {column} once each, lowest first: {values}.")
        values = some([*map(quoted, column.categories)])
        raise EncinaError(message, option=Option("order"), column=column.name, values=values)
    return tuple(ranked)


def _usual(categories: Sequence[str]) -> tuple[str, ...]:
    """The known scale that most of the categories are on, with the levels that they lack."""
    spelt = {bare(name): name for name in categories}
    if len(_WORDS.intersection(spelt)) < 2:
        return ()
    scale = max(_SCALES, key=lambda scale: len(scale.keys() & spelt.keys()))
    found = [spelt[key] for key in scale if key in spelt]
    strangers, is_marks = len(categories) - len(found), scale in _SCALES[: len(_MARKS)]
    if len(found) < (2 if is_marks and not strangers else 3) or strangers >= len(found):
        return ()
    return tuple(spelt.get(key, _cased_like(found[0], word)) for key, word in scale.items())


def _numbered(categories: Sequence[str]) -> tuple[str, ...]:
    """Marks written with their numbers, from 0 to 10."""
    matches = [match for name in categories if (match := _WORD_AND_NUMBER.fullmatch(name))]
    if not matches:
        return ()
    spelt = {(bare(match[1]), int(match[3])): match[0] for match in matches}
    for scale in _SCALES[:2]:
        keys = [*scale]
        levels = [(keys[band], number) for number, band in enumerate(_BANDS)]
        if 2 * len(spelt) > len(categories) and spelt.keys() <= set(levels):
            word, between, _number, after = matches[0].groups()
            return tuple(
                spelt.get((key, number), f"{_cased_like(word, scale[key])}{between}{number}{after}")
                for key, number in levels
            )
    return ()


def _cased_like(model: str, word: str) -> str:
    return word.upper() if model.isupper() else word.capitalize() if model[0].isupper() else word


def level(ranked: Sequence[str], column: str, text: str, operator: str) -> str:
    """The ranked category that `operator` should compare with, for a value as it was typed.

    Where levels are written like "NT 7", the word or the number alone will do.
    """
    key = bare(text)
    found = [name for name in ranked if bare(name) == key] or [
        name
        for name in ranked
        if (match := _WORD_AND_NUMBER.fullmatch(name)) and key in (bare(match[1]), match[3])
    ]
    if not found:
        message = _("{value} is not on the scale of {column}, which runs {levels}.")
        levels = some([*map(quoted, ranked)], 12)
        raise EncinaError(message, value=quoted(text), column=column, levels=levels)
    return found[0] if operator in ("<", ">=") else found[-1]

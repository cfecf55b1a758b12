"""What `predict` takes a cell for, asked of the code that it reads tables with."""

from collections.abc import Iterable

import numpy as np

from encina.model.schema import DType, Feature
from encina.table.column import Column
from encina.table.inference.matching import trained_spellings
from encina.table.inference.values import as_decimals


def meanings(feature: Feature, texts: Iterable[str], stored: DType = DType.TEXT) -> dict[str, str]:
    """Those of `texts` that stand for a category, in a column that is `stored` so."""
    column = Column(feature.name, stored, np.empty(0), categories=tuple(dict.fromkeys(texts)))
    found, known = trained_spellings(column, feature, feature.loose), set(feature.categories)
    return {
        text: name for text, name in zip(column.categories, found, strict=True) if name in known
    }


def spellings_of(feature: Feature) -> dict[str, str]:
    """Every text that training saw, and the words for true and false."""
    truths = ("true", "false", "verdadero", "falso", "1", "0") * (feature.dtype is DType.BOOLEAN)
    return meanings(feature, (*feature.categories, *feature.spellings, *truths))


def in_any_case(feature: Feature) -> dict[str, str]:
    """The spellings whose case does not matter."""
    seen = spellings_of(feature)
    cased = meanings(feature, (case(text) for text in seen for case in (str.lower, str.swapcase)))
    return {
        text: name
        for text, name in seen.items()
        if cased.get(text.lower()) == cased.get(text.swapcase()) == name
    }


def as_numbers(feature: Feature) -> dict[str, str]:
    """The categories that are numbers, as a spreadsheet rewrites them: 8001 for 08001."""
    texts = []
    for name in feature.categories:
        whole, _point, fraction = name.replace(",", ".").partition(".")
        if whole.removeprefix("-").isdecimal():
            texts.append(f"{whole.lstrip('0') or 0}.{fraction.rstrip('0') or 0}")
    found = meanings(feature, texts, DType.CODE)
    return {text.removesuffix(".0"): name for text, name in found.items()}


def doubts_na(feature: Feature) -> bool:
    """Whether NA may be one of R's blanks. Only its file's quotes tell it from a new category."""
    return feature.loose and feature.blanks > 0 and not meanings(feature, ["NA"])


def as_truths(feature: Feature) -> dict[bool, str]:
    """The category for each boolean."""
    found = meanings(feature, ("true", "false"), DType.BOOLEAN)
    return {text == "true": name for text, name in found.items()}


def number_of(code: str) -> int | float:
    """The number that a category of a column of codes stands for."""
    return int(code) if code.lstrip("-").isdecimal() else float(code)


def largest_fraction(feature: Feature) -> float | None:
    """For a column of percentages, the most that one of them is when stored as a fraction."""
    return max(1.0, (feature.high or 0) / 100) if "%" in feature.signs else None


def may_group(feature: Feature) -> bool:
    """Whether 1.200 may be thousands: training had such whole numbers, and no decimal mark."""
    whole = all(
        end is not None and end % 1 == 0 for end in (feature.low, feature.upper, feature.high)
    )
    return not (feature.notation or feature.fractions) and whole and (feature.high or 0) >= 1000


def misleading_single(threshold: float) -> float | None:
    """The float32, if any, whose bits and whose short decimal fall on different sides of this."""
    with np.errstate(over="ignore"):
        single = np.array([threshold], np.float32)
    bits, short = float(single[0]), float(as_decimals(single)[0])
    return bits if (bits >= threshold) != (short >= threshold) else None

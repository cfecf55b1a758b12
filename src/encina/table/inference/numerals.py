"""Numbers as people write them: decimal commas, thousands marks, percent and currency signs."""

import re
from typing import NamedTuple

import polars as pl

from encina.table import spelling
from encina.table.building import EXACT_INTEGERS

OTHER_MARK = {".": ",", ",": "."}
# The decimal mark that goes with a separator.
USUAL_MARK: dict[str | None, str] = {",": ".", ";": ","}

_SIGN = r"(?:%|(?:US|R|MX|AR)?[$€£¥₹₡₲]|(?:EUR|USD|GBP|MXN|ARS|CLP|COP|PEN)\b)"
_GAP = r"[ \u00a0\u202f\u2009'’]"
# Either a number with three decimals, or a whole number of thousands.
_EITHER = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
_DIGIT = re.compile("[0-9]")
_SHAPE = re.compile(rf"(?:{_SIGN}|[-+−(\s])*[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?(?:{_SIGN}|[-)\s])*")
# A mark and what it is out of. Neither 03/12 nor 3/2026 is one.
SCORE = re.compile(
    r"^\s*(?P<mark>-?(?:0|[1-9][0-9]{0,3})(?:[.,][0-9]+)?) ?/ ?"
    r"(?P<out_of>1000|[1-9][0-9]{0,2})(?:[.,]0+)?\s*$"
)
_GLANCE = 256
_ROWS_FOR_THREADS = 100_000


class ParsedNumbers(NamedTuple):
    values: pl.Series  # Float64 or Int64; null where the text is blank or not a number
    signs: tuple[str, ...] = ()  # the percent and currency signs that were dropped
    plain: bool = True  # nothing but digits, a minus and a decimal mark was met


def looks_like_number(text: str) -> bool:
    return _SHAPE.fullmatch(text) is not None or text in ("inf", "-inf", "Inf", "-Inf")


def has_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None


def parse_whole(texts: pl.Series) -> pl.Series | None:
    """The column as integers, if every text is one."""
    if texts.head(_GLANCE).cast(pl.Int64, strict=False).null_count() > (
        texts.head(_GLANCE).null_count()
    ):
        return None
    whole = texts.cast(pl.Int64, strict=False)
    return whole if whole.null_count() == texts.null_count() else None


def leading_zero(texts: pl.Series) -> str | None:
    """The first text like 08001, if there is one."""
    suspects = texts.filter(texts.str.starts_with("0") & (texts.str.len_bytes() > 1))
    codes = suspects.filter(suspects.str.contains(r"^0[0-9]+\s*$"))
    return codes[0] if len(codes) else None


def parse(texts: pl.Series, mark: str) -> ParsedNumbers:
    """Read every text that is a number when `mark` is the decimal mark."""
    if mark == ".":
        values = _floats(texts)
    else:
        values = _floats(texts.str.replace(",", ".", literal=True))
        if (dotted := texts.str.contains(".", literal=True)).any():
            values = values.set(dotted.fill_null(False), None)
    numbers = ParsedNumbers(values)
    if values.null_count() > texts.null_count():
        rest = (values.is_null() & texts.is_not_null()).arg_true()
        dressed = texts.gather(rest)
        if dressed.str.contains("[０-９]").any():
            dressed = dressed.str.normalize("NFKC")
        if dressed.str.contains("[0-9]|inf").any():
            found = _floats(_undressed(dressed, mark))
            signed = dressed.filter(found.is_not_null() & dressed.str.contains(_SIGN))
            signs = tuple(signed.str.extract(_SIGN, 0).unique().sort())
            numbers = ParsedNumbers(values.scatter(rest, found), signs, found.is_null().all())
    return _kept_exact(numbers, texts, mark)


def _floats(texts: pl.Series) -> pl.Series:
    if len(texts) < _ROWS_FOR_THREADS:
        values = texts.cast(pl.Float64, strict=False)
    else:  # As a query, Polars shares the rows among its threads.
        query = texts.to_frame("text").lazy().cast(pl.Float64, strict=False)
        values = query.collect(engine="streaming").to_series().alias(texts.name)
    return values.fill_nan(None) if values.is_nan().any() else values


def _undressed(texts: pl.Series, mark: str) -> pl.Series:
    """Each text as a bare number with a decimal point, or null if its marks do not fit."""
    point, group = re.escape(mark), re.escape(OTHER_MARK[mark])
    bare = texts.str.strip_chars()
    if bare.str.contains(r"[^0-9.,\-]").any():
        bare = (
            bare.str.replace_all(rf"\s*{_SIGN}\s*", "")
            .str.replace(r"^\((.+)\)$", "-${1}")
            .str.replace(r"^[−–]", "-")
            .str.replace(r"^([0-9]+)['’´]([0-9]{1,2})$", f"${{1}}{mark}${{2}}")  # 7'5, by hand
        )
    bare = bare.str.replace(r"^([0-9][0-9.,]*)-$", "-${1}")
    grouped = (
        rf"[1-9][0-9]{{0,2}}(?:(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}}|(?:{_GAP}[0-9]{{3}})+)"
    )
    fits = bare.str.contains(
        rf"^[-+]?(?:(?:{grouped}|[0-9]*)(?:{point}[0-9]*)?(?:[eE][-+]?[0-9]+)?|inf)$"
    )
    marks = [OTHER_MARK[mark], " ", "\u00a0", "\u202f", "\u2009", "'", "’"]
    bare = bare.str.replace_many([mark, *marks], [".", *[""] * len(marks)])
    return bare.set(~fits.fill_null(False), None)


def _kept_exact(numbers: ParsedNumbers, texts: pl.Series, mark: str) -> ParsedNumbers:
    """Integers too wide for a float are read again as integers."""
    widest = numbers.values.abs().max()
    if not isinstance(widest, float) or widest < EXACT_INTEGERS:
        return numbers
    whole = _undressed(texts, mark).cast(pl.Int64, strict=False)
    exact = whole.null_count() == numbers.values.null_count()
    return numbers._replace(values=whole) if exact else numbers


def proven_mark(texts: pl.Series) -> str | None:
    """The decimal mark under which more of these texts are numbers."""
    for sample in (texts.head(_GLANCE), texts)[: 1 + (len(texts) > _GLANCE)]:
        marked = sample.filter(sample.str.contains_any([".", ","]))
        if marked.is_empty():
            continue
        telling = marked.filter(~marked.str.contains(_EITHER)).head(_GLANCE)
        if not telling.is_empty() and not _floats(telling).has_nulls():
            return "."
        if not any(map(looks_like_number, telling)):
            continue
        point, comma = (parse(telling, mark).values.count() for mark in ".,")
        if max(point, comma):
            return "." if point > comma else ","
    return None


def doubtful(texts: pl.Series) -> pl.Series:
    """The texts like 1.234, which are a different number under each decimal mark."""
    found = texts.filter(texts.str.contains(_EITHER))
    return found if found.is_empty() else found.filter(parse(found, ".").values.is_not_null())


def words_are_blanks(numbers: pl.Series, words: dict[str, int]) -> bool:
    """Whether these words, with their counts, are gaps in a column of numbers or categories.

    `NP` and `#N/A` are always gaps. Any other word is one only among so many different numbers
    that they cannot be categories, so `2`, `4`, `more` stay three categories.
    """
    if not numbers.count():
        return False
    unknown = {word: count for word, count in words.items() if not spelling.means_blank(word)}
    if not unknown:
        return True
    share = sum(unknown.values()) / (numbers.count() + sum(unknown.values()))
    if share >= 0.5 or (len(unknown) > 10 and share > 0.05):
        return False
    distinct = numbers.drop_nulls().unique()
    if len(distinct) > 10:
        return True
    # With a digit, as in "5more" or "6+", a word is the open end of a short scale.
    measured = len(distinct) >= 5 or (len(distinct) >= 3 and (distinct % 1 != 0).any())
    return measured and share <= 0.25 and not any(map(has_digit, unknown))

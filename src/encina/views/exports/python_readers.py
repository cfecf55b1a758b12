"""How an exported function reads a row, as `encina.table` reads a column.

The source of the functions that a tree needs is copied into its export, so they use nothing but
each other, the two patterns below, the module `clocks` and the standard library.
"""

import re
import unicodedata
from datetime import datetime, timedelta
from typing import Any

from encina.table import spelling
from encina.table.inference.clocks import duration

BLANK_WORD, ERROR_CELL = spelling.BLANK_WORD.pattern, spelling.SPREADSHEET_ERROR.pattern


def tidy(text: object) -> str:
    visible = re.sub("[\x00\u200b\u200e\u200f\u2060\ufeff]", "", str(text))
    return " ".join(unicodedata.normalize("NFC", visible).split())


def cell(row: Any, name: str) -> Any:
    """The value under a heading, in any case or padding. Every sort of blank is None."""
    keys = list(row.keys())
    if name not in keys:
        found = [key for key in keys if tidy(key) == tidy(name)]
        found = found or [key for key in keys if tidy(key).lower() == tidy(name).lower()]
        if len(found) != 1:
            raise KeyError(name)
        name = found[0]
    value = row[name]
    return None if type(value).__name__ == "NAType" or value != value else value


def new_word(value: Any, words: tuple[str, ...] = ()) -> bool:
    """Of a value that was read as a blank: whether it is a word that is not known to mean one."""
    word = "" if value is None else tidy(value).lower()
    return word not in ("", *words) and not re.fullmatch(f"{BLANK_WORD}|{ERROR_CELL}", word)


def unread(value: Any, words: tuple[str, ...]) -> None:
    """A word is a blank, as is a mark such as 3*. Anything else may mean more than that."""
    if new_word(value, words) and re.search(r"(?i)\d(?!.*[*?+!]$)|^(true|false)$", tidy(value)):
        raise ValueError(f"Encina's export cannot read {value!r}")


def short(value: Any, singles: tuple[float, ...]) -> Any:
    """A float32 stands for its short decimal. Widened to one of `singles`, it may no longer."""
    if type(value).__name__ == "float32":
        return float(str(value))
    if isinstance(value, float) and value in singles:
        raise ValueError(f"{value!r} may be a float32 that was widened; round its column first")
    return value


def mark(value: Any, totals: tuple[str, ...]) -> Any:
    """The 8 of "8 / 10"."""
    for total in totals if isinstance(value, str) else ():
        value = value.strip().removesuffix(total)
    return value


def number(value: Any, point: str = "", words: tuple[str, ...] = ()) -> int | float | None:
    """`point` is the training file's decimal mark, or "?" if 1.200 may well be thousands."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    if value is None:
        return None
    if not isinstance(value, str):
        whole = not isinstance(value, float) and re.fullmatch(r"-?\d+(\.0*)?", str(value))
        return int(value) if whole else float(value)
    signs = r"\s*(%|(US|R|MX|AR)?[$€£¥₹₡₲]|(EUR|USD|GBP|MXN|ARS|CLP|COP|PEN)\b)\s*"
    text = re.sub(signs, "", value.strip())
    text = re.sub(r"^\((.+)\)$|^[−–](.+)|^([0-9][0-9.,]*)-$", r"-\1\2\3", text)
    text = re.sub(r"^([0-9]+)['’´]([0-9]{1,2})$", rf"\1{',' if point == ',' else '.'}\2", text)
    doubtful = re.fullmatch(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}", text)
    if doubtful and (point == "?" or (not point and doubtful[1] == ",")):
        raise ValueError(f"{value!r} could have decimals or be thousands")
    for decimal, group in (",.", ".,") if point == "," else (".,", ",."):
        groups = rf"([{group}][0-9]{{2,3}})*[{group}][0-9]{{3}}|([\s'’][0-9]{{3}})+"
        digits = rf"([1-9][0-9]{{0,2}}({groups})|[0-9]*)([{decimal}][0-9]*)?([eE][-+]?[0-9]+)?"
        if re.fullmatch(rf"[-+]?((?=[{decimal}]?[0-9]){digits}|(?i:inf|infinity))", text):
            text = re.sub(rf"[{group}\s'’]", "", text).replace(decimal, ".")
            return int(text) if text.lstrip("+-").isdecimal() else float(text)
    unread(value, words)
    return None


def percentage(value: Any, most: float, *how: Any) -> int | float | None:
    """Without its sign, a number up to `most` may be a spreadsheet's 0.95 for 95%."""
    found = number(value, *how)
    if found and abs(found) <= most and "%" not in str(value):
        raise ValueError(f"{value!r} could be a percentage or a fraction; write it with %")
    return found


def code(value: Any, point: str = "") -> int | float | str | None:
    """A word among numbers that stand for categories is a new category."""
    found = number(value, point)
    return tidy(value) if found is None and new_word(value) else found


def moment(value: Any, order: str = "", words: tuple[str, ...] = ()) -> int | None:
    """Microseconds since 1970, in UTC. `order` is that of the training file's dates."""
    found = re.fullmatch(
        r"(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})"
        r"(?:(?:t|,? )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?"
        r" ?(?:([ap])\.? ?m\.?)? ?(?:z|utc|gmt)?(?:([-+])(\d\d??):?(\d\d)?)?)?",
        tidy(value).lower(),
    )
    order = "ymd" if found and len(found[1]) == 4 else order
    if not found or not order or len(written := found[order.index("y") + 1]) % 2:
        unread(value, words)
        return None
    year = int(written) + (0 if len(written) == 4 else 2000 if int(written) < 50 else 1900)
    month, date = (int(found[order.index(part) + 1]) for part in "md")
    hour, minute, second, zone, zone_minute = (int(found[at] or 0) for at in (4, 5, 6, 10, 11))
    hour = hour % 12 + 12 * (found[8] == "p") if found[8] else hour
    when = datetime(year, month, date, hour, minute, second, int(f"{found[7] or '':0<6}"[:6]))
    ahead = timedelta(hours=zone, minutes=zone_minute) * (-1 if found[9] == "-" else 1)
    return (when - datetime(1970, 1, 1) - ahead) // timedelta(microseconds=1)


def day(value: Any, *how: Any) -> int | None:
    """Days since 1970."""
    when = moment(value, *how)
    return when and when // 86_400_000_000


def clock(value: Any, words: tuple[str, ...]) -> int | None:
    """Microseconds, since midnight for a time of day."""
    if type(value).__name__ == "timedelta64":
        value = value.astype("m8[us]").item()
    if isinstance(value, timedelta):
        return value // timedelta(microseconds=1)
    if (ticks := duration(str(value))) is None:
        unread(value, words)
    return ticks


def curve(value: float | None, weight: float, centre: float, spread: float, blank: float) -> float:
    if value is None:
        return blank
    offset = min(max(value - centre, -1e300), 1e300)
    return weight * (offset / (abs(offset) + spread))


def category(value: Any, known: dict[str, str], guesses: dict[str, str], loose: bool) -> str | None:
    """`guesses` has lower-case keys that match in any case, and typed values such as "=True"."""
    if value is None:
        return None
    if type(value).__name__ in ("bool", "bool_"):
        return guesses.get(f"={value}", str(value).lower())
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if text == "NA" and "=NA" in guesses:
        raise ValueError("NA could be a blank or a new category")
    if text in known or (isinstance(value, str) and not loose):
        return known.get(text, text)
    text = tidy(text)
    if not text or re.fullmatch(ERROR_CELL, text.lower()):
        return None
    found = re.fullmatch(r"(?!0[0-9])(?=-?[0-9])0?(-?[0-9]*)(?:[.,](?=[0-9])([0-9]*?)0*)?", text)
    as_number = found and guesses.get(f"={found[1]}.{found[2] or ''}")
    return known.get(text) or guesses.get(text.lower()) or as_number or text

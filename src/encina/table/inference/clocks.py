"""Times of day and durations as people write them: 8:30, 3:20 p. m., 25:00:00, 6 mins 2 secs."""

import re
from datetime import timedelta

_SECOND = 1_000_000  # in microseconds, as everything here is
_HOUR = 3600 * _SECOND
DAY = 24 * _HOUR

_CLOCK = re.compile(
    r"(?P<sign>-)?(?:(?P<days>\d{1,5}) ?(?:days?|d[ií]as?|d),? \+?)?"
    r"(?P<hours>\d{1,6}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))?"
    r"(?: ?(?P<half>[ap])\.? ?m\.?| ?h)?"
)
_UNITS = {
    r"d|days?|d[ií]as?": DAY,
    r"h|hrs?|hours?|horas?": _HOUR,
    r"mins?|minutes?|minutos?": 60 * _SECOND,
    r"s|se[cg]s?|seconds?|segundos?": _SECOND,
}
_AMOUNT = r"\d{1,6}(?:[.,]\d{1,6})?"
_SPELT = re.compile(
    "(-)?" + "".join(rf"(?:({_AMOUNT}) ?(?:{names})\.?(?:,? (?:y |and )?)?)?" for names in _UNITS)
)
_ISO = re.compile(rf"(-)?p(?:(\d{{1,5}})d)?t(?:({_AMOUNT})h)?(?:({_AMOUNT})m)?(?:({_AMOUNT})s)?")


def _key(text: str) -> str:
    return " ".join(text.lower().split())


def time_of_day(text: str) -> int | None:
    found = _CLOCK.fullmatch(_key(text))
    if found is None or found["sign"] or found["days"]:
        return None
    ticks = _ticks(found)
    if found["half"]:
        return (
            ticks % (12 * _HOUR) + 12 * _HOUR * (found["half"] == "p")
            if ticks < 13 * _HOUR
            else None
        )
    return ticks if ticks < DAY else None


def duration(text: str, *, typed: bool = False) -> int | None:
    key = _key(text)
    if found := _CLOCK.fullmatch(key):
        if found["half"]:
            return time_of_day(text)
        days, sign = int(found["days"] or 0) * DAY, -1 if found["sign"] else 1
        # Python and pandas write five minutes early as "-1 day, 23:55:00".
        return sign * days + _ticks(found) if days else sign * _ticks(found)
    found = _SPELT.fullmatch(key) or _ISO.fullmatch(key)
    # A letter stuck to a number is as likely a code, or a decade: 3D, 1H, 80s.
    if (
        found is None
        or not any(found.groups()[1:])
        or (not typed and re.fullmatch(r"\d+[ds]|\dh", key))
    ):
        return None
    minus, *amounts = found.groups()
    pairs = zip(amounts, _UNITS.values(), strict=True)
    return (-1 if minus else 1) * sum(round(_number(amount) * unit) for amount, unit in pairs)


def _number(text: str | None) -> float:
    return float((text or "0").replace(",", "."))


def _ticks(found: re.Match[str]) -> int:
    minutes = int(found["hours"]) * 60 + int(found["minutes"])
    return minutes * 60 * _SECOND + round(_number(found["seconds"]) * _SECOND)


def as_clock(length: timedelta) -> str:
    """As a spreadsheet shows it: 25:00:00."""
    hours, rest = divmod(abs(length), timedelta(hours=1))
    return f"{'-' * (length < timedelta())}{hours}{str(rest)[1:]}"

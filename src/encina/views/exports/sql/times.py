"""Dates, moments, times of day and durations in SQL."""

import math
from datetime import datetime, timedelta
from functools import cached_property

from encina.model.schema import MICROSECONDS_A_DAY, DType
from encina.views.exports.sql.reader import Guard, Reader, case, without
from encina.views.summaries.wording import value_text

_YEAR = "[0-9]" * 4
_ISO_DAY = "[1-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]"
_IS_DAY = (
    "{m} BETWEEN 1 AND 12 AND {d} BETWEEN 1 AND "
    "CASE WHEN {m} = 2 THEN 29 WHEN {m} IN (4, 6, 9, 11) THEN 30 ELSE 31 END"
)
_EPOCH = datetime(1970, 1, 1)


class Dates(Reader):
    """Every engine writes its own dates and times as ISO text, which sorts as they do."""

    @property
    def _is_iso(self) -> str:
        return self.sql.matches(self.text, f"{_YEAR}-*")

    @property
    def _order(self) -> str | None:
        order = self.feature.notation
        return order if order in ("dmy", "mdy") else None

    @property
    def _is_ordered(self) -> str:
        return self.sql.matches(self.text, f"[0-9]*[-/.]{_YEAR}")

    @cached_property
    def _parts(self) -> dict[str, str]:
        """The numbers in 3/4/2026 or 13-12-2026, by the letters of the order."""
        text, sql = self.text, self.sql
        mark = f"SUBSTR({text}, LENGTH({text}) - 4, 1)"
        first, second = f"SUBSTR({text}, 1, 2)", f"SUBSTR({text}, 3, LENGTH({text}) - 6)"
        parts = [f"REPLACE({part}, {mark}, '')" for part in (first, second)]
        parts.append(f"SUBSTR({text}, LENGTH({text}) - 3)")
        return dict(zip(self._order or "dmy", map(sql.integer.format, parts), strict=True))

    @property
    def blank(self) -> str:
        return f"({self.sql.matches(self.text, '[0-9]*[0-9Z]')}) IS NOT TRUE"

    def compared(self, operator: str, threshold: int | float) -> str:
        sql, text, cases = self.sql, self.text, {}
        moment = self.feature.dtype is DType.MOMENT
        ticks = int(threshold) * (1 if moment else MICROSECONDS_A_DAY)
        # As text, a moment has many spellings, but all of them sort after its previous microsecond.
        before, after = (
            _EPOCH + timedelta(microseconds=ticks - 1),
            ">" if operator == ">=" else "<=",
        )
        if sql.is_zoned:
            limit = f"{before.isoformat(' ', 'microseconds')}+00:00"
            cases[sql.is_zoned.format(self.name)] = f"{self.name} {after} '{limit}'"
        if moment:
            iso = f"SUBSTR(REPLACE(REPLACE({text}, 'T', ' '), 'Z', ''), 1, 26)"
            limit = before.isoformat(" ", "microseconds")
            cases[self._is_iso] = f"{sql.exact.format(iso)} {after} '{limit}'"
        else:
            day = value_text(threshold, DType.DATE)
            cases[self._is_iso] = f"SUBSTR({text}, 1, 10) {operator} '{day}'"
        if self._order:
            number = "{y} * 10000 + {m} * 100 + {d}".format(**self._parts)
            cases[self._is_ordered] = f"{number} {after} {before:%Y%m%d}"
        return case(cases)

    def guard(self) -> Guard:
        sql, text = self.sql, self.text
        zone = sql.stripped(f"SUBSTR({text}, 17)", "0123456789:.")
        timed = sql.matches(text, f"{_ISO_DAY}[ T][0-2][0-9]:[0-5][0-9]*")
        day = {"m": f"SUBSTR({text}, 6, 2)", "d": f"SUBSTR({text}, 9, 2)"}
        exists = _IS_DAY.format(**{part: sql.integer.format(at) for part, at in day.items()})
        steps = [
            (case({sql.matches(text, f"{_ISO_DAY}*"): f"NOT ({exists})"}), False),
            (sql.matches(text, _ISO_DAY), True),
            (f"{timed} AND {zone} IN ('', 'Z', '+00', '+00:00')", True),
            (f"{self.blank} AND {self._is_word}", True),
        ]
        if sql.is_zoned:
            steps += [(f"{timed} AND {sql.is_zoned.format(self.name)}", True)]
        if self._order:
            shaped = (
                f"{self._is_ordered} AND LENGTH({without(sql, text, '-/.')}) = LENGTH({text}) - 2"
            )
            valid = _IS_DAY.format(**self._parts)
            steps += [(f"NOT ({shaped} AND LENGTH({text}) BETWEEN 8 AND 10)", False), (valid, True)]
        return steps


class Clocks(Reader):
    """Every engine writes its own times and intervals as 8:30:00, or as 1 day 02:00:00."""

    def _seconds(self, hours: str) -> str:
        double, text = self.sql.double.format, self.text
        minutes = f"SUBSTR({text}, {self._colon} + 1, 2)"
        seconds = self.sql.joined("'0'", f"SUBSTR({text}, {self._colon} + 4)")
        return f"ABS({double(hours)}) * 3600 + {double(minutes)} * 60 + {double(seconds)}"

    @property
    def _colon(self) -> str:
        return self.sql.position.format(self.text, "':'")

    @property
    def blank(self) -> str:
        return f"({self.sql.matches(self.text, '*[0-9][: ][0-9d]*')}) IS NOT TRUE"

    def compared(self, operator: str, threshold: int | float) -> str:
        sql, text, cases = self.sql, self.text, {}
        clock = self._seconds(f"SUBSTR({text}, 1, {self._colon} - 1)")
        if self.feature.dtype is DType.DURATION:
            space = sql.position.format(text, "' '")
            days = f"{sql.double.format(f'SUBSTR({text}, 1, {space} - 1)')} * 86400"
            rest = self._seconds(f"SUBSTR({text}, {self._colon} - 2, 2)")
            cases = {"*[0-9] day*:*": f"{days} + {rest}", "*[0-9] day*": days}
            cases["-*[0-9]:[0-9]*"] = f"-({clock})"
        cases["*[0-9]:[0-9]*"] = clock
        seconds = case({sql.matches(text, shape): value for shape, value in cases.items()})
        # Half a microsecond of slack takes up the rounding of the sum.
        return f"{seconds} * 1e6 {operator} {sql.real(math.ceil(threshold) - 0.5)}"

    def guard(self) -> Guard:
        sql, text = self.sql, self.text
        clock, steps = text, [(f"{self.blank} AND {self._is_word}", True)]
        if self.feature.dtype is DType.DURATION:
            # What is left after a minus or a number of days. PostgreSQL may sign the hours too.
            rest = sql.stripped(text, "-0123456789")
            days = " OR ".join(sql.matches(rest, f" {word}") for word in ("day", "days"))
            steps += [(f"({days}) AND {sql.matches(text, '*[0-9] *')}", True)]
            after_days = sql.stripped(rest, " days,+")
            with_days = sql.matches(text, "*[0-9] day*[0-9 +][0-9]:*")
            clock = case({with_days: after_days, "1 = 1": sql.stripped(text, "-")})
        tail = sql.stripped(clock, "0123456789")
        shapes = (sql.matches(tail, f":[0-5][0-9]{end}") for end in ("", ":[0-5][0-9]"))
        fraction = sql.matches(tail, ":[0-5][0-9]:[0-5][0-9][.]*")
        fraction += f" AND {sql.stripped(f'SUBSTR({tail}, 8)', '0123456789')} = ''"
        return [*steps, (self.blank, False), (" OR ".join([*shapes, fraction]), True)]

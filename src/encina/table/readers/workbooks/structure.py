"""What a sheet holds besides its values."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

Address = tuple[int, int]  # row and column, from zero

# A sign in quotes or after a backslash is only a label: it does not scale the number.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')


class Merge(NamedTuple):
    rows: range
    columns: range


@dataclass
class Structure:
    percents: set[Address] = field(default_factory=set)
    # In a long sheet, the row from which these whole columns seem to show percentages.
    percent_columns: dict[int, int] = field(default_factory=dict)
    later_percents: int = 0  # how many cells from that row on do, in any column
    # Formulas, and whether the writer left them all for a spreadsheet program to calculate.
    formulas: set[Address] = field(default_factory=set)
    uncalculated: bool = False
    hidden_rows: list[int] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    # The filled cells that were seen: how many, and the farthest down and to the right.
    filled: int = 0
    lowest: Address = (0, 0)
    rightmost: Address = (0, 0)

    def fill(self, row: int, column: int, count: int = 1) -> None:
        self.filled += count
        self.lowest = row, column  # Cells come row by row.
        if column > self.rightmost[1]:
            self.rightmost = row, column


def shows_percent(number_format: str) -> bool:
    return "%" in _LITERAL.sub("", number_format)

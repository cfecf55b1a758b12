"""The look-up table that spares a pupil the logarithms."""

from collections.abc import Iterable
from dataclasses import dataclass

from encina.lesson.measures import Measure

ALWAYS_UP_TO = 10
COLUMNS_A_BLOCK = 10


@dataclass(frozen=True)
class LookupBlock:
    """As much of the table as fits across a page."""

    counts: range
    rows: dict[int, list[float]]  # by the size of the group; short where counts run out


def blocks(sizes: Iterable[int], labels: int, measure: Measure) -> list[LookupBlock]:
    """With two labels, a group's mixture by its rarer label's count. With more, each label's part.

    Sizes past ten are listed only if they are among `sizes`.
    """
    entries = {
        size: (
            [measure.of((count, size - count)) for count in range(1, size // 2 + 1)]
            if labels == 2
            else [measure.part(count / size) for count in range(1, size)]
        )
        for size in sorted({*range(2, ALWAYS_UP_TO + 1), *sizes})
    }
    widest = max(map(len, entries.values()))
    return [
        LookupBlock(
            range(start + 1, min(start + COLUMNS_A_BLOCK, widest) + 1),
            {size: row[start:][:COLUMNS_A_BLOCK] for size, row in entries.items() if row[start:]},
        )
        for start in range(0, widest, COLUMNS_A_BLOCK)
    ]

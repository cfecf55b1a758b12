"""One typed column."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.schema import Kind

BLANK_CODE = -1


@dataclass(frozen=True, eq=False)
class Column:
    """A column's values, in one of three forms.

    - Ordered kinds: float64, with NaN for a blank. It may be a read-only or strided view.
    - Numbers that are integers beyond 2**53: int64, with `blank` marking the blanks.
    - Categories: int32 positions in `categories`, with `BLANK_CODE` for a blank.
    """

    name: str
    kind: Kind
    values: NDArray[Any]
    blank: NDArray[np.bool_] | None = None
    # Sorted (codes by their number), so that neither row order nor the source changes a tree.
    categories: tuple[str, ...] = ()
    spellings: Mapping[str, str] = field(default_factory=dict)
    loose: bool = False
    # Words among numbers that were read as blanks, such as "NP", and the rows that held each.
    words: Mapping[str, NDArray[np.intp]] = field(default_factory=dict)

    def is_blank(self) -> NDArray[np.bool_]:
        if self.blank is not None:
            return self.blank
        found: NDArray[np.bool_] = (
            np.isnan(self.values) if self.kind.ordered else self.values == BLANK_CODE
        )
        return found

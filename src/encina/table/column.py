"""One typed column."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.model.schema import DType

BLANK_CODE = -1


# Never changed once made. Freezing it would slow the reading of a small frame by a twentieth.
@dataclass(eq=False)
class Column:
    """A column's values, in one of three forms.

    - Numeric types: float64, with NaN for a blank. It may be a read-only or strided view.
    - Numbers that are integers beyond 2**53: int64, with `blank` marking the blanks.
    - Categories: int32 positions in `categories`, with `BLANK_CODE` for a blank.
    """

    name: str
    dtype: DType
    values: NDArray[Any]
    blank: NDArray[np.bool_] | None = None
    # Sorted (codes by their number), so that neither row order nor the source changes a tree.
    categories: tuple[str, ...] = ()
    spellings: Mapping[str, str] = field(default_factory=dict)
    loose: bool = False
    # Words among numbers that were read as blanks, such as "NP", and the rows that held each.
    words: Mapping[str, NDArray[np.intp]] = field(default_factory=dict)
    # If its categories have an order: the whole scale, lowest first. See `scales.in_order`.
    ranked: tuple[str, ...] = ()
    # These four are as in `Feature`.
    notation: str = ""
    signs: tuple[str, ...] = ()
    heading: str = ""
    zoned: bool = False

    def is_blank(self) -> NDArray[np.bool_]:
        if self.blank is not None:
            return self.blank
        found: NDArray[np.bool_] = (
            np.isnan(self.values) if self.dtype.numeric else self.values == BLANK_CODE
        )
        return found

    @cached_property
    def counts(self) -> list[int]:
        """How many rows each category has."""
        return [*np.bincount(self.values + 1, minlength=len(self.categories) + 1)[1:].tolist()]

    def take(self, rows: NDArray[np.intp]) -> Column:
        """Some rows, with the categories of the whole."""
        words = {word: np.flatnonzero(np.isin(rows, held)) for word, held in self.words.items()}
        return replace(
            self,
            values=self.values[rows],
            blank=None if self.blank is None else self.blank[rows],
            words={word: held for word, held in words.items() if len(held)},
        )

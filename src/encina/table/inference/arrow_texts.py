"""A column of categories from the Arrow strings in which pandas keeps text."""

from typing import Any

import numpy as np
import pyarrow

from encina.kernels.layout.texts import COUNT, FIELDS, LENGTH, START, number_texts
from encina.model.schema import DType
from encina.table import building
from encina.table.column import Column

_FEW_TEXTS = 256
_NO_NULLS = np.frombuffer(b"", np.uint8)
_LARGE_STRING = pyarrow.large_string().id


def of_arrow_texts(name: str, chunks: Any) -> Column:
    """This takes half the time of Arrow's own encoding."""
    strings = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
    if strings.type.id != _LARGE_STRING:
        strings = strings.cast("large_string")
    rows, (valid, offsets, data) = len(strings), strings.buffers()
    # Some buffers are read-only. Making them all so lets one compiled kernel serve.
    data = memoryview(data if data and data.size >= 8 else bytes(data or 0) + bytes(8)).toreadonly()
    arrow = (
        np.frombuffer(data, np.uint8),
        np.frombuffer(memoryview(offsets).toreadonly(), np.int64, strings.offset + rows + 1),
        np.frombuffer(memoryview(valid).toreadonly(), np.uint8) if valid else _NO_NULLS,
        strings.offset,
    )
    codes = np.empty(rows, np.int64)
    for most in (_FEW_TEXTS, 1 << rows.bit_length()):
        table, texts = np.zeros(max(2 * most, 1024), np.int32), np.empty(most * FIELDS, np.int64)
        if (count := number_texts(*arrow, table, texts, codes)) >= 0:
            break
    found = texts[: count * FIELDS].tolist()
    each = zip(found[START::FIELDS], found[LENGTH::FIELDS], found[COUNT::FIELDS], strict=True)
    counts = {str(data[start : start + length], "utf-8"): held for start, length, held in each}
    if not counts:
        return building.all_blank(name, DType.NUMBER, rows)
    column = building.of_labels(name, codes, [*counts])
    column.counts = [counts[category] for category in column.categories]
    return column

"""A column of categories from the Arrow strings in which pandas keeps text."""

from typing import Any

import numpy as np

from encina.kernels.texts import TEXT, number_texts
from encina.table import building
from encina.table.column import Column

_FEW_TEXTS = 128
_NO_NULLS = np.empty(0, np.uint8)


def of_arrow_texts(name: str, chunks: Any) -> Column:
    """`chunks` are large strings. This takes a third of the time of Arrow's own encoding."""
    strings = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
    rows, (_valid, offsets, data) = len(strings), strings.buffers()
    offsets = np.frombuffer(offsets, np.int64, rows + 1, 8 * strings.offset)
    data = memoryview(data if data.size >= 8 else data.to_pybytes() + bytes(8)).toreadonly()
    offsets.flags.writeable = False
    valid = _NO_NULLS
    if strings.null_count:
        valid = np.packbits(strings.is_valid().to_numpy(zero_copy_only=False), bitorder="little")
    cells, codes = np.frombuffer(data, np.uint8), np.empty(rows, np.int64)
    for most in (_FEW_TEXTS, 1 << rows.bit_length()):
        table, texts = np.zeros(8 * most, np.int32), np.empty(most, TEXT)
        if (count := number_texts(cells, offsets, valid, table, texts, codes)) >= 0:
            break
    found = texts[:count].tolist()
    counts = {str(data[at : at + size], "utf-8"): held for _, _, at, size, held in found}
    column = building.of_labels(name, codes, [*counts])
    vars(column)["counts"] = [*map(counts.get, column.categories)]
    return column

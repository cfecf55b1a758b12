"""Number the distinct texts of an Arrow column. Most are short, and are compared as two words."""

import numpy as np
from numpy.typing import NDArray

from encina.kernels.compiling import kernel_of
from encina.kernels.helpers import helper
from encina.kernels.primitives import integer, unsigned, word_at
from encina.model.arrays import Ints, Records

Bytes = NDArray[np.uint8]
Counts = NDArray[np.int64]

# A distinct text: its first and last eight bytes, where it first stands, and how many rows have it.
TEXT = np.dtype([(name, np.int64) for name in ("head", "tail", "start", "length", "rows")])

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_LEADING = np.array([*(256**count - 1 for count in range(8)), -1])  # masks a word's first bytes


@helper
def mixed(state: np.uint64, word: int) -> np.uint64:
    """A hash whose leading bits depend on all of the word's."""
    bits = state ^ np.int64(word).view(np.uint64)
    return (bits ^ bits >> _HALF) * _MIXER


@helper
def _same_middle(data: Bytes, one: int, other: int, length: int) -> bool:
    differing = 0
    for at in range(8, length - 8, 8):
        differing |= word_at(data, one + at) ^ word_at(data, other + at)
    return differing == 0


@kernel_of(lambda _data, offsets, *_others: 3 * len(offsets))
def number_texts(
    data: Bytes, offsets: Counts, valid: Bytes, table: Ints, texts: Records, codes: Counts
) -> int:
    """Write each row's position in `texts`, or -1 for a null. Returns how many there are.

    `data` has at least eight bytes, and `valid` a bit for each row, if any is null. `table` starts
    as zeros. Its length is a power of two, and over twice that of `texts`; -1 says that was short.
    """
    count, last, slots = 0, len(data) - 8, len(table)
    for row in range(len(codes)):
        if len(valid) and not valid[row >> 3] >> (row & 7) & 1:
            codes[row] = -1
            continue
        start, end = integer(offsets[row]), integer(offsets[unsigned(row + 1)])
        length, near = end - start, min(start, last)
        head = word_at(data, near) >> 8 * min(start - near, 7) & _LEADING[unsigned(min(length, 8))]
        tail = word_at(data, max(end - 8, 0)) if length > 8 else 0
        state = mixed(np.uint64(length + 31 * tail), head)
        if length > 16:
            for at in range(start + 8, end - 8, 8):
                state = mixed(state, word_at(data, at))
        slot = integer((state >> _HALF) * np.uint64(slots) >> _HALF)
        while True:
            code = integer(table[unsigned(slot)]) - 1
            if code < 0:
                if count == len(texts):
                    return -1
                code, count, text = count, count + 1, texts[count]
                text["head"], text["tail"], text["start"] = head, tail, start
                text["length"], text["rows"], table[slot] = length, 0, count
                break
            text = texts[unsigned(code)]
            alike = (text["head"] == head) & (text["tail"] == tail) & (text["length"] == length)
            if alike and (length <= 16 or _same_middle(data, start, text["start"], length)):
                break
            slot = slot + 1 & slots - 1
        codes[row] = code
        text["rows"] += 1
    return count

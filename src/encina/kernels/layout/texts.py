"""Number the distinct texts of an Arrow column. Most are short, and are compared as two words."""

import numpy as np
from numpy.typing import NDArray

from encina.kernels.jit.compiling import kernel_of
from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import integer, nth, word_at
from encina.kernels.jit.vectors import Bytes
from encina.kernels.layout.listing import mixed
from encina.model.arrays import Ints

Counts = NDArray[np.int64]

# A distinct text: where it first stands, how many rows have it, and its first and last eight bytes.
START, LENGTH, COUNT, _HEAD, _TAIL = range(FIELDS := 5)

_HALF = np.uint64(32)
_LEADING = np.array([*(256**count - 1 for count in range(8)), -1])  # masks a word's first bytes


@helper
def _same_middle(data: Bytes, one: int, other: int, length: int) -> bool:
    differing = 0
    for at in range(8, length - 8, 8):
        differing |= word_at(data, one + at) ^ word_at(data, other + at)
    return differing == 0


@kernel_of(lambda *arguments: 3 * len(arguments[-1]))
def number_texts(
    data: Bytes,
    offsets: Counts,
    valid: Bytes,
    first: int,
    table: Ints,
    texts: Counts,
    codes: Counts,
) -> int:
    """Write each row's position among the `texts`, or -1 for a null. Returns how many there are.

    The first four arguments are an Arrow array's buffers and offset. `data` has 8 bytes or more.
    `table` starts as zeros, and its length is a power of two, at least twice the texts that there
    is room for. If they need more, this returns -1.
    """
    count, last, slots = 0, len(data) - 8, len(table)
    for row in range(len(codes)):
        place = first + row
        if len(valid) and not valid[place >> 3] >> (place & 7) & 1:
            codes[row] = -1
            continue
        start = integer(offsets[place])
        length = integer(offsets[place + 1]) - start
        if start <= last:
            head = word_at(data, start)
        else:
            head = word_at(data, last) >> 8 * min(start - last, 7)
        head, tail = head & integer(_LEADING[min(length, 8)]), 0
        state = np.uint64(length)
        if length > 8:
            tail = word_at(data, start + length - 8)
            state = mixed(state, tail)
            for at in range(start + 8, start + length - 8, 8):
                state = mixed(state, word_at(data, at))
        slot = integer((mixed(state, head) >> _HALF) * np.uint64(slots) >> _HALF)
        code = integer(table[slot])
        while code:
            text = nth(texts, code - 1, integer(FIELDS))
            alike = not (text[_HEAD] ^ head) | (text[_TAIL] ^ tail) | (text[LENGTH] ^ length)
            if alike and (length <= 16 or _same_middle(data, start, text[START], length)):
                break
            slot = slot + 1 & slots - 1
            code = integer(table[slot])
        if not code:
            if count * FIELDS == len(texts):
                return -1
            text = nth(texts, count, integer(FIELDS))
            text[START], text[LENGTH], text[COUNT] = start, length, 0
            text[_HEAD], text[_TAIL] = head, tail
            table[slot] = code = count = count + 1
        codes[row] = code - 1
        texts[(code - 1) * FIELDS + COUNT] += 1
    return count

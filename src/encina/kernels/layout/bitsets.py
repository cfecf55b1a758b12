"""Turn each row's list of bins into `Bitsets`."""

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import LOOSE, SORTED, Bins, Words
from encina.kernels.jit.compiling import kernel
from encina.model.arrays import Floats, Records


@kernel
def place_bits(bins: Bins, commons: Floats, info: Records, masks: Words) -> None:
    """Give a bit to each bin but the common ones. `masks[word, bin]` gets those that a bin sets."""
    places, runs, bit = bins.bitsets.places, bins.bitsets.runs, 0
    for position in range(len(info)):
        column = info[position]
        has_common = column["way"] != SORTED and commons[position] == commons[position]
        column["first_bit"] = bit
        for place in range(column["first_bin"], column["end_bin"]):
            if not (has_common and place == column["common_bin"]):
                places[bit], runs[bit + 1] = place, bins.runs[place]
                bit += 1
    places[bit] = len(bins.levels)
    for bit in range(len(places) - 2, -1, -1):
        if runs[bit + 2] == runs[bit + 1] and not runs[bit + 1] & LOOSE:
            for word in range(len(masks)):
                masks[word, places[bit]] = masks[word, places[bit + 1]]
        masks[bit >> 6, places[bit]] |= np.int64(1) << (bit & 63)


@kernel
def set_bits(
    spans: NDArray[np.int64], listed: NDArray[np.uint32], masks: Words, rows: Words
) -> None:
    for row in range(len(spans)):
        for word in range(len(masks)):
            bits, own = np.int64(0), masks[word]
            for cell in range(spans[row, 0], spans[row, 1]):
                bits |= own[listed[cell]]
            rows[row, word] = bits

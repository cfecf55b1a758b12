"""Turn each row's list of bins into `Bitsets`."""

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import LOOSE, Bins, Words
from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import local, piece
from encina.kernels.jit.vectors import add_at
from encina.model.arrays import Records


@helper
def continues(run: int, previous: int) -> bool:
    """Whether a bit's rows include those of the one before."""
    return (run == previous) & (run & LOOSE == 0)


@kernel
def place_bits(bins: Bins, info: Records, masks: Words) -> None:
    """Give a bit to each bin but the common ones. `masks[bin]` gets those that a bin sets."""
    places, runs, bit = bins.bitsets.places, bins.bitsets.runs, 0
    for column in info:
        for place in range(column["first_bin"], column["end_bin"]):
            if not (column["has_common"] and place == column["common_bin"]):
                places[bit], runs[bit + 1] = place, bins.runs[place]
                bit += 1
    places[bit] = len(bins.levels)
    for bit in range(len(places) - 2, -1, -1):
        if continues(runs[bit + 2], runs[bit + 1]):
            for word in range(masks.shape[1]):
                masks[places[bit], word] = masks[places[bit + 1], word]
        masks[places[bit], bit >> 6] |= np.int64(1) << (bit & 63)


@kernel
def set_bits(
    spans: NDArray[np.int64], listed: NDArray[np.uint32], masks: Words, rows: Words, spare: Words
) -> None:
    """`masks` is [slot, word], with a multiple of four words."""
    four = local(spare, 4)
    for row in range(len(spans)):
        for first in range(0, masks.shape[1], 4):
            four[0] = four[1] = four[2] = four[3] = 0
            for cell in range(spans[row, 0], spans[row, 1]):
                own = piece(masks[listed[cell]], first, 4)
                add_at(four, 0, (own[0], own[1], own[2], own[3]))  # no two cells share a bit
            for i in range(4):
                if first + i < rows.shape[1]:
                    rows[row, first + i] = four[i]

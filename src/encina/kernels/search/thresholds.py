"""Choose the threshold to print, which is also the one that the tree uses."""

import math

import numpy as np

from encina.kernels.arrays import CLOCK, DECIMAL, MIDDLE, WHOLE
from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import integer, reinterpreted

_POWERS = np.array([math.pow(10.0, power) for power in range(309)])
_LOG10_2 = math.log10(2)
_LARGEST = 1.7976931348623157e308
# A day, an hour, a minute, a second and a millisecond.
_CLOCK_STEPS = (86_400e6, 3_600e6, 60e6, 1e6, 1e3)


@helper
def threshold_between(below: float, above: float, style: int) -> float:
    """The shortest number in the middle half of the gap, with `below < threshold <= above`."""
    if style == WHOLE and above - below == 1:
        return above + 0.0
    if below == -np.inf:
        return 0.0 if above == np.inf else above
    if above == np.inf and below < _LARGEST:
        above = min(below + max(2.0, abs(below)), _LARGEST)
    middle, slack = below / 2 + above / 2, above / 4 - below / 4
    if style == CLOCK:
        for step in _CLOCK_STEPS:
            rounded = float(np.floor(middle / step + 0.5)) * step
            if below < rounded <= above:
                return rounded
    elif style != MIDDLE and 0 < slack < np.inf:
        # From its binary exponent. Starting one power finer at times finds the same number.
        exponent = (integer(reinterpreted(slack, np.float64, np.int64)) >> 52) - 1023
        coarsest = int(np.floor(exponent * _LOG10_2)) + 2
        for power in range(min(coarsest, 308), max(coarsest - 4, -309), -1):
            # Powers of ten are exact in binary, and their reciprocals are not.
            scale = float(_POWERS[abs(power)])
            if power >= 0:
                rounded = float(np.floor(middle / scale + 0.5)) * scale
            elif style == DECIMAL:
                rounded = float(np.floor(middle * scale + 0.5)) / scale
            else:
                break
            if abs(rounded - middle) <= slack and below < rounded <= above:
                return rounded + 0.0
    if style != DECIMAL:
        middle = float(np.ceil(middle)) + 0.0
    return middle if below < middle <= above else above

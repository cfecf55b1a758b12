"""Time some work, warm, as a median."""

import statistics
import time
from typing import NamedTuple

# Work that takes longer than this is timed once: warming up is lost in it.
LONG = 4.0


class Result(NamedTuple):
    work: str
    ours: float
    peer: str
    theirs: float
    target: float
    at_most: bool = False  # the target caps ours / theirs, instead of asking for theirs / ours
    unit: str = "s"

    @property
    def ratio(self):
        return self.ours / self.theirs if self.at_most else self.theirs / self.ours

    @property
    def met(self):
        return self.ratio <= self.target if self.at_most else self.ratio >= self.target


def once(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def seconds(work, least=0.5):
    first = once(work)
    if first > LONG:
        return first
    times = [once(work) for _ in range(3)]
    while sum(times) < least:
        times.append(once(work))
    return statistics.median(times)


def in_turns(*works, least):
    """Each one's seconds. They take turns, so that a slow spell of the machine slows them all."""
    rounds = [[seconds(work, least / 3) for work in works] for _ in range(3)]
    return tuple(map(statistics.median, zip(*rounds, strict=True)))


def race(work, ours, peer, theirs, target, at_most=False):
    """`theirs` is the peer's work, or the seconds that it took."""
    ours()  # however long it takes to compile
    theirs = seconds(theirs) if callable(theirs) else theirs
    return Result(work, seconds(ours), peer, theirs, target, at_most)

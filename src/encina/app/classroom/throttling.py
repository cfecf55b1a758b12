"""How much, and how fast, anyone may ask."""

import threading
import time
from collections.abc import Callable, Hashable

MOST_BYTES = 64_000
MOST_CONNECTIONS = 600
_MOST_REMEMBERED = 10_000


class Allowance:
    """Each asker has `burst` turns, and gets `per_second` of them back."""

    def __init__(
        self, burst: int, per_second: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._burst, self._per_second, self._clock = burst, per_second, clock
        self._left: dict[Hashable, tuple[float, float]] = {}  # turns, and when they were counted
        self._lock = threading.Lock()

    def take(self, asker: Hashable = None) -> bool:
        return self._add(asker, -1)

    def give_back(self, asker: Hashable = None) -> None:
        self._add(asker, 1)

    def _add(self, asker: Hashable, turns: int) -> bool:
        with self._lock:
            now = self._clock()
            left, then = self._left.pop(asker, (self._burst, now))
            left = min(left + (now - then) * self._per_second, self._burst)
            allowed = left + turns >= 0
            self._left[asker] = (left + turns if allowed else left, now)
            if len(self._left) > _MOST_REMEMBERED:
                del self._left[next(iter(self._left))]
            return allowed

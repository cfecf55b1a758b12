"""Run the growth kernel on some threads, and give each of them room in one tree's arrays."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import GrowthParams, Scratch
from encina.kernels.search.histograms import NOBODY
from encina.kernels.trees import agenda
from encina.kernels.trees import growth as kernels
from encina.kernels.trees.agenda import MEMBERS, NODES, UNRATED, GrowthState
from encina.learn.sorted_index import SortedIndex
from encina.model.arrays import SPLIT, EncodedSplit, Records, TreeArrays
from encina.runtime.threads import ThreadPool

_MOST_SUMS_AT_FIRST = 1 << 21
_NO_SPLIT = np.zeros(1, SPLIT)
# A thread that has found no work this many times running rests between tries, for some seconds.
_PATIENCE, _REST = 10, 0.0005


class _Room(NamedTuple):
    """Some consecutive nodes, and members."""

    start: int
    end: int
    member_start: int
    member_end: int


class GrowingTree:
    """It grows from every leaf of a tree, or from one node and perhaps its `first` split.

    It has a thread for each scratch. With several, its arrays have gaps, which `cut` leaves out.
    """

    def __init__(
        self,
        index: SortedIndex,
        params: GrowthParams,
        scratches: list[Scratch],
        top: Records | TreeArrays,
        first: EncodedSplit | None = None,
    ) -> None:
        self.index, self.params, self.scratches = index, params, scratches
        threads, groups = len(scratches), len(scratches[0].table)
        self.signals = np.zeros(len(agenda.SIGNALS), np.int64)
        self.tallies = [np.zeros(len(agenda.TALLY), np.int64) for _thread in range(threads)]
        nodes, own = top.nodes if isinstance(top, TreeArrays) else top, self.tallies[0]
        rows, levels = int(nodes["rows"][0]), params.max_depth - int(nodes["depth"][0])
        # Pages that are never written cost nothing, so most trees get all the room they could need.
        leaves = min(rows, 1 << min(max(levels, 0), 30), params.max_leaves or rows)
        leaves = min(leaves, 3 * leaves // (2 * threads) + 64)
        room = min(2 * leaves, _MOST_SUMS_AT_FIRST // index.width // threads) + 2
        listed = min(leaves * groups, _MOST_SUMS_AT_FIRST) + groups if index.all_members else 0
        if isinstance(top, TreeArrays):
            members = len(top.members)
        else:
            members = int(first.record["member_count"]) if first else 0
        self.last = _Room(0, len(nodes), 0, members)
        self.finished = [self.last]
        self.current = [self._added(tally, room, listed) for tally in self.tallies]
        state = self._allocate()[0]
        if isinstance(top, TreeArrays):
            _copy(top, state, self.finished[0])
            unrated = np.flatnonzero(top.is_leaf)
            own[UNRATED] = own[agenda.LEAVES] = len(unrated)
            state.unrated[: len(unrated)] = unrated[nodes["rows"][unrated].argsort()]
        else:
            state.nodes[:1], state.splits[:1], state.unrated[0] = top, _NO_SPLIT, 0
            root = state.nodes[0]
            root["parent"] = root["branches"] = 0
            own[UNRATED] = own[agenda.LEAVES] = self.signals[agenda.UNDESCRIBED] = 1
            if first:
                state.members[:members] = first.members[first.record["first_member"] :][:members]
                state.splits[0] = first.record
                state.splits[0]["first_member"] = 0
        own[agenda.HOLDING] = self.signals[agenda.HOLDERS] = 1
        for scratch in scratches:
            scratch.keepers.fill(NOBODY)

    def _added(self, tally: NDArray[np.int64], room: int, listed: int) -> _Room:
        """Give a thread a new stretch, after all the others."""
        last = self.last
        self.last = new = _Room(
            last.end, last.end + room, last.member_end, last.member_end + listed
        )
        tally[NODES], tally[agenda.NODES_END] = new.start, new.end
        tally[MEMBERS], tally[agenda.MEMBERS_END] = new.member_start, new.member_end
        return new

    def _allocate(self) -> list[GrowthState]:
        size, self.states = self.last.end, []
        tree = TreeArrays.empty(size, self.last.member_end, self.index.width)
        for tally in self.tallies:
            lists = np.empty(size, np.int32), np.empty(size, np.int32)
            self.states.append(GrowthState(*tree, self.signals, *lists, tally))
        return self.states

    def _enlarge(self) -> None:
        """Give twice the room to each thread that is running short. Gaps are never copied."""
        groups, states = len(self.scratches[0].table), self.states
        written = [*self.finished, *map(self._used, range(len(states)))]
        for thread, own in enumerate(self.current):
            used = self._used(thread)
            short = own.end - used.end < used.end - own.start + groups
            spare, listed = own.member_end - used.member_end, own.member_end - own.member_start
            if short or (listed and spare < listed / 2 + groups):
                self.finished.append(used)
                if len(states) == 1:  # its tree is to have no gaps
                    self.last = used
                room = 2 * (own.end - own.start) + groups
                self.current[thread] = self._added(self.tallies[thread], room, 2 * listed)
        for old, new in zip(states, self._allocate(), strict=True):
            new.unrated[: old.tally[UNRATED]] = old.unrated[: old.tally[UNRATED]]
            new.waiting[: old.tally[agenda.WAITING]] = old.waiting[: old.tally[agenda.WAITING]]
        for stretch in written:
            _copy(states[0], self.states[0], stretch)

    def _used(self, thread: int) -> _Room:
        tally = self.tallies[thread]
        return self.current[thread]._replace(end=int(tally[NODES]), member_end=int(tally[MEMBERS]))

    def grown(self, pool: ThreadPool) -> TreeArrays:
        self._run(pool)
        while self.signals[agenda.HALTED]:
            self._enlarge()
            self.signals[agenda.HALTED] = 0
            self._run(pool)
        state = self.states[0]
        count, listed = (max(tally[at] for tally in self.tallies) for at in (NODES, MEMBERS))
        members = state.members[:listed]
        return TreeArrays.of(state.nodes[:count], state.splits[:count], members, state.sums[:count])

    def _run(self, pool: ThreadPool) -> None:
        """Until the tree is done, or a thread has filled its stretch."""
        index, params, signals = self.index, self.params, self.signals
        over = threading.Event() if len(self.states) > 1 else None

        def work(share: range) -> None:
            data, idle = (index.criterion.equipped(), index.columns, index.order, params), 0
            own = (self.scratches[share.start], self.states[share.start], params.limits)
            try:
                while (status := kernels.grow(*data, *own)) in (kernels.PAUSED, kernels.IDLE):
                    pool.check()
                    idle = idle + 1 if status == kernels.IDLE else 0
                    if over and idle > _PATIENCE:
                        over.wait(_REST)
            finally:
                # If nodes are left, this thread is full or has failed: none should wait for it.
                signals[agenda.HALTED] = signals[agenda.HOLDERS] > 0
                if over:
                    over.set()

        pool.share(work, len(self.states))


def _copy(source: TreeArrays | GrowthState, state: GrowthState, stretch: _Room) -> None:
    members = slice(stretch.member_start, stretch.member_end)
    state.members[members] = source.members[members]
    for name in ("nodes", "splits", "sums"):
        old, new = (getattr(each, name)[stretch.start : stretch.end] for each in (source, state))
        new.view(np.uint8)[...] = old.view(np.uint8)  # NumPy copies records field by field

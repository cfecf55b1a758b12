"""Run the growth kernel on some threads, and give each of them room in one tree's arrays."""

import threading

import numpy as np

from encina.kernels import agenda
from encina.kernels import growth as kernels
from encina.kernels.agenda import MEMBERS, NODES, UNRATED, GrowthState
from encina.kernels.arrays import GrowthParams, Scratch
from encina.kernels.histograms import NOBODY
from encina.learn.sorted_index import SortedIndex
from encina.model.arrays import SPLIT, EncodedSplit, Records, TreeArrays
from encina.runtime.threads import ThreadPool

_MOST_SUMS_AT_FIRST = 1 << 21
_NO_SPLIT = np.zeros(1, SPLIT)
# A thread that has found no work this many times running rests between tries, for some seconds.
_PATIENCE, _REST = 10, 0.0005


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
        self.signals = np.zeros(len(agenda.SIGNALS), np.int64)
        self.signals[agenda.HOLDERS] = 1
        self.tallies = [np.zeros(len(agenda.TALLY), np.int64) for _scratch in scratches]
        nodes, own = top.nodes if isinstance(top, TreeArrays) else top, self.tallies[0]
        rows, levels = int(nodes["rows"][0]), params.max_depth - int(nodes["depth"][0])
        # Pages that are never written cost nothing, so most trees get all the room they could need.
        leaves = min(rows, 1 << min(max(levels, 0), 30), params.max_leaves or rows)
        leaves = min(leaves, 3 * leaves // (2 * len(scratches)) + 64)
        groups = len(scratches[0].table)
        self.room = min(2 * leaves, _MOST_SUMS_AT_FIRST // index.width // len(scratches)) + 2
        self.listed = min(leaves * groups, _MOST_SUMS_AT_FIRST) + groups if index.all_members else 0
        if isinstance(top, TreeArrays):
            self._allot(len(nodes), len(top.members))
            _copy(top, self.states[0])
            unrated = np.flatnonzero(top.is_leaf)
            own[UNRATED] = own[agenda.LEAVES] = len(unrated)
            self.states[0].unrated[: len(unrated)] = unrated[nodes["rows"][unrated].argsort()]
        else:
            count = int(first.record["member_count"]) if first else 0
            state = self._allot(1, count)
            state.nodes[:1], state.splits[:1], state.unrated[0] = top, _NO_SPLIT, 0
            root = state.nodes[0]
            root["parent"] = root["branches"] = 0
            own[UNRATED] = own[agenda.LEAVES] = self.signals[agenda.UNDESCRIBED] = 1
            if first:
                state.members[:count] = first.members[first.record["first_member"] :][:count]
                state.splits[0] = first.record
                state.splits[0]["first_member"] = 0
        own[agenda.HOLDING] = 1
        for scratch in scratches:
            scratch.keepers.fill(NOBODY)

    def _allot(self, nodes: int, members: int) -> GrowthState:
        """Make arrays with a stretch for each thread, after this many nodes and members."""
        threads, self.states = len(self.tallies), []
        size = nodes + threads * self.room
        tree = TreeArrays.empty(size, members + threads * self.listed, self.index.width)
        for tally in self.tallies:
            tally[:UNRATED] = nodes, nodes + self.room, members, members + self.listed
            nodes, members = nodes + self.room, members + self.listed
            lists = np.empty(size, np.int32), np.empty(size, np.int32)
            self.states.append(GrowthState(*tree, self.signals, *lists, tally))
        return self.states[0]

    def _so_far(self) -> TreeArrays:
        last, tally = self.states[-1], self.tallies[-1]
        count = tally[NODES]
        members = last.members[: tally[MEMBERS]]
        return TreeArrays.of(last.nodes[:count], last.splits[:count], members, last.sums[:count])

    def grown(self, pool: ThreadPool) -> TreeArrays:
        while True:
            self._run(pool)
            if not self.signals[agenda.HALTED]:
                return self._so_far()
            tree, states, groups = self._so_far(), self.states, len(self.scratches[0].table)
            self.room, self.listed = 2 * self.room + groups, 2 * self.listed
            _copy(tree, self._allot(len(tree.nodes), len(tree.members)))
            for old, new in zip(states, self.states, strict=True):
                new.unrated[: old.tally[UNRATED]] = old.unrated[: old.tally[UNRATED]]
                new.waiting[: old.tally[agenda.WAITING]] = old.waiting[: old.tally[agenda.WAITING]]
            self.signals[agenda.HALTED] = 0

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
                # After an error too, so that no thread waits for this one's nodes.
                signals[agenda.HALTED] = signals[agenda.HOLDERS]
                if over:
                    over.set()

        pool.share(work, len(self.states))


def _copy(tree: TreeArrays, state: GrowthState) -> None:
    for name, old in tree._asdict().items():
        # As bytes: NumPy copies records field by field.
        getattr(state, name)[: len(old)].view(np.uint8)[...] = old.view(np.uint8)

"""The splits that lost at each node near the root, for the report."""

from dataclasses import replace
from functools import partial

import numpy as np

from encina.learn import sweeps
from encina.learn.backend import Backend
from encina.learn.criteria import Criterion
from encina.learn.significance import in_order, with_ties
from encina.model.arrays import TreeArrays
from encina.model.diagnostics import Diagnostics
from encina.model.statistics import ScoredSplit

MOST_NODES = 63
# The report charts the first split's competitors.
_MOST_COMPETITORS, _MOST_AT_ROOT = 4, 12
# The counts kept in all, which is what limits a saved tree's size when classes are many.
_MOST_COUNTS = 40_000


def with_competitors(diagnostics: Diagnostics, tree: TreeArrays, data: Backend) -> Diagnostics:
    competitors: dict[int, tuple[ScoredSplit, ...]] = {}
    dataset, criterion, room = data.dataset, data.dataset.criterion, _MOST_COUNTS
    for at, node in data.nodes(tree, MOST_NODES):
        best = node.best_splits(
            dataset.params(penalized=False)._replace(min_leaf=dataset.fewest_shown)
        )
        best.sort(key=lambda one: -one.record["merit"])
        if at == 0:
            diagnostics = replace(diagnostics, sweeps=sweeps.top_sweeps(node, best))
        own = [tree.split(at)] if tree.nodes["branches"][at] else []
        others = best[: _MOST_COMPETITORS if at else _MOST_AT_ROOT]
        distinct = {dataset.encoding.decode(one): one for one in (*own, *others)}
        scored = node.pool.map(partial(node.score, columns=len(best)), distinct.values())
        room -= criterion.kernel_width * sum(len(one.groups) for one in scored)
        if room < 0:
            break
        competitors[at] = with_ties([_shared(scored[i], criterion) for i in in_order(scored)])
    return replace(diagnostics, competitors=competitors)


def _shared(scored: ScoredSplit, criterion: Criterion) -> ScoredSplit:
    means = criterion.shared(np.array([one.mean for one in scored.groups]) / criterion.scale)
    pairs = zip(scored.groups, (means * criterion.scale).tolist(), strict=True)
    return replace(scored, groups=tuple(replace(one, mean=mean) for one, mean in pairs))

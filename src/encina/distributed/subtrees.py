"""Finish a deep tree: gather each small node's binned rows on one worker, and grow it there.

Sums take the same room however few rows a node has, so far down they would outweigh the rows.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from operator import getitem

import numpy as np

from encina.distributed.blocks import Block, Recoding, Spread, all_routed
from encina.distributed.pieces import runs
from encina.kernels.arrays import CATEGORIES, MIDDLE, GrowthParams
from encina.kernels.layout.binned import decode
from encina.learn import growth
from encina.learn.encoding import numeric_info
from encina.learn.sorted_index import presort
from encina.model.arrays import Ints, Records, TreeArrays
from encina.runtime.language import _
from encina.runtime.threads import ThreadPool

# The cells that one task gathers.
BUNDLE_CELLS = 4_000_000
# Rows move in waves, so that workers never hold much more than their own.
_WAVES, _FEWEST_BUNDLES_A_WAVE = 8, 16

Parcel = tuple[Block, Ints]


def most_rows(recoding: Recoding) -> int:
    return BUNDLE_CELLS // len(recoding.features)


def grow(
    spread: Spread,
    tree: TreeArrays,
    leaves: Sequence[int],
    parts: Collection[int],
    params: GrowthParams,
) -> list[TreeArrays]:
    """The subtree of each of these leaves."""
    recoding, cluster = spread.recoding, spread.cluster
    rows = tree.nodes["rows"][list(leaves)].tolist()
    most = min(most_rows(recoding), sum(rows) // _FEWEST_BUNDLES_A_WAVE * 2)
    bundles = [leaves[run] for run in runs(rows, most)]
    at_once = max(len(bundles) // _WAVES + 1, _FEWEST_BUNDLES_A_WAVE)
    kernel = recoding.criterion.summed_kernel
    own_params = {leaf: growth.params_at(params, kernel, tree, leaf) for leaf in leaves}
    work = partial(_grow_bundle, recoding, own_params, tree.nodes)
    subtrees: list[TreeArrays] = []
    for start in range(0, len(bundles), at_once):
        wave = bundles[start : start + at_once]
        packed = cluster.start(
            partial(_pack, recoding, tree, wave, parts), [[b] for b in spread.blocks]
        )
        parcels = cluster.start(getitem, [(one, i) for i in range(len(wave)) for one in packed])
        count = len(packed)
        calls = [(tuple(own), *parcels[i * count :][:count]) for i, own in enumerate(wave)]
        growing = cluster.start(work, calls)
        del packed, parcels, calls
        for grown in cluster.results(growing, _("Growing the smallest branches")):
            subtrees += grown
    return subtrees


def _pack(
    recoding: Recoding,
    tree: TreeArrays,
    wave: Sequence[Sequence[int]],
    parts: Collection[int],
    block: Block,
) -> list[Parcel]:
    """For each bundle, this block's rows that reach its leaves, and which they reach."""
    bundle_of = np.full(len(tree.nodes), len(wave), np.uint16)
    for position, bundle in enumerate(wave):
        bundle_of[list(bundle)] = position
    rows, leaves = all_routed(recoding, tree, parts, block)
    bundles = bundle_of[leaves]
    chosen = np.flatnonzero(bundles < len(wave))
    chosen = chosen[bundles[chosen].argsort(stable=True)]
    ends = bundles[chosen].searchsorted(np.arange(1, len(wave)))
    return [(block.take(rows[own]), leaves[own]) for own in np.split(chosen, ends)]


def _grow_bundle(
    recoding: Recoding,
    params: Mapping[int, GrowthParams],
    nodes: Records,
    bundle: Sequence[int],
    *parcels: Parcel,
) -> list[TreeArrays]:
    block = Block.joining([rows for rows, _leaves in parcels])
    leaves = np.concatenate([leaves for _rows, leaves in parcels])
    return [
        _grow_one(recoding, params[leaf], nodes[[leaf]], block.take(np.flatnonzero(leaves == leaf)))
        for leaf in bundle
    ]


def _grow_one(recoding: Recoding, params: GrowthParams, root: Records, block: Block) -> TreeArrays:
    numbers, info = np.empty(block.codes.shape), numeric_info(len(recoding.features))
    decode(block.codes, 0, np.arange(len(info)), recoding.sizes, numbers)
    listed = np.array([not feature.scale.ordered for feature in recoding.features])
    info["style"][[bins is None for bins in recoding.bins]] = MIDDLE
    info["pooled"] = [feature.pooled for feature in recoding.features]
    info["way"][listed], info["size"][listed] = CATEGORIES, recoding.sizes[listed]
    index = presort(numbers.T, info, recoding.criterion.kernel(block.targets), ThreadPool())
    # Its arrays have spare room, which pickling leaves behind.
    return growth.grow_from(index, root, params, ThreadPool())

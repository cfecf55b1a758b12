"""Finish a deep tree: gather each small node's binned rows on one worker, and grow it there.

Sums take the same room however few rows a node has, so far down they would outweigh the rows.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from operator import getitem

import numpy as np

from encina.distributed.blocks import Block, Plan, all_routed
from encina.distributed.pieces import runs
from encina.distributed.posing import Spread
from encina.kernels.arrays import CATEGORIES, Rules
from encina.kernels.binned import decode
from encina.learn import growth
from encina.learn.dataset import outcome_of
from encina.learn.features import numeric_info
from encina.learn.growth import Grown
from encina.learn.sorted_index import encode
from encina.model.arrays import Ints, Records
from encina.runtime.language import _
from encina.runtime.threads import ThreadPool

# The cells that one task gathers.
BUNDLE_CELLS = 4_000_000
# Rows move in waves, so that workers never hold much more than their own.
_WAVES, _FEWEST_BUNDLES_A_WAVE = 8, 16

Parcel = tuple[Block, Ints]


def most_rows(plan: Plan) -> int:
    return BUNDLE_CELLS // len(plan.features)


def grow(
    spread: Spread, tree: Grown, leaves: Sequence[int], hands: Collection[int], rules: Rules
) -> list[Grown]:
    """The subtree of each of these leaves."""
    plan, cluster = spread.plan, spread.cluster
    rows = tree.nodes["rows"][list(leaves)].tolist()
    most = min(most_rows(plan), sum(rows) // _FEWEST_BUNDLES_A_WAVE * 2)
    bundles = [leaves[run] for run in runs(rows, most)]
    at_once = max(len(bundles) // _WAVES + 1, _FEWEST_BUNDLES_A_WAVE)
    work = partial(_grow_bundle, plan, spread.problem.options.criterion, rules, tree.nodes)
    parts: list[Grown] = []
    for start in range(0, len(bundles), at_once):
        wave = bundles[start : start + at_once]
        packed = cluster.start(
            partial(_pack, plan, tree, wave, hands), [[b] for b in spread.blocks]
        )
        parcels = cluster.start(getitem, [(one, i) for i in range(len(wave)) for one in packed])
        count = len(packed)
        calls = [(tuple(own), *parcels[i * count :][:count]) for i, own in enumerate(wave)]
        growing = cluster.start(work, calls)
        del packed, parcels, calls
        for grown in cluster.results(growing, _("Growing the smallest branches")):
            parts += grown
    return parts


def _pack(
    plan: Plan, tree: Grown, wave: Sequence[Sequence[int]], hands: Collection[int], block: Block
) -> list[Parcel]:
    """For each bundle, this block's rows that reach its leaves, and which they reach."""
    bundle_of = np.full(len(tree.nodes), len(wave), np.uint16)
    for position, bundle in enumerate(wave):
        bundle_of[list(bundle)] = position
    rows, leaves = all_routed(plan, tree, hands, block)
    bundles = bundle_of[leaves]
    chosen = np.flatnonzero(bundles < len(wave))
    chosen = chosen[bundles[chosen].argsort(stable=True)]
    ends = bundles[chosen].searchsorted(np.arange(1, len(wave)))
    return [(block.take(rows[own]), leaves[own]) for own in np.split(chosen, ends)]


def _grow_bundle(
    plan: Plan,
    criterion: str,
    rules: Rules,
    nodes: Records,
    bundle: Sequence[int],
    *parcels: Parcel,
) -> list[Grown]:
    block = Block.joining([rows for rows, _leaves in parcels])
    leaves = np.concatenate([leaves for _rows, leaves in parcels])
    return [
        _grow_one(plan, criterion, rules, nodes[[leaf]], block.take(np.flatnonzero(leaves == leaf)))
        for leaf in bundle
    ]


def _grow_one(plan: Plan, criterion: str, rules: Rules, root: Records, block: Block) -> Grown:
    numbers, info = np.empty(block.codes.shape), numeric_info(len(plan.features))
    decode(block.codes, 0, np.arange(len(info)), plan.sizes, numbers)
    listed = np.array([bins is None for bins in plan.bins])
    info["way"][listed], info["size"][listed] = CATEGORIES, plan.sizes[listed]
    truth = block.truth(plan)
    if truth.classes:
        truth = replace(truth, values=truth.values.astype(np.int32))
    sample = encode(numbers.T, info, outcome_of(truth, criterion), ThreadPool())
    grown = growth.grow_from(sample, root, rules, ThreadPool())
    # Its arrays have spare room, which need not travel.
    return Grown(grown.nodes.copy(), grown.sums.copy(), grown.members.copy())

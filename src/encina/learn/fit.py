"""From a backend's rows to a model."""

from dataclasses import replace

import numpy as np

from encina.learn.backend import Backend
from encina.learn.competitors import with_competitors
from encina.learn.criteria import Criterion
from encina.learn.evaluation import cross_validate
from encina.learn.leakage import leaking_column
from encina.learn.pins import Pins
from encina.learn.risk import learn_terms
from encina.learn.sizing import pruning_path
from encina.learn.training import Training, train
from encina.model.arrays import STATS, TreeArrays, copied
from encina.model.diagnostics import Diagnostics, Method
from encina.model.discretion import discreet
from encina.model.model import Model

_TOP_NODES = 4_000


def fit(data: Backend, pins: Pins) -> Model:
    """Score the recipe on held-out rows, if the options ask for that; then run it on them all."""
    options = data.dataset.options
    if not options.assess:
        training = train(data, pins, last=True)
        model = finish(data, training, diagnostics_of(data))
        return with_terms(model, data, training) if options.prune else model
    diagnostics, curves = cross_validate(data, pins, diagnostics_of(data))
    training = train(data, pins, curves)
    model = finish(data, training, with_competitors(diagnostics, training.tree, data))
    model = with_terms(model, data, training)
    return replace(model, diagnostics=replace(model.diagnostics, leakage=leaking_column(model)))


def with_terms(model: Model, data: Backend, training: Training) -> Model:
    """Add the score that orders the rows of a leaf."""
    return replace(model, terms=learn_terms(data, training.tree))


def diagnostics_of(data: Backend) -> Diagnostics:
    dataset = data.dataset
    return Diagnostics(
        dataset.set_aside,
        dataset.blank_targets,
        binned=dataset.binned,
        simulated=dataset.simulated,
        copies=dataset.copies,
        computed_from=dataset.computed_from,
    )


def finish(data: Backend, training: Training, diagnostics: Diagnostics) -> Model:
    """A trained tree as a model, in the table's own units."""
    dataset, tree = data.dataset, training.tree
    criterion, encoding = dataset.criterion, dataset.encoding
    counts = tree.sums[:, STATS:]
    if criterion.classes and criterion.weighted:
        counts = data.node_sums(tree)[:, STATS + criterion.classes :]
    used = _columns_asked(tree, len(encoding.features))
    tree, features = encoding.in_values(_as_kept(tree, criterion), data.described_features(used))
    tree, below = encoding.in_categories(tree)
    splits = tree.splits
    method = Method(
        criterion.name,
        training.size.method,
        forced_first=bool(splits["pinned"][0]),
        searched=training.searched,
        capped=training.capped,
        weighted=criterion.weighted,
        stops=dataset.options.prune,
        weight_scale=criterion.weight_scale,
        monotonic=dict(dataset.options.monotonic or {}),
    )
    if path := pruning_path(training.grown, training.curves, dataset, training.tree):
        diagnostics = replace(diagnostics, pruning_path=path)
    if training.looked_ahead:
        diagnostics = replace(diagnostics, looked_ahead=training.looked_ahead)
    rows = counts[:, : criterion.classes].astype(np.int64)
    estimates = criterion.estimates(tree, training.size.shrinkage)
    if method.monotonic:
        own, estimates = estimates, dataset.monotonic(training.tree, estimates)
        moved = np.flatnonzero(own[:, -1] != estimates[:, -1])
        diagnostics = replace(diagnostics, evened=tuple(moved.tolist()))
    others = {
        node: tuple(features[splits["column"][node]].categories[code] for code in codes)
        for node, codes in (data.others(training.tree) | below if method.stops else {}).items()
    }
    return discreet(
        Model(features, criterion.target, tree, rows, estimates, method, diagnostics, others)
    )


def _columns_asked(tree: TreeArrays, columns: int) -> list[int]:
    """A large tree's top has usually asked them all."""
    for splits in (tree.splits[:_TOP_NODES], tree.splits):
        asked = np.bincount(splits["column"], splits["branches"]).nonzero()[0]
        if len(asked) == columns or len(tree.splits) <= _TOP_NODES:
            break
    return [*asked.tolist()]


def _as_kept(tree: TreeArrays, criterion: Criterion) -> TreeArrays:
    """In the table's own units, and with medians that can be shared."""
    if (scale := criterion.scale) == 1 and not criterion.median:
        return tree
    nodes, splits = copied(tree.nodes), copied(tree.splits)
    nodes["mean"] = criterion.shared(nodes["mean"]) * scale
    nodes["spread"] *= scale
    with np.errstate(over="ignore"):
        for costs in (nodes["cost"], splits["gain"]):
            costs[:] = np.minimum(costs * scale * criterion.cost_scale, np.finfo(float).max)
    return TreeArrays.of(nodes, splits, tree.members, tree.sums)

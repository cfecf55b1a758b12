"""From a table to a model."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import STATS
from encina.learn.competitors import sorted_places, with_rivals
from encina.learn.dataset import pose
from encina.learn.evaluation import assess, leakage
from encina.learn.expressions import read_typed
from encina.learn.node_data import SortedPlace
from encina.learn.pins import check_first, read_request
from encina.learn.pruning import Sized
from encina.learn.training import Trainer
from encina.model.arrays import Floats, Records
from encina.model.diagnostics import Diagnostics, Method
from encina.model.model import Model
from encina.model.schema import Feature
from encina.model.splits import Form
from encina.options import Options
from encina.runtime.threads import ThreadPool
from encina.table import Table


def pool_for(cells: int, options: Options) -> ThreadPool:
    """Choosing a size, and judging it, each grow several more trees."""
    trees = (5 if options.prune else 1) * (2 if options.assess else 1)
    return ThreadPool.for_work(cells * trees, options.n_jobs)


def fit(table: Table, options: Options) -> Model:
    typed = None if options.first is None else read_typed(options.first, table)
    with pool_for(table.rows * len(table.names), options) as pool:
        problem = pose(table, options, pool, [typed.column] if typed else [])
        trainer = Trainer(problem, typed and read_request(typed, table, problem))
        if trainer.first:
            check_first(trainer.first, SortedPlace(problem, pool, problem.sample))
        simulated = table.example is not None and table.example.simulated
        return learn(trainer, pool, simulated=simulated)


def learn(trainer: Trainer, pool: ThreadPool, *, simulated: bool = False) -> Model:
    problem = trainer.problem
    diagnostics = Diagnostics(
        problem.candidates.set_aside, problem.blank_targets, simulated=simulated
    )
    if not problem.options.assess:
        return _model(trainer, trainer.train(problem.sample, pool), diagnostics)
    diagnostics = assess(trainer, diagnostics, pool)
    sized = trainer.train(problem.sample.stretch(), pool)
    diagnostics = with_rivals(diagnostics, sized.tree, sorted_places(problem, sized.tree, pool))
    return with_giveaway(_model(trainer, sized, diagnostics))


def with_giveaway(model: Model) -> Model:
    culprit = leakage([f.name for f in model.features], model.importances, model.diagnostics.unseen)
    return replace(model, diagnostics=replace(model.diagnostics, leakage=culprit))


def _model(trainer: Trainer, sized: Sized, diagnostics: Diagnostics) -> Model:
    problem, tree = trainer.problem, sized.tree
    counts = tree.sums[:, STATS:]
    if problem.truth.classes and problem.truth.weights is not None:
        counts = trainer.held_totals(tree, np.arange(problem.sample.rows, dtype=np.uint32))
    features, sizing = _features(trainer, tree.nodes), trainer.sizing_method(problem.sample.rows)
    return model_of(trainer, sized, features, counts, sizing, diagnostics)


def model_of(
    trainer: Trainer,
    sized: Sized,
    features: tuple[Feature, ...],
    counts: Floats,
    sizing: str,
    diagnostics: Diagnostics,
) -> Model:
    """Turn a tree into the target's own units. This alters its nodes."""
    problem, tree, nodes = trainer.problem, sized.tree, sized.tree.nodes
    truth, options = problem.truth, problem.options
    if trainer.first:
        nodes["gain"][0] = max(nodes["cost"][0] - nodes["cost"][nodes["depth"] == 1].sum(), 0)
    to_own_units(nodes, truth.scale)
    # These are single rows' values, and a model may be pickled and shared.
    nodes["below"] = nodes["above"] = 0
    method = Method(
        problem.criterion,
        sizing,
        forced_first=trainer.first is not None,
        searched=bool(options.search),
        weighted=truth.weights is not None,
        weight_scale=truth.weight_scale,
    )
    return Model(
        features,
        problem.target,
        nodes,
        tree.members,
        counts[:, : truth.classes].astype(np.int64),
        sized.estimates(truth.classes),
        tree.sums,
        method,
        replace(diagnostics, looked_ahead=sized.looked_ahead)
        if sized.looked_ahead
        else diagnostics,
    )


def to_own_units(nodes: Records, scale: float) -> None:
    if scale != 1:
        nodes["mean"] *= scale
        with np.errstate(over="ignore"):
            for field in ("cost", "gain"):
                nodes[field] = np.minimum(nodes[field] * scale * scale, np.finfo(float).max)


def _features(trainer: Trainer, nodes: Records) -> tuple[Feature, ...]:
    """Add what encoding found out about each column, and give wide integers their thresholds."""
    problem, candidates = trainer.problem, trainer.problem.candidates
    found = candidates.info[["low", "high", "blanks"]].tolist()
    # An even spread of a few hundred rows places the quartile well enough.
    some = np.sort(candidates.matrix[:: len(candidates.matrix) // 200 + 1], axis=0)
    filled = len(some) - np.isnan(some).sum(axis=0)
    uppers = some[filled * 3 // 4, np.arange(len(found))].tolist()
    features = [
        feature.replace(low=low, high=high, blanks=blanks, upper=upper if upper <= high else None)
        if -np.inf < low <= high < np.inf and not feature.categories
        else feature.replace(blanks=blanks)
        for feature, (low, high, blanks), upper in zip(
            candidates.features, found, uppers, strict=True
        )
    ]
    for position, values in candidates.wide.items():
        asking = thresholds_on(nodes, position)
        typed = trainer.first and trainer.first.threshold
        thresholds = [
            math.ceil(typed)
            if index == 0 and typed is not None
            else problem.wide_threshold(nodes[index])
            for index in asking
        ]
        cuts = as_cuts(nodes, asking, thresholds)
        features[position] = features[position].replace(
            cuts=cuts, low=float(values[0]), high=float(values[-1]), upper=None
        )
    return tuple(features)


def thresholds_on(nodes: Records, position: int) -> NDArray[np.intp]:
    return np.flatnonzero((nodes["column"] == position) & (nodes["form"] == Form.AT_LEAST))


def as_cuts(nodes: Records, asking: NDArray[np.intp], thresholds: list[Any]) -> tuple[int, ...]:
    """List wide integer thresholds as `Feature.cuts`, and point these nodes at theirs."""
    cuts = sorted(set(thresholds))
    nodes["threshold"][asking] = np.searchsorted(cuts, thresholds) + 1
    return tuple(cuts)

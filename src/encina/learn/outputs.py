"""One tree that answers several targets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.learn.criteria import MultiOutput
from encina.learn.features import FeatureMatrix
from encina.learn.fit import diagnostics_of, finish
from encina.learn.memory import assemble
from encina.learn.ties import UNTIED, Ties
from encina.learn.training import train
from encina.learn.weights import class_weights
from encina.model.arrays import Floats, TreeArrays
from encina.model.model import Model
from encina.model.schema import Target
from encina.options import Options
from encina.runtime.language import _
from encina.runtime.threads import ThreadPool


def fit_outputs(
    features: FeatureMatrix,
    targets: Sequence[Target],
    answers: NDArray[Any],
    weights: Floats | None,
    options: Options,
    pool: ThreadPool,
    ties: Ties = UNTIED,
) -> tuple[Model, ...]:
    """A model for each column of `answers`. They have the same splits, with the mean gain."""
    if options.monotonic:
        raise EncinaError(_("Monotonicity constraints are not supported with multiple outputs."))
    if options.class_weight is not None:
        weights = _with_class_weights(weights, targets, answers, options)
        options = replace(options, class_weight=None)
    data = assemble(features, tuple(targets), answers, weights, options, pool, ties)
    training, criterion, models = train(data, {}, last=True), data.dataset.criterion, []
    assert isinstance(criterion, MultiOutput)
    for (part, own), (_part, tree) in zip(
        criterion.outputs(data.targets), criterion.trees(training.tree), strict=True
    ):
        if training.searched:  # some subtrees were grown by another criterion
            tree.nodes["cost"] = part.costs(tree)
        one = replace(data, dataset=replace(data.dataset, criterion=part), targets=own)
        tree = TreeArrays.of(tree.nodes, tree.splits, tree.members, tree.sums.copy())
        models.append(finish(one, training._replace(tree=tree), diagnostics_of(data)))
    return tuple(models)


def _with_class_weights(
    weights: Floats | None, targets: Sequence[Target], answers: NDArray[Any], options: Options
) -> Floats:
    """A row's weights for each output's class are multiplied together."""
    given: Any = options.class_weight
    settings = [given] * len(targets) if isinstance(given, str) else given
    if not isinstance(settings, list | tuple) or len(settings) != len(targets):
        message = _(
            'With several outputs, give "balanced" or a list: '
            "the number of elements in {option} should match number of outputs."
        )
        raise EncinaError(message, option=Option("class_weight"))
    product = np.ones(len(answers)) if weights is None else weights.copy()
    counted = product > 0
    for setting, target, line in zip(settings, targets, answers.T, strict=True):
        rows = np.bincount(line[counted], minlength=len(target.classes)).astype(np.float64)
        product *= class_weights(replace(options, class_weight=setting), target, rows)[line]
    return product

"""Information gain as a score for choosing columns."""

from typing import Any

import numpy as np

from encina.estimators.inputs import read_classes, read_inputs
from encina.learn import growth
from encina.learn.dataset import assemble
from encina.model.arrays import Floats
from encina.options import Options
from encina.runtime.threads import ThreadPool


def information_gain(X: Any, y: Any) -> Floats:
    """The gain, in bits, of each column's best yes/no question. It suits `SelectKBest`.

    Text that differs on nearly every row scores zero.
    """
    inputs = read_inputs(X)
    target, positions, _classes = read_classes(y, inputs.rows)
    with ThreadPool.for_work(inputs.rows * len(inputs.names), None) as pool:
        problem = assemble(inputs.candidates(pool), target, positions, None, Options(), pool)
        root, rules = growth.root_of(problem.sample), problem.rules(wary=False)
        trials = growth.rate(problem.sample, root, rules, pool, every=True).trials
    names = [feature.name for feature in problem.candidates.features]
    gains = dict(zip(names, trials["gain"] / inputs.rows, strict=True))
    return np.array([gains.get(name, 0.0) for name in inputs.names])

"""Information gain as a score for choosing columns."""

from typing import Any

import numpy as np

from encina.estimators.inputs import read_classes, read_inputs
from encina.learn.memory import assemble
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
        options = Options(prune=False, assess=False)
        matrix, _ties = inputs.features(target, positions, options, pool)
        data = assemble(matrix, target, positions, None, options, pool)
        best = data.root().best_splits(data.dataset.params(penalized=False))
    features = data.dataset.encoding.features
    gains = {features[one["column"]].name: one["gain"] / inputs.rows for one, _members in best}
    return np.array([gains.get(name, 0.0) for name in inputs.names])

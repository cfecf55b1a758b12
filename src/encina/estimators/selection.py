"""Information gain as a score for choosing columns."""

from typing import Any

import numpy as np

from encina.estimators.inputs import read_classes, read_inputs
from encina.learn import growth
from encina.learn.problem import assemble
from encina.nodes import Floats
from encina.options import Options
from encina.threads import Crew


def information_gain(X: Any, y: Any) -> Floats:
    """The gain, in bits, of each column's best yes/no question. It suits `SelectKBest`.

    Text that differs on nearly every row scores zero.
    """
    inputs = read_inputs(X)
    target, positions, _classes = read_classes(y, inputs.rows)
    with Crew.for_work(inputs.rows * len(inputs.names), None) as crew:
        problem = assemble(inputs.candidates(crew), target, positions, None, Options(), crew)
        root, rules = growth.root_of(problem.sample), problem.rules(wary=False)
        trials = growth.rate(problem.sample, root, rules, crew, every=True).trials
    names = [feature.name for feature in problem.candidates.features]
    gains = dict(zip(names, trials["gain"] / inputs.rows, strict=True))
    return np.array([gains.get(name, 0.0) for name in inputs.names])

"""Partial dependence by walking the tree (Friedman, 2001)."""

import numpy as np

from encina.kernels.routing import find_branches
from encina.model.arrays import Floats
from encina.model.model import Model
from encina.model.stops import STOP
from encina.predict.routing import value_reader
from encina.table import Table


def dependence(model: Model, grid: Table) -> Floats:
    """[row, estimate], knowing only the grid's columns. Other splits divide as training did."""
    known = {
        at: value_reader(feature, grid.column_like(feature))(slice(None)).astype(np.float64)
        for at in model.used
        if (feature := model.features[at]).name in grid.names
    }
    tree, weights = model.checked if model.method.stops else model.tree, model.nodes["weight"]
    total, branches = np.zeros((grid.rows, model.estimates.shape[1])), np.empty(grid.rows, np.int32)
    waiting = [(0, np.ones(grid.rows))]  # a node, and the share of each row that gets there
    while waiting:
        node, shares = waiting.pop()
        children, column = model.children(node), int(model.splits["column"][node])
        if not children:
            total += np.outer(shares, model.estimates[node])
        elif column in known:
            find_branches(tree.splits, node, tree.members, known[column], branches)
            total += np.outer(shares * (branches == STOP), model.estimates[node])
            waiting += [(child, shares * (branches == at)) for at, child in enumerate(children)]
        else:
            waiting += [(child, shares * weights[child] / weights[node]) for child in children]
    return total

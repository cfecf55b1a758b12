"""Path-dependent Shapley values of a tree, exactly, in time linear in its edges.

A leaf gives feature `i` its value times `(o_i - z_i)` times the integral, over t from 0 to 1, of
the product of `z_j (1 - t) + o_j t` for the other features `j` on its path. There `z` is the share
of training that the path's splits on a feature let through, and `o` is 1 if they let this row
through. The integrand is a polynomial, so Gauss-Legendre quadrature is exact.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.compiling import kernel
from encina.kernels.routing import branch_of
from encina.model.arrays import Floats, Ints, Records
from encina.model.stops import STOP


class Edges(NamedTuple):
    """Each edge comes after its parent. Edge 0 leads to the root, and lets every row through."""

    parents: Ints
    branches: Ints
    previous: Ints  # the nearest edge above that is about the same feature, or 0
    # [edge, state, point]. The state counts which of `previous` and the edge let the row through.
    ratios: Floats  # what the edge multiplies the path's product by
    credits: Floats  # the feature's share of the products below it, less what `previous` took
    values: Floats  # [output, edge]; zero unless the edge ends at a leaf


@kernel
def link_features(
    parents: Ints, columns: Ints, shares: Floats, previous: Ints, distinct: Ints
) -> None:
    """Fill `previous`, multiply `shares` along it, and count the features on each edge's path."""
    for edge in range(1, len(parents)):
        above = parents[edge]
        while above and columns[above] != columns[edge]:
            above = parents[above]
        previous[edge] = above
        shares[edge] *= shares[above]
        distinct[edge] = distinct[parents[edge]] + (above == 0)


@kernel
def add_contributions(
    edges: Edges,
    splits: Records,
    members: Ints,
    rows: Floats,
    halted: NDArray[np.bool_],
    outputs: Ints,
    states: Ints,
    products: Floats,
    out: Floats,
) -> None:
    """`rows`, `halted` and `out` are [row, feature]. A halted value stops at any split.

    `states` and `products` are working space.
    """
    count, points = products.shape
    for row in range(len(rows)):
        values, asked, branch = edges.values[outputs[row]], -1, 0
        states[0] = 2
        for point in range(points):
            products[0, point] = 1.0
        for edge in range(1, count):
            parent = edges.parents[edge]
            if parent != asked:
                asked, split = parent, splits[parent]
                branch = branch_of(split, members, rows[row, split["column"]])
                branch = STOP if halted[row, split["column"]] else branch
            through = states[edges.previous[edge]] >> 1
            state = states[edge] = through + (through & np.int32(branch == edges.branches[edge]))
            for point in range(points):
                products[edge, point] = products[parent, point] * edges.ratios[edge, state, point]
        # From here on, an edge holds the products of the leaves below it, times their values.
        for edge in range(count):
            for point in range(points):
                products[edge, point] *= values[edge]
        for edge in range(count - 1, 0, -1):
            parent, state, credit = edges.parents[edge], states[edge], 0.0
            for point in range(points):
                products[parent, point] += products[edge, point]
                credit += products[edge, point] * edges.credits[edge, state, point]
            out[row, splits[parent]["column"]] += credit

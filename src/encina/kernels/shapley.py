"""Path-dependent Shapley values of a tree, exactly, in time linear in its edges.

A leaf gives feature `i` its value times `(o_i - z_i)` times the integral, over t from 0 to 1, of
the product of `z_j (1 - t) + o_j t` for the other features `j` on its path. There `z` is the share
of training that the path's splits on a feature let through, and `o` is 1 if they let this row
through. The integrand is a polynomial, so Gauss-Legendre quadrature is exact.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.jit.compiling import kernel, kernel_of
from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import integer, piece
from encina.kernels.routing import branch_of
from encina.model.arrays import Floats, Ints, Records
from encina.model.stops import STOP


class Edges(NamedTuple):
    """Each edge comes after its parent. Edge 0 leads to the root, and lets every row through."""

    parents: Ints
    branches: Ints
    previous: Ints  # the nearest edge above that is about the same feature, or 0
    # [edge, state, point]. The state counts which of `previous` and the edge let the row through.
    ratios: Floats  # what the edge multiplies the path's product by, a leaf's value included
    credits: Floats  # the feature's share of the products below it, less what `previous` took
    followed: NDArray[np.bool_]  # whether a later edge has the same parent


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


class Rows(NamedTuple):
    """Each is [feature, row]."""

    values: Floats
    halted: NDArray[np.bool_]  # such a value stops at any split
    out: Floats


@kernel_of(
    lambda edges, splits, members, rows, start, stop, *_: len(edges.parents) * (stop - start)
)
def add_contributions(
    edges: Edges,
    splits: Records,
    members: Ints,
    rows: Rows,
    start: int,
    stop: int,
    states: NDArray[np.int64],
    products: Floats,
) -> None:
    """The rows go through in blocks, each row in a lane of the processor's vectors.

    `states` [edge, lane] and `products` [edge, point, lane] are working space.
    """
    count, points, lanes = products.shape
    for first in range(start, stop, lanes):
        size, asked = min(lanes, stop - first), -1
        # The root's own states are never needed, so their place holds the branches taken.
        branches = states[0]
        for point in range(points):
            for lane in range(size):
                products[0, point, lane] = 1.0
        for edge in range(1, count):
            parent, previous, own = edges.parents[edge], edges.previous[edge], states[edge]
            if parent != asked:
                asked, split = parent, splits[parent]
                values = piece(rows.values[split["column"]], first, size)
                halted = piece(rows.halted[split["column"]], first, size)
                for lane in range(size):
                    branches[lane] = (
                        STOP if halted[lane] else branch_of(split, members, values[lane])
                    )
            branch, earlier = edges.branches[edge], states[previous]
            for lane in range(size):
                through = earlier[lane] >> 1 if previous else 1
                own[lane] = through + (through & integer(branches[lane] == branch))
            for point in range(points):
                above, here = products[parent, point], products[edge, point]
                ratios = _by_state(edges.ratios, edge, point)
                for lane in range(size):
                    here[lane] = above[lane] * _picked(ratios, own[lane])
        # From here on, an edge holds the sum of the products of the leaves below it.
        for edge in range(count - 1, 0, -1):
            parent, own, kept = edges.parents[edge], states[edge], 1.0 * edges.followed[edge]
            out = piece(rows.out[splits[parent]["column"]], first, size)
            for point in range(points):
                above, here = products[parent, point], products[edge, point]
                credits = _by_state(edges.credits, edge, point)
                for lane in range(size):
                    out[lane] += here[lane] * _picked(credits, own[lane])
                    above[lane] = above[lane] * kept + here[lane]


@helper
def _by_state(table: Floats, edge: int, point: int) -> tuple[float, float, float]:
    return table[edge, 0, point], table[edge, 1, point], table[edge, 2, point]


@helper
def _picked(three: tuple[float, float, float], state: int) -> float:
    """Unlike an index, this compiles to vector instructions."""
    low = three[1] if state == 1 else three[0]
    return three[2] if state == 2 else low

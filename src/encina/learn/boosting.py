"""Boosting fits shallow trees to one array, each with new weights. They share one sorting of it."""

import weakref
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import flatten
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.criteria.classes import Classes
from encina.learn.sorted_index import SortedIndex, presort
from encina.model.arrays import Records
from encina.options import Options
from encina.runtime.threads import ThreadPool

_DEEPEST = 4  # beyond it, sorting is the smaller part of a fit
_MOST_CELLS = 10_000_000  # the array is copied, to tell whether it has changed


class _Sorted(NamedTuple):
    cells: bytes
    presorted: SortedIndex
    source: weakref.ref[object]  # when the caller's array goes, so does this


# The latest, by all else that sorting depends on.
_KEPT: dict[tuple[Any, ...], _Sorted] = {}


def is_round(source: object, options: Options) -> bool:
    """Whether a weighted fit looks like one."""
    shallow = not options.prune and 0 < (options.max_depth or 0) <= _DEEPEST
    return shallow and isinstance(source, np.ndarray) and source.size <= _MOST_CELLS


def presort_once(
    source: object,
    matrix: NDArray[Any],
    info: Records,
    criterion: KernelCriterion,
    pool: ThreadPool,
) -> SortedIndex:
    """`presort`, unless the last array that came here had the same cells and classes."""
    cells, row_step, _column_step = flatten(matrix)
    labels = criterion.labels.tobytes() if isinstance(criterion, Classes) else b""
    layout = matrix.shape, matrix.dtype, row_step, info.tobytes()
    key = *layout, type(criterion), criterion.width(), labels
    kept = _KEPT.get(key)
    if not (kept and kept.cells.startswith(cells.data)):
        _KEPT.clear()
        copy = cells.tobytes()
        own = np.ndarray(matrix.shape, matrix.dtype, copy, order="F" if row_step == 1 else "C")
        index = presort(own, info.copy(), criterion, pool)
        kept = _KEPT[key] = _Sorted(copy, index, weakref.ref(source, lambda _gone: _KEPT.clear()))
    info.view(np.uint8)[:] = kept.presorted.columns.info.view(np.uint8)
    return replace(kept.presorted.stretch(), criterion=criterion)

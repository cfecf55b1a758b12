"""The recipe for a tree: grow it, cut it back to what held-out rows support, and look ahead."""

from collections.abc import Sequence
from typing import NamedTuple

from encina.learn import pruning
from encina.learn.backend import Backend
from encina.learn.lookahead import Lookahead
from encina.learn.memory import MemoryBackend
from encina.learn.pins import Pins
from encina.learn.pruning import LossCurve, Size
from encina.model.arrays import TreeArrays


class Training(NamedTuple):
    """A finished tree, and how it came about."""

    tree: TreeArrays
    grown: TreeArrays  # before it was cut back
    size: Size = Size()
    curves: Sequence[LossCurve] = ()
    searched: bool = False
    looked_ahead: tuple[int, ...] = ()


def train(
    data: Backend,
    pins: Pins,
    curves: Sequence[LossCurve] = (),
    *,
    refit: bool = True,
    last: bool = False,
) -> Training:
    """Given `curves` choose the size. Without `refit`, a hold-out's own tree is the one pruned.

    `last` is as for `Backend.grow`.
    """
    dataset = data.dataset
    searcher = data if dataset.options.looks_ahead and isinstance(data, MemoryBackend) else None
    last = last and searcher is None
    if dataset.options.prune:
        plan, grown = data.validator.inner(data.rows), None
        folds = [] if curves else data.folds(plan)

        def validate(fold: tuple[Backend, Backend]) -> LossCurve:
            nonlocal grown
            tree = pruning.cut(_grow(fold[0], pins))
            grown = None if refit or len(folds) > 1 else tree
            return pruning.loss_curve(tree, fold[1].node_sums(tree), dataset.criterion)

        curves = curves or data.pool.map(validate, folds)
        grown = grown or _grow(data, pins, last)
        tree, size = pruning.prune(grown, curves, plan.method, dataset)
    else:
        tree = grown = pruning.cut(_grow(data, pins, last))
        size = Size()
    if searcher is None:
        return Training(tree, grown, size, curves)
    tree, looked_ahead = Lookahead(searcher, pins, tree, size.alpha).run()
    return Training(tree, grown, size, curves, True, looked_ahead)


def _grow(data: Backend, pins: Pins, last: bool = False) -> TreeArrays:
    """Grow in full, then prune at the alpha that the user set, if any."""
    options, scale = data.dataset.options, data.dataset.criterion.scale
    tree = data.grow(data.dataset.params(penalized=options.prune), pins, last=last)
    if not options.ccp_alpha:
        return tree
    alpha = options.ccp_alpha * tree.nodes["weight"][0] / scale / scale
    return pruning.at_alpha(tree, tree.nodes["cost"], alpha)

"""Which split separates the rows at a node best?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from encina.errors import EncinaError, Option
from encina.learn import sweeps
from encina.learn.node_data import NodeData
from encina.learn.pins import Pin, cannot_divide, read_pin, resolve
from encina.learn.significance import in_order, with_ties
from encina.model import impurity
from encina.model.diagnostics import RankedSplits
from encina.model.splits import Form
from encina.model.statistics import ScoredSplit
from encina.runtime.language import _
from encina.table import Table
from encina.table.conditions import Expression


def rank(
    node: NodeData, table: Table, asked: Sequence[Expression] = (), *, along: bool = False
) -> RankedSplits:
    """Each column's best split; or those `asked`, which with `along` share one ordered column.

    `table` is only for reading the values in `asked`.
    """
    dataset = node.dataset
    # A threshold that the user gave is an edge between bins, so its gain is exact.
    searched = {one.column for one in asked if one.operator is None or along}
    ranked = RankedSplits(
        dataset.criterion.target,
        dataset.criterion.name,
        node.stats,
        questions=(),
        recommended=None,
        set_aside=() if asked else dataset.set_aside,
        blank_targets=dataset.blank_targets,
        binned=tuple(name for name in dataset.binned if not asked or name in searched),
        simulated=dataset.simulated,
    )
    if along:
        return _along_column(ranked, node, table, asked)
    if asked:
        scored = [_score_pin(read_pin(one, table, node), node) for one in asked]
        return _recommending(ranked, node, [scored[i] for i in in_order(scored)])
    return _every_column(ranked, node)


def _every_column(ranked: RankedSplits, node: NodeData) -> RankedSplits:
    best = node.best_splits(
        node.dataset.params(penalized=True)._replace(min_leaf=node.dataset.fewest_shown)
    )
    scored = node.pool.map(partial(node.score, columns=len(best)), best)
    order, merits = in_order(scored), [split.record["merit"] for split in best]
    gains = any(one.gain for one in scored)
    return replace(
        ranked,
        questions=with_ties([scored[i] for i in order]),
        recommended=order.index(merits.index(max(merits))) if gains else None,
        sweeps=sweeps.top_sweeps(node, [best[i] for i in order]),
    )


def _score_pin(pin: Pin, node: NodeData) -> ScoredSplit:
    if (split := resolve(pin, node)) is None:
        raise cannot_divide(str(pin))
    return node.score(split)


def _along_column(
    ranked: RankedSplits, node: NodeData, table: Table, asked: Sequence[Expression]
) -> RankedSplits:
    name, encoding = asked[0].column, node.dataset.encoding
    pin = read_pin(Expression(name), table, node)
    if not encoding.features[encoding.positions[name]].dtype.numeric:
        message = _("{column} holds categories, so it has no thresholds. Try {fix}.")
        raise EncinaError(message, column=name, fix=Option("ask", name))
    best = resolve(pin, node)
    scored = sweeps.along(node, best.record) if best else []
    if not best or not scored:
        raise cannot_divide(name)
    ranked = replace(ranked, sweeps=(sweeps.sweep_of(scored, node.criterion.name),))
    if asked[0].operator is None:
        scored = [node.with_chance(one, int(best.record["choices"]), 1) for one in scored]
    else:
        scored = [_score_pin(read_pin(one, table, node), node) for one in asked]
    return _recommending(ranked, node, scored)


def _recommending(
    ranked: RankedSplits, node: NodeData, given: Sequence[ScoredSplit]
) -> RankedSplits:
    """Recommend among splits that were given, where only extra branches win by chance."""

    def discounted(scored: ScoredSplit) -> ScoredSplit:
        if scored.split.form is not Form.EACH or not scored.gain:
            return scored
        luck = impurity.chance_bits(len(scored.groups), False, True, node.criterion.classes)
        bits = node.criterion.evidence_bits(scored, node.stats)
        paid = node.dataset.params(penalized=True).grouping_penalty * luck
        return replace(scored, score=scored.score * max(1 - paid / (bits or 1), 0))

    best = in_order([*map(discounted, given)])[0]
    gains = any(one.gain for one in given)
    return replace(ranked, questions=with_ties(given), recommended=best if gains else None)

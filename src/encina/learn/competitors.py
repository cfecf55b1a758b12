"""The questions that lost at each node near the root, for the report."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from encina.learn import growth, significance, sweeps
from encina.learn.dataset import Problem
from encina.learn.growth import Asked, Grown
from encina.learn.node_data import Place, SortedPlace
from encina.model.diagnostics import Diagnostics
from encina.model.statistics import ScoredSplit
from encina.runtime.threads import ThreadPool

MOST_NODES = 63
# The report charts the first question's rivals.
_MOST_RIVALS, _MOST_FIRST_RIVALS = 4, 12
# The counts kept in all, which is what limits a saved tree's evidence when classes are many.
_MOST_COUNTS = 40_000


def with_rivals(
    diagnostics: Diagnostics, tree: Grown, places: Iterable[tuple[int, Place]]
) -> Diagnostics:
    """`places` are those of some of the `rivalled` nodes, in order."""
    competitors: dict[int, tuple[ScoredSplit, ...]] = {}
    room = _MOST_COUNTS
    for index, place in places:
        node, problem = tree.nodes[index], place.problem
        best = sorted(place.rate(problem.rules(wary=False)), key=lambda one: -one.trial["merit"])
        if index == 0:
            charted = sweeps.top_sweeps(place, [one.trial for one in best])
            diagnostics = replace(diagnostics, sweeps=charted)
        own = [Asked(node, tree.members)] if node["branches"] else []
        others = best[: _MOST_RIVALS if index else _MOST_FIRST_RIVALS]
        asked = {problem.question(one): one for one in (*own, *others)}
        everyone = place.everyone()
        scored = [
            significance.with_chance(one, everyone, int(source.trial["choices"]), len(best))
            for one, source in zip(
                place.pool.map(place.score, asked.values()), asked.values(), strict=True
            )
        ]
        room -= problem.sample.width * sum(len(one.groups) for one in scored)
        if room < 0:
            break
        competitors[index] = significance.with_ties(
            [scored[i] for i in significance.in_order(scored)]
        )
    return replace(diagnostics, competitors=competitors)


def rivalled(tree: Grown) -> list[int]:
    # Even a tree of one leaf had questions to choose from.
    return tree.nodes["branches"].nonzero()[0][:MOST_NODES].tolist() or [0]


def sorted_places(problem: Problem, tree: Grown, pool: ThreadPool) -> Iterator[tuple[int, Place]]:
    """Ask the tree's questions again, level by level. This uses up the problem's sample."""
    sample, scratch = problem.sample, problem.sample.scratch()
    for index in rivalled(tree):
        yield index, SortedPlace(problem, pool, sample, tree, index)
        if tree.nodes[index]["branches"]:
            asked = Asked(tree.nodes[index], tree.members)
            growth.split(sample, tree.nodes[index : index + 1], asked, pool, scratch)

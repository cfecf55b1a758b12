"""The questions that lost at each node near the root, for the report."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from encina.evidence import Evidence, Scored
from encina.learn import growth, scoring, sweeps
from encina.learn.growth import Asked, Grown
from encina.learn.places import Place, SortedPlace
from encina.learn.problem import Problem
from encina.threads import Crew

MOST_NODES = 63
# The report charts the first question's rivals.
_MOST_RIVALS, _MOST_FIRST_RIVALS = 4, 12
# The counts kept in all, which is what limits a saved tree's evidence when classes are many.
_MOST_COUNTS = 40_000


def with_rivals(evidence: Evidence, tree: Grown, places: Iterable[tuple[int, Place]]) -> Evidence:
    """`places` are those of some of the `rivalled` nodes, in order."""
    rivals: dict[int, tuple[Scored, ...]] = {}
    room = _MOST_COUNTS
    for index, place in places:
        node, problem = tree.nodes[index], place.problem
        best = sorted(place.rate(problem.rules(wary=False)), key=lambda one: -one.trial["merit"])
        if index == 0:
            charted = sweeps.top_sweeps(place, [one.trial for one in best])
            evidence = replace(evidence, sweeps=charted)
        own = [Asked(node, tree.members)] if node["branches"] else []
        others = best[: _MOST_RIVALS if index else _MOST_FIRST_RIVALS]
        asked = {problem.question(one): one for one in (*own, *others)}
        everyone = place.everyone()
        scored = [
            scoring.with_chance(one, everyone, int(source.trial["choices"]), len(best))
            for one, source in zip(
                place.crew.map(place.score, asked.values()), asked.values(), strict=True
            )
        ]
        room -= problem.sample.width * sum(len(one.groups) for one in scored)
        if room < 0:
            break
        rivals[index] = scoring.with_ties([scored[i] for i in scoring.in_order(scored)])
    return replace(evidence, rivals=rivals)


def rivalled(tree: Grown) -> list[int]:
    # Even a tree of one leaf had questions to choose from.
    return tree.nodes["branches"].nonzero()[0][:MOST_NODES].tolist() or [0]


def sorted_places(problem: Problem, tree: Grown, crew: Crew) -> Iterator[tuple[int, Place]]:
    """Ask the tree's questions again, level by level. This uses up the problem's sample."""
    sample, scratch = problem.sample, problem.sample.scratch()
    for index in rivalled(tree):
        yield index, SortedPlace(problem, crew, sample, tree, index)
        if tree.nodes[index]["branches"]:
            asked = Asked(tree.nodes[index], tree.members)
            growth.split(sample, tree.nodes[index : index + 1], asked, crew, scratch)

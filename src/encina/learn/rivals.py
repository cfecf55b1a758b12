"""The questions that lost at each node near the root, for the report."""

from dataclasses import replace
from functools import partial

import numpy as np

from encina.evidence import Evidence, Scored
from encina.learn import growth, scoring, sweeps
from encina.learn.asking import score_asked
from encina.learn.growth import Asked, Grown
from encina.learn.problem import Problem
from encina.learn.sample import Sample
from encina.threads import Crew

_MOST_NODES, _MOST_RIVALS = 63, 4
# The counts kept in all, which is what limits a saved tree's evidence when classes are many.
_MOST_COUNTS = 40_000


def with_rivals(
    evidence: Evidence, problem: Problem, sample: Sample, tree: Grown, crew: Crew
) -> Evidence:
    """Ask the tree's questions again, level by level, on a sample that this uses up."""
    rules, scratch = problem.rules(wary=False), sample.scratch()
    rivals: dict[int, tuple[Scored, ...]] = {}
    room = _MOST_COUNTS
    # Even a tree of one leaf had questions to choose from.
    for index in tree.nodes["branches"].nonzero()[0][:_MOST_NODES].tolist() or [0]:
        node = tree.nodes[index]
        rated = growth.rate(sample, tree, index, rules, crew, every=True)
        order = np.argsort(-rated.trials["merit"], stable=True)
        trials = [trial for trial in rated.trials[order] if trial["merit"] > -np.inf]
        if index == 0:
            evidence = replace(evidence, sweeps=sweeps.top_sweeps(problem, trials, crew))
        own = [Asked(node, tree.members)] if node["branches"] else []
        others = [Asked(trial, rated.members) for trial in trials[:_MOST_RIVALS]]
        asked = {problem.question(one): one for one in (*own, *others)}
        rows = sample.row_numbers(int(node["start"]), int(node["rows"]))
        scored = crew.map(partial(score_asked, problem, rows), asked.values())
        room -= sample.width * sum(len(one.groups) for one in scored)
        if room < 0:
            break
        rivals[index] = scoring.with_ties([scored[i] for i in scoring.in_order(scored)])
        if own:
            growth.split(sample, tree.nodes[index : index + 1], own[0], crew, scratch)
    return replace(evidence, rivals=rivals)

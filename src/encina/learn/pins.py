"""Questions that the user chooses: `weather`, `temp_c>=12`, `weather=soleado`."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from encina.errors import EncinaError
from encina.kernels.thresholds import threshold_between
from encina.learn.dataset import Problem
from encina.learn.expressions import Typed
from encina.learn.growth import Asked
from encina.learn.node_data import Place
from encina.learn.significance import score
from encina.learn.target import category_code
from encina.model.arrays import NODE, Floats
from encina.model.splits import NO, YES, Form
from encina.model.statistics import ScoredSplit
from encina.runtime.language import _
from encina.table import Table


class Request(NamedTuple):
    """A column, and perhaps the threshold or the categories to ask about."""

    position: int
    threshold: int | float | None = None
    codes: tuple[int, ...] = ()


def read_request(typed: Typed, table: Table, problem: Problem) -> Request:
    features = problem.candidates.features
    position = next((i for i, f in enumerate(features) if f.name == typed.column), None)
    if position is None:
        raise EncinaError(
            _("{column} has too many categories to ask about.").format(**typed._asdict())
        )
    feature = features[position]
    if typed.operator is None:
        return Request(position)
    if feature.dtype.numeric == (typed.operator in ("=", "!=")):
        message = (
            _("{column} is ordered, so ask with >=, or take it as codes with --categorical.")
            if feature.dtype.numeric
            else _("{column} holds text, so compare it with = or !=, not {operator}.")
        )
        raise EncinaError(message.format(column=feature.name, operator=typed.operator))
    value = table.parse(feature.name, typed.value) if feature.dtype.numeric else typed.value
    if isinstance(value, str):
        return Request(position, codes=_codes(value, table, problem, position))
    if typed.operator in (">", "<="):
        value = _just_above(value, problem, position)
    return Request(position, without_point(value))


def without_point(threshold: int | float) -> int | float:
    """A whole threshold as an integer, as questions hold it."""
    return int(threshold) if abs(threshold) <= 2**53 and threshold % 1 == 0 else threshold


def _codes(text: str, table: Table, problem: Problem, position: int) -> tuple[int, ...]:
    feature = problem.candidates.features[position]
    name, categories = feature.name, feature.categories

    def spelt(part: str) -> str:
        return part if part in categories else str(table.parse(name, part)).removesuffix(".0")

    parts = [text] if "," not in text or text in categories else text.split(",")
    return tuple(sorted({category_code(name, categories, spelt(part.strip())) for part in parts}))


def _just_above(value: int | float, problem: Problem, position: int) -> int | float:
    """The threshold that says `> value` with `>=`."""
    values = problem.candidates.wide.get(position)
    if values is None:
        values = problem.candidates.matrix[:, position]
    elif values.dtype == np.int64:
        return int(value // 1) + 1
    above = float(values[values > value].min(initial=np.inf))
    style = int(problem.candidates.info["style"][position])
    return threshold_between(
        float(value), min(above, max(value + 1, np.nextafter(value, above))), style
    )


def resolve(request: Request, place: Place) -> Asked | None:
    """The question on these rows; None if it is left to a column that cannot divide them."""
    problem = place.problem
    if request.threshold is None and not request.codes:
        rules = problem.rules(wary=False)._replace(multiway=True, min_leaf=1)
        found = place.rate(rules, request.position)
        if found and found[0].trial["choices"] == 2 and not problem.options.multiway:
            found = place.rate(rules._replace(multiway=False), request.position)
        return found[0] if found else None

    trial = np.zeros(1, NODE)[0]
    trial["column"], trial["branches"], trial["choices"] = request.position, 2, 2
    trial["form"], trial["member_count"] = Form.AMONG, len(request.codes)
    if request.threshold is not None:
        trial["form"], trial["threshold"] = Form.AT_LEAST, request.threshold
        if (wide := problem.candidates.wide.get(request.position)) is not None:
            trial["threshold"] = np.count_nonzero(wide < request.threshold)
            trial["above"] = min(trial["threshold"], len(wide) - 1)
            trial["below"] = max(trial["threshold"] - 1, 0)
    asked = Asked(trial, np.array(request.codes, np.int32))
    # A third branch collects the blanks.
    trial["blank_branch"] = 2
    totals = place.totals(asked, 3)
    placed = place_blanks(problem, asked, totals[NO], totals[YES], totals[2]).split
    trial["blank_branch"], trial["blanks_seen"] = placed.blank_branch, placed.blanks_seen
    return asked


def place_blanks(
    problem: Problem, asked: Asked, no: Floats, yes: Floats, blanks: Floats
) -> ScoredSplit:
    """Score a yes/no question with its blanks on the side where they gain most."""
    question, truth = problem.question(asked), problem.truth
    if not blanks.any():
        larger = YES if truth.group(yes).rows > truth.group(no).rows else NO
        question = replace(question, blank_branch=larger, blanks_seen=False)
        return score(question, np.array([no, yes]), truth, problem.criterion)
    ways = {NO: [no + blanks, yes], YES: [no, yes + blanks]}
    scores = [
        score(
            replace(question, blank_branch=side, blanks_seen=True),
            np.array(branches),
            truth,
            problem.criterion,
        )
        for side, branches in ways.items()
    ]
    return max(
        scores, key=lambda scored: scored.score if problem.criterion == "gini" else scored.gain
    )


def forced(request: Request | None, place: Place) -> Asked | None:
    """The first question that the user chose, if it leaves enough rows on each branch."""
    asked = resolve(request, place) if request else None
    if asked is None:
        return None
    problem, totals = place.problem, place.totals(asked, asked.trial["branches"])
    fewest = min(problem.truth.group(branch).rows for branch in totals)
    return asked if fewest >= problem.options.min_samples_leaf else None


def check_first(request: Request, place: Place) -> None:
    asked = forced(request, place)
    if asked is None and place.problem.options.min_samples_leaf > 1:
        raise EncinaError(
            _("The first question leaves fewer rows on a branch than --min-leaf allows.")
        )
    if asked is None:
        raise cannot_divide(place.problem.candidates.features[request.position].name)
    if asked.trial["branches"] > (place.problem.options.max_leaf_nodes or np.inf):
        raise EncinaError(_("The first question has more branches than --max-leaves allows."))


def cannot_divide(column: str) -> EncinaError:
    message = _("That question about {column} leaves every row on the same side. Try another.")
    return EncinaError(message.format(column=column))

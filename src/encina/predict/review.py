"""The year's end: how the list did, and where the tree erred, once the outcomes are known."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import DecodeError, json
from numpy.typing import NDArray

from encina import table as tables
from encina.errors import EncinaError, Option
from encina.learn.auc import RiskCounts
from encina.learn.target import class_position
from encina.model.arrays import Floats
from encina.model.model import Model
from encina.model.review import GroupReview, ListReview, Review
from encina.model.schema import Label
from encina.model.splits import Form
from encina.options import Reading
from encina.predict import scoring
from encina.predict.cases import identifying_columns, names_of, naming_columns
from encina.predict.predictor import Predictor
from encina.predict.risk import term_columns, term_points
from encina.predict.routing import route, value_reader
from encina.runtime import notices
from encina.runtime.language import _, whole
from encina.table import Table
from encina.table.spelling import bare
from encina.views.summaries.wording import label_text, names_text, value_text

Rows = NDArray[np.intp]

_MOST_GROUPS = 100
_PRINTED = re.compile(r'id="encina-listed">([^<]*)')


def review(
    model: Model, table: Table, top: int | None, by: str | None, listed: Table | None = None
) -> Review:
    """`listed` is a list written earlier. Without it, one is made from `table` as it is now."""
    if top is not None and (not isinstance(top, int | np.integer) or top < 1):
        raise EncinaError(_("{top} needs a number of rows from 1 up."), top=Option("top"))
    outcomes, ends = scoring.outcomes_of(model, table), route(model, table)
    known, watched = outcomes.rows, model.target.watched
    risks = None if watched is None else Predictor(model).risk(table, ends)[known]
    metrics = scoring.metrics_of(
        model, scoring.score_rows(model, outcomes.actual, ends[known], risks)
    )
    flag, list_review, groups = model.target.flag, None, []
    cases = outcomes.actual.values == flag
    warned = None if flag is None else model.answers[ends[known]] == flag
    if top is not None or listed is not None:
        if flag is None or risks is None:
            raise _no_flag(model)
        order = np.argsort(-risks, kind="stable")
        chosen = order[:top] if listed is None else _listed(model, table.take(known), listed, top)
        warned = np.isin(np.arange(len(known)), chosen)
        missed = known[order[cases[order] & ~warned[order]]]
        list_review = _list_review(model, table, known, cases, warned, missed)
    for name, rows in _groups(table, by, known):
        scored = scoring.score_rows(
            model,
            outcomes.actual.take(rows),
            ends[known][rows],
            None if risks is None else risks[rows],
        )
        errors = () if warned is None else (cases, cases & ~warned, warned & ~cases)
        counts = (int(np.count_nonzero(marks[rows])) for marks in errors)
        groups.append(GroupReview(name, scoring.measured(model, scored), *counts))
    return Review(**vars(metrics), top=list_review, by=tuple(groups))


def read_list(source: Any) -> Table:
    """A table that `predict` wrote, or the names on a printed list."""
    held = source if isinstance(source, tables.NamedBytes) else None
    name = held.name if held else source
    if isinstance(name, str | PathLike) and Path(name).suffix.lower() in (".html", ".htm"):
        try:
            page = held.data if held else Path(name).read_bytes()
            found = _PRINTED.search(page.decode(errors="replace"))
            source = json.decode(found[1] if found else "", type=dict[str, list[str]])
        except OSError, DecodeError:
            message = _("{path} cannot be read as a list that predict wrote.")
            raise EncinaError(message, path=name) from None
    with notices.collected():  # how it was read is no news
        return tables.read(source, Reading(), echo=True)


def flagging(model: Model, label: Label | None) -> Model:
    """The same tree and answers, looking for a class that it was not told to."""
    if label is None or (flag := class_position(model.target, label)) == model.target.flag:
        return model
    if model.target.miss_cost != 1:
        message = _("This tree was grown with {cost}, so it keeps its own flagged class.")
        raise EncinaError(message, cost=Option("miss_cost"))
    terms = model.terms
    if flag != model.target.watched:
        terms = tuple(term.opposite for term in terms if len(model.target.classes) == 2)
    return replace(model, target=replace(model.target, flag=flag, flag_chosen=True), terms=terms)


def _no_flag(model: Model) -> EncinaError:
    if model.target.numeric:
        message = _("A list is reviewed by who had a class, and this tree estimates a number.")
        return EncinaError(message)
    message = _("Which label should {top} look for? Add {flag} with one of {labels}.")
    labels = names_text([*map(label_text, model.target.classes)])
    return EncinaError(message, top=Option("top"), flag=Option("flag"), labels=labels)


def _list_review(
    model: Model,
    table: Table,
    known: Rows,
    cases: NDArray[np.bool_],
    warned: NDArray[np.bool_],
    missed: Rows,
) -> ListReview:
    rows, total = int(warned.sum()), int(cases.sum())
    column, by_column = _best_column(model, table), None
    if column is not None:
        by_column = RiskCounts.of(column[1][known], cases, None).found(rows / len(known))
    return ListReview(
        rows,
        total - len(missed),
        total,
        rows * total / len(known),
        column and column[0],
        by_column,
        tuple(names_of(table, naming_columns(model, table), missed.tolist())),
        tuple((missed + 1).tolist()),
    )


def _best_column(model: Model, table: Table) -> tuple[str, Floats] | None:
    """What a person could have sorted by. It is chosen in training: hindsight would flatter it."""
    columns, flag = term_columns(model, table), model.target.flag
    if term := next((term for term in model.terms if term.column in columns), None):
        return term.column, term_points(term, columns[term.column])
    if (split := model.split(0)) is None:
        return None
    feature, chances = model.features[model.used[0]], model.estimates[model.children(0), flag]
    if split.form is Form.AT_LEAST:
        values = value_reader(feature, table.column_like(feature))(slice(None))
        return split.column, np.nan_to_num(values * np.sign(chances[1] - chances[0]), nan=-np.inf)
    ends = route(model, table)
    firsts = [model.path(node)[0][1] if node else 0 for node in range(len(model.nodes))]
    return split.column, chances[np.array(firsts)[ends]]


def _listed(model: Model, table: Table, listed: Table, top: int | None) -> Rows:
    """The rows of `table` that an earlier list names, in its order."""
    ours, theirs = _keys(model, table, listed)
    order = np.arange(listed.rows)
    if listed.find("risk") and not listed.find("row") and listed.column("risk").dtype.numeric:
        order = np.argsort(-listed.column("risk").values, kind="stable")
    places = defaultdict(list)
    for row, key in enumerate(ours):
        places[bare(key)].append(row)
    keys = [theirs[row] for row in order[:top].tolist()]
    if twice := [key for key in keys if len(places[bare(key)]) > 1]:
        message = _(
            "More than one row is called {names}, so the list cannot be matched to the table."
        )
        raise EncinaError(message, names=names_text(twice))
    if len(lost := [key for key in keys if not places[bare(key)]]) == len(keys):
        raise EncinaError(
            _("Nobody on the list has an outcome in this table. Is it the same group?")
        )
    if lost:
        notices.note(
            _("On the list, but with no outcome here: {names}.").format(names=names_text(lost))
        )
    return np.array([row for key in keys for row in places[bare(key)]], np.intp)


def _keys(model: Model, table: Table, listed: Table) -> tuple[list[str], list[str]]:
    """What tells each row apart, in the table and on the list."""
    shared = [name for name in identifying_columns(model, table) if listed.find(name)]
    if not shared:
        raise EncinaError(_("The list and the table share no column that says who each row is."))
    return (
        names_of(table, shared, range(table.rows)),
        names_of(listed, [*map(listed.require, shared)], range(listed.rows)),
    )


def _groups(table: Table, by: str | None, known: Rows) -> Iterator[tuple[str | None, Rows]]:
    """Each value of the column, and its places among the `known` rows."""
    if by is None:
        return
    column = table.column(by, categorical=True)
    codes = column.values[known]
    present = np.unique(codes).tolist()
    if len(present) > _MOST_GROUPS:
        message = _("{column} has {count} values, and {by} takes up to {most}.")
        counts = {"count": whole(len(present)), "most": _MOST_GROUPS}
        raise EncinaError(message, column=column.name, by=Option("by"), **counts)
    for code in sorted(present, key=lambda code: code < 0):
        name = None if code < 0 else value_text(column.categories[code], column.dtype)
        yield name, np.flatnonzero(codes == code)

"""This year's list, and each row's own page with "what if"."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from starlette.responses import Response

from encina import table as tables
from encina.app import controls
from encina.app.controls import Question
from encina.app.diagram import NodeAddress, diagram
from encina.app.pages import Call, Detour, download, redirect, unusable
from encina.app.project import Project
from encina.app.screens.saving import stem_of
from encina.app.uploads import MOST_BYTES
from encina.errors import EncinaError, Option, options_worded_by
from encina.model.model import Model
from encina.predict import drift
from encina.predict.cases import MOST_PRINTED, cases_of, risk_list, speaker_for
from encina.predict.predictor import Predictor, Selection
from encina.runtime import notices
from encina.runtime.language import _
from encina.table import Table
from encina.views.html.templating import render
from encina.views.summaries import wording
from encina.views.summaries.risk_list import case_page


def _predictor(project: Project, model: Model) -> Predictor:
    return Predictor(model, project.listing.flag_of(model))


def selection(project: Project, model: Model, table: Table) -> Selection:
    lowest = project.listing.lowest and model.target.numeric
    return _predictor(project, model).select(table, project.listing.top, lowest=lowest)


def _not_known(call: Call, project: Project, model: Model) -> Question | None:
    """Offer a new tree, if this one asks what this year's file cannot yet tell."""
    unknown = frozenset() if project.opened else project.survey(call).unknown
    if not (asked := [one for at in model.used if (one := model.features[at].name) in unknown]):
        return None
    message = _("The tree asks about {columns}, which this file has not filled in yet. {fix}.")
    fix = Option("ignore", sorted(unknown))
    error = EncinaError(message, columns=wording.names_text(asked), fix=fix)
    return Question.of(error, words={str(fix.value): _("Grow it again with what is known")})


def doubts_of(model: Model, table: Table) -> list[str]:
    doubts = drift.doubts(model, table)
    for doubt in doubts:
        if doubt.fatal:
            raise EncinaError(doubt.message)
    return [doubt.message for doubt in doubts]


def show(call: Call, project: Project) -> Response:
    model, upload = project.grown(call).model, project.uploads.get("current")
    values: dict[str, Any] = {"summary": None, "question": None, "doubts": [], "notes": []}
    unflagged = project.listing.flag_of(model) is None and not model.target.numeric
    answerable = False
    if upload is not None:
        contents = project.contents(call, "current")
        values["question"] = _not_known(call, project, model) or contents.problem
        if contents.table is not None and values["question"] is None:
            try:
                with notices.collected() as notes:
                    values["doubts"] = doubts_of(model, contents.table)
                    # A spreadsheet needs no class to look for, and has no limit of rows.
                    answerable = True
                    if not unflagged:
                        chosen = selection(project, model, contents.table)
                        values["summary"] = risk_list(_predictor(project, model), chosen)
            except EncinaError as error:
                values["question"] = Question.of(error, "current")
            contents.notes += [note for note in notes if note not in contents.notes]
        values["notes"] = contents.notes
    return project.page(
        call,
        "list.html",
        "list",
        upload=upload,
        model=model,
        labels=labels_to_flag(model),
        unflagged=unflagged,
        answerable=answerable,
        most=MOST_PRINTED,
        most_bytes=MOST_BYTES,
        controls=controls,
        **values,
    )


def labels_to_flag(model: Model) -> list[str]:
    """Empty if the tree has a flag of its own, or estimates a number."""
    return [*map(wording.label_text, model.target.classes)] if model.target.flag is None else []


def arrange(call: Call, project: Project) -> Response:
    listing, fields = project.listing, call.fields
    listing.top = min(max(call.number("top", listing.top), 1), MOST_PRINTED)
    listing.flag = call.number("flag") if "flag" in fields else listing.flag
    listing.lowest = fields.get("lowest", "1" * listing.lowest) == "1"
    listing.by = fields.get("by", listing.by)
    return project.back(call)


def use_own_rows(call: Call, project: Project) -> Response:
    project.table(call)
    project.give(call, replace(project.uploads["table"], about="current", contents=None))
    return project.back(call)


def _current(call: Call, project: Project) -> Table:
    table = project.contents(call, "current").table if "current" in project.uploads else None
    if table is None:
        raise Detour(redirect(f"{project.address}/list"))
    return table


def save(call: Call, project: Project) -> Response:
    model, table = project.grown(call).model, _current(call, project)
    form, predictor = call.request.path_params["form"], _predictor(project, model)
    name = _("{name}-list").format(name=stem_of(project.uploads["current"].names[0]))
    if form not in ("html", "xlsx", "csv"):
        raise unusable()
    with options_worded_by(controls.as_quotation):
        doubts_of(model, table)
        if form == "html":
            summary = risk_list(predictor, selection(project, model, table))
            return download(render("list.html", summary=summary), f"{name}.html")
        added = predictor.select(table).beside_input()
    return download(tables.to_bytes(table, added, f".{form}"), f"{name}.{form}")


def show_row(call: Call, project: Project) -> Response:
    """A field of the query, named by its column's position, changes that value."""
    model, table = project.grown(call).model, _current(call, project)
    if (row := call.request.path_params["row"] - 1) not in range(table.rows):
        raise unusable()
    predictor = _predictor(project, model)
    speaker, [own] = speaker_for(predictor, table), cases_of(predictor, table, [row])
    # The columns on this row's own way come first.
    way = [int(model.splits["column"][node]) for node, _branch in model.path(own.node)]
    features = {at: model.features[at] for at in (*way, *model.used)}
    texts = {at: call.query.get(str(at), own.values[one.name]) for at, one in features.items()}
    changes = {
        features[at].name: text.strip()
        for at, text in texts.items()
        if text != own.values[features[at].name]
    }
    case, problem = own, None
    if changes:
        try:
            [case] = cases_of(predictor, _changed(table, row, changes), [0])
        except EncinaError as error:
            problem = Question.of(error, "current")
    return project.page(
        call,
        "row.html",
        "list",
        own=case_page(speaker, own),
        tried=case_page(speaker, case),
        changed=bool(changes),
        following=_following(project, model, table, row),
        question=problem,
        heading=speaker.plain(speaker.figure_heading),
        fields=[
            (
                at,
                speaker.plain(one.name),
                texts[at],
                [wording.value_text(c, one.dtype) for c in one.categories],
            )
            for at, one in features.items()
        ],
        diagram=diagram(call, model, NodeAddress.of(model, case.node, 0)),
    )


def _following(project: Project, model: Model, table: Table, row: int) -> int | None:
    """The number, from one, of the row that comes next on the list."""
    if project.listing.flag_of(model) is None and not model.target.numeric:
        return None
    rows = np.concatenate(selection(project, model, table).apart())
    after = rows[1:][rows[:-1] == row]
    return int(after[0]) + 1 if len(after) else None


def _changed(table: Table, row: int, changes: dict[str, str]) -> Table:
    """The row as it would be read if its cells had been typed like this."""
    cells = table.take([row]).frame
    typed = [
        pl.Series(table.require(name), [text or None], pl.String) for name, text in changes.items()
    ]
    return tables.read(cells.with_columns(typed))

"""The year's end: how the list and the tree did, once the outcomes are known."""

from typing import Any

from starlette.responses import Response

from encina.app import controls
from encina.app.controls import Question
from encina.app.pages import Call
from encina.app.project import Project
from encina.app.screens.list_screen import doubts_of, labels_to_flag, selection
from encina.app.uploads import MOST_BYTES
from encina.errors import EncinaError
from encina.learn.weights import counted
from encina.model.model import Model
from encina.model.review import Review
from encina.predict.cases import MOST_PRINTED, identifying_columns
from encina.predict.review import flagging, read_list, review
from encina.runtime import notices
from encina.runtime.language import _
from encina.table import Table
from encina.views.summaries.review_summary import review_sections
from encina.views.summaries.score_summary import summarise_score

_MOST_GROUPS = 20


def _review(
    call: Call, project: Project, model: Model, table: Table, by: str | None
) -> tuple[Review, str]:
    """It is of the list that was really used, where there is one. The text says which."""
    top, uploads = project.listing.top, project.uploads
    if model.target.flag is None:
        return review(model, table, None, by), ""
    if saved := uploads.get("listed"):
        told = _("The list is the one saved as {name}.").format(name=saved.title)
        return review(model, table, None, by, read_list(saved.source[0])), told
    current = project.contents(call, "current").table if "current" in uploads else None
    if current is not None and identifying_columns(model, current):
        listed = current.take(selection(project, model, current).apart()[0])
        told = _("The list is the one made from {name}.").format(name=uploads["current"].title)
        return review(model, table, None, by, listed), told
    return review(model, table, top, by), _("The list is made again from this file.")


def _seen_before(project: Project) -> list[str]:
    learnt, given = project.uploads.get("table"), project.uploads["outcomes"]
    if learnt is None or not learnt.shares_a_file_with(given):
        return []
    return [_("The tree learnt from this file, so these figures flatter it.")]


def show(call: Call, project: Project) -> Response:
    model, upload = project.grown(call).model, project.uploads.get("outcomes")
    values: dict[str, Any] = {"score": None, "question": None, "labels": labels_to_flag(model)}
    contents = upload and project.contents(call, "outcomes")
    if contents and (table := contents.table) is not None:
        few = (one for one in table.frame.head(2_000) if 1 < one.n_unique() <= _MOST_GROUPS)
        groups = [one.name for one in few]
        by = project.listing.by if project.listing.by in groups else None
        try:
            flag = project.listing.flag_of(model)
            model = flagging(model, None if flag is None else model.target.classes[flag])
            with notices.collected() as notes:
                doubts = doubts_of(model, table)
                doubts += _seen_before(project)
                rows = counted(table, model.diagnostics.set_aside)
                found, told = _review(call, project, model, rows, by)
            values |= {
                "score": summarise_score(found, model),
                "sections": review_sections(found, model.target, by),
                "doubts": doubts,
                "told": told,
                "groups": groups,
                "notes": [*contents.notes, *notes],
            }
        except EncinaError as error:
            values["question"] = Question.of(error, "outcomes")
    elif contents:
        values["question"] = contents.problem
    return project.page(
        call,
        "review.html",
        "review",
        upload=upload,
        model=model,
        most=MOST_PRINTED,
        most_bytes=MOST_BYTES,
        controls=controls,
        **values,
    )

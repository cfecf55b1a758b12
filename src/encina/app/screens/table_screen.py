"""The table as it was read, and the questions and settings that change that."""

import json
from typing import Any

from starlette.responses import Response

from encina.app import controls
from encina.app.goal import Goal
from encina.app.pages import Call, count_in, redirect, unusable
from encina.app.preview import MOST_COLUMNS, cells_of
from encina.app.project import Project
from encina.app.uploads import Upload, files_in
from encina.errors import EncinaError
from encina.model.schema import DType
from encina.options import as_tuple, settings_of
from encina.runtime.language import _, ngettext, whole
from encina.table import Column
from encina.views.summaries.wording import rows_text, why_text

_ROWS = 12


def kind_text(column: Column, as_codes: bool = False) -> str:
    if as_codes:
        return _("categories")
    if column.dtype.numeric:
        return _("numbers") if column.dtype is DType.NUMBER else _("dates")
    count = len(column.categories)
    return ngettext("{count} category", "{count} categories", count).format(count=whole(count))


def show(call: Call, project: Project) -> Response:
    if "table" not in project.uploads:
        return redirect(f"{project.address}/tree")
    contents, upload = project.contents(call, "table"), project.uploads["table"]
    values: dict[str, Any] = {"upload": upload, "contents": contents, "controls": controls}
    if (table := contents.table) is None:
        return project.page(call, "table.html", "table", question=contents.problem, **values)
    set_aside = project.survey(call).set_aside if contents.columns else {}
    ticks, more = (project.choices.ticks, project.choices.more) if project.choices else ({}, {})
    codes = more.get("categorical", [])
    kinds = {name: kind_text(one, name in codes) for name, one in contents.columns.items()}
    doubts = (doubt for name, doubt in contents.doubts.items() if ticks.get(name, True))
    columns = ngettext("{count} column", "{count} columns", len(table.names))
    return project.page(
        call,
        "table.html",
        "table",
        question=next(doubts, None),
        cells=cells_of(table.take(range(min(table.rows, _ROWS))).frame),
        kinds=kinds,
        codes=codes,
        numeric=[name for name, one in contents.columns.items() if one.dtype is DType.NUMBER],
        set_aside={name: why_text(why) for name, why in set_aside.items()},
        size=f"{rows_text(table.rows)} · {columns.format(count=whole(len(table.names)))}",
        partial=table.rows > _ROWS or len(table.names) > MOST_COLUMNS,
        **values,
    )


def set_reading(call: Call, project: Project) -> Response:
    if (upload := project.uploads.get(call.query.get("about", ""))) is None:
        raise unusable()
    changes: dict[str, Any] = {
        name: call.fields.get(name) or None for name in ("separator", "decimal", "date_order")
    }
    changes["encoding"] = call.fields.get("encoding") or None
    row = count_in(call.fields.get("header_row", ""), -1)
    changes["header_row"] = None if row < 0 else row
    if (sheet := call.fields.get("sheet", "")) != upload.sheet_text:
        changes["sheet"] = sheet or None
    upload.set(changes)
    return project.back(call)


def set_kinds(call: Call, project: Project) -> Response:
    names = project.table(call).names
    if project.choices is not None:
        chosen = {*map(count_in, call.fields.getlist("codes"))}
        project.choices.more["categorical"] = [n for at, n in enumerate(names) if at in chosen]
    return project.back(call)


def take_later(call: Call, project: Project) -> Response:
    """This year's file, its outcomes or an earlier list. With no files, forget the one given."""
    if (about := call.query.get("about", "")) not in ("current", "outcomes", "listed"):
        raise unusable()
    if "name" in call.query:
        project.give(call, Upload(about, files_in(call)))
    else:
        project.uploads.pop(about, None)
    return project.back(call)


def fix(call: Call, project: Project) -> Response:
    """A button within a message was pressed."""
    try:
        about, name, value = json.loads(call.fields.get("fix", ""))
        if name in controls.READING:
            project.uploads[about].set({name: value})
        elif project.choices is None:
            raise EncinaError(_("A saved tree cannot be changed. Start again from its table."))
        elif name in controls.LEARNING:
            _choose(call, project, name, value)
    except EncinaError:
        raise
    except (ValueError, TypeError, KeyError) as error:
        raise unusable() from error
    return project.back(call)


def _choose(call: Call, project: Project, name: str, value: Any) -> None:
    choices, table = project.choices, project.table(call)
    assert choices is not None
    settings_of({name: value})
    subject = choices.goal.subject
    if name == "ignore":
        choices.ticks |= dict.fromkeys(map(table.require, as_tuple(value)), False)
    elif name == "categorical":
        choices.more[name] = [*choices.more.get(name, []), *map(table.require, as_tuple(value))]
    elif name == "words":
        choices.goal.words = value
    elif name == "task":
        choices.goal = Goal(choices.goal.column, value)
    elif name == "flag":
        choices.goal.flag, choices.goal.guessed = str(value), False
    else:
        choices.more[name] = value
    if choices.goal.subject != subject:
        choices.more["monotonic"] = None

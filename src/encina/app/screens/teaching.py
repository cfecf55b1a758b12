"""Make worksheets from the open table, or start a class on it."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

from starlette.responses import Response

from encina.app.classroom import launching
from encina.app.classroom.addresses import EVERY_NETWORK, THIS_COMPUTER
from encina.app.classroom.content import USUAL_VERSIONS
from encina.app.classroom.store import SUFFIX, open_class
from encina.app.jobs import Job, Notes
from encina.app.pages import Call, Detour, download, redirect, unusable
from encina.app.project import Project
from encina.errors import EncinaError, Option, options_worded_by
from encina.lesson import folder
from encina.lesson.plan import MOST_VERSIONS, TITLES, SheetPlan
from encina.lesson.sheets import make_sheets
from encina.lesson.summary import about_the_table
from encina.options import settings_of
from encina.runtime import notices
from encina.runtime.language import _

_PLAIN_NAME = re.compile(r"\w[\w .-]{0,59}")


@dataclass
class Teaching:
    """What was last asked for, and what came of it."""

    criterion: str = "entropy"
    exercises: tuple[str, ...] = ()
    versions: int = 1
    archive: bytes = b""
    address: str = ""  # the teacher's page of the class that was started
    lines: list[str] = field(default_factory=list)


_TEACHING: WeakKeyDictionary[Project, Teaching] = WeakKeyDictionary()


def _classes() -> Path:
    """A request gives only a plain name within this folder."""
    return Path.home() / "Encina"


def _control(option: Option) -> str:
    names = {"versions": _("Versions"), "output": _("Name of the class")}
    return _("“{control}”").format(control=names.get(option.name, _("Goal")))


def show(call: Call, project: Project) -> Response:
    if project.survey(call).problem:
        raise Detour(redirect(f"{project.address}/goal"))
    return project.page(
        call,
        "teach.html",
        "teach",
        teaching=_TEACHING.get(project, Teaching()),
        titles=TITLES,
        most_versions=MOST_VERSIONS,
        folder=_classes(),
        earlier=sorted(path.stem for path in _classes().glob(f"*{SUFFIX}")),
    )


def begin(call: Call, project: Project) -> Response:
    fields, back = call.fields, f"{project.address}/teach"
    exercises, criterion = tuple(fields.getlist("exercise")), fields.get("criterion", "entropy")
    _TEACHING[project] = teaching = Teaching(criterion, exercises, call.number("versions", 1))
    table, given = project.table(call), project.survey(call).options
    options = settings_of({**given, "criterion": criterion})[0]

    def worksheets() -> None:
        sheets = make_sheets(table, options, SheetPlan(None, teaching.versions, exercises))
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in folder.contents(sheets).items():
                archive.writestr(name, text)
        minutes = max(sheet.total_minutes for sheet in sheets)
        teaching.lines = [_("About {minutes} minutes.").format(minutes=minutes)]
        teaching.lines += about_the_table(sheets)
        teaching.archive = packed.getvalue()

    def classroom() -> None:
        name = fields.get("earlier") or fields.get("name", "").strip()
        if not _PLAIN_NAME.fullmatch(name):
            raise EncinaError(_("Name the class with letters, numbers, spaces and hyphens."))
        path = _classes() / (name + SUFFIX)
        if "earlier" not in fields:
            _classes().mkdir(exist_ok=True)
            open_class(path, table, options, SheetPlan(None, USUAL_VERSIONS, exercises)).close()
        notices.check()
        host = EVERY_NETWORK if fields.get("reach") == "network" else THIS_COMPUTER
        teaching.address = launching.launch(path, host)

    def work(job: Job) -> None:
        with options_worded_by(_control), notices.heard_by(notes := Notes(job)):
            try:
                (worksheets if "sheets" in fields else classroom)()
            except EncinaError as error:
                raise EncinaError(str(error)) from error
        teaching.lines += notes.lines

    title = _("Making sheets") if "sheets" in fields else _("Starting the class")
    project.worker.start(title, work, back)
    return redirect(back)


def save(_call: Call, project: Project) -> Response:
    if not (archive := _TEACHING.get(project, Teaching()).archive):
        raise unusable()
    return download(archive, _("worksheets") + ".zip")

"""One piece of work: its files, the user's choices and the trees that they led to.

It lives in the server's memory, so a reload, Back or a second tab shows the same thing.
"""

from dataclasses import dataclass, field
from itertools import count
from typing import Any

from starlette.responses import Response

from encina.api import grow
from encina.app.goal import Choices, Goal, Survey
from encina.app.jobs import Job, Notes, Worker
from encina.app.pages import Call, Detour, page, redirect
from encina.app.uploads import Contents, Upload
from encina.app.workbench import Workbench
from encina.model.model import Model
from encina.runtime import notices
from encina.runtime.language import _
from encina.table import Table


@dataclass(eq=False)
class Result:
    """What came of one set of options."""

    options: dict[str, Any]
    grown: Model | None = None
    notes: list[str] = field(default_factory=list)
    bench: Workbench | None = None
    hold_out: float = 0.0
    # The tree built by hand, and the steps to it, while it is used in place of the grown one.
    by_hand: Model | None = None
    steps: list[str] = field(default_factory=list)

    @property
    def model(self) -> Model:
        model = self.by_hand or self.grown
        assert model is not None
        return model


@dataclass(eq=False)
class Project:
    address: str
    title: str
    uploads: dict[str, Upload] = field(default_factory=dict)  # by `Upload.about`
    opened: Result | None = None  # a saved tree, which comes with no table
    choices: Choices | None = None
    step: str = "table"  # the last one shown
    top: int = 8  # the length of the list
    flag: int | None = None  # the class that the list is about, if the tree flags none

    def __post_init__(self) -> None:
        self.worker = Worker(f"{self.address}/cancel")
        self._results: dict[str, Result] = {}
        self._survey: tuple[object, Survey] | None = None

    def page(self, call: Call, template: str, step: str, **values: Any) -> Response:
        self.step = step
        shell: dict[str, Any] = {"project": self, "step": step, "problem": self.worker.problem}
        return page(call, template, **shell | values, fix_address=f"{self.address}/fix")

    def contents(self, call: Call, about: str) -> Contents:
        upload = self.uploads[about]
        if upload.stale:
            title = _("Reading {name}").format(name=upload.title)
            self.worker.run(call, title, upload.read, "/")
        if upload.contents is None:
            raise Detour(redirect("/"))
        return upload.contents

    def table(self, call: Call) -> Table:
        """The table to learn from. Until it can be read, the way leads to its questions."""
        if "table" not in self.uploads:
            raise Detour(redirect(f"{self.address}/tree"))
        if (table := self.contents(call, "table").table) is None:
            raise Detour(redirect(f"{self.address}/table"))
        return table

    def _unknown(self, call: Call, table: Table) -> set[str]:
        """The columns that this year's file lacks, or has not filled in yet."""
        current = self.contents(call, "current").table if "current" in self.uploads else None
        if current is None:
            return set()

        def filled(name: str) -> bool:
            found = current.find(name)
            return found is not None and not current.column(found, True).is_blank().all()

        return {name for name in table.names if not filled(name)}

    def survey(self, call: Call) -> Survey:
        table, contents = self.table(call), self.contents(call, "table")
        if not contents.columns:
            raise Detour(redirect(f"{self.address}/table"))
        current = self.contents(call, "current") if "current" in self.uploads else None
        if self._survey is None or self._survey[0] != (contents, current, repr(self.choices)):
            unknown = self._unknown(call, table)
            self.choices = self.choices or Choices(Goal("", guessed=True))
            goal = self.choices.goal
            # A guess is made again when there is more to go on.
            if goal.column not in contents.columns or (goal.guessed and not self._results):
                self.choices.goal = Goal.guess(table, contents, unknown)
                self.choices.goal.words = goal.words
            survey = Survey.of(self.choices, contents, unknown)
            self._survey = (contents, current, repr(self.choices)), survey
        return self._survey[1]

    def result(self, call: Call) -> Result:
        """For the present choices. Earlier ones, if chosen again, still have their trees."""
        if self.opened is not None:
            return self.opened
        survey = self.survey(call)
        if survey.problem:
            raise Detour(redirect(f"{self.address}/goal"))
        key = repr((survey.options, self.uploads["table"].reading))
        if key not in self._results:
            for other in self._results.values():
                if other.bench and not other.bench.revision:
                    other.bench = None  # it holds a sorted copy of the table
            self._results[key] = Result(survey.options)
        return self._results[key]

    def grown(self, call: Call) -> Result:
        result, back = self.result(call), f"{self.address}/goal"

        def work(job: Job) -> None:
            with notices.heard_by(notes := Notes(job)):
                model = grow(table, **result.options).model
            result.notes, result.grown = notes.lines, model

        if result.grown is None and result.by_hand is None:
            table = self.table(call)
            self.worker.run(call, _("Growing the tree"), work, back)
            if result.grown is None:
                raise Detour(redirect(back))
        return result


class Projects:
    """All the work that is open, by number."""

    def __init__(self) -> None:
        self.open: dict[int, Project] = {}
        self._numbers = count(1)

    def add(self, title: str) -> Project:
        number = next(self._numbers)
        self.open[number] = Project(f"/work/{number}", title)
        return self.open[number]

    def of_table(self, upload: Upload) -> Project:
        project = self.add(upload.title)
        project.uploads["table"] = upload
        return project

    def find(self, call: Call) -> Project:
        if (project := self.open.get(call.request.path_params["number"])) is None:
            raise Detour(page(call, "problem.html", 404, problem=_("That work has been closed.")))
        return project

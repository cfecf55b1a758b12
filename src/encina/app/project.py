"""One piece of work: its files, the user's choices and the trees that they led to.

It lives in the server's memory, so a reload, Back or a second tab shows the same thing.
"""

from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from starlette.responses import Response

from encina.api import grow
from encina.app.controls import Question
from encina.app.goal import ROLES, Choices, Goal, GoalSurvey
from encina.app.jobs import Job, Notes, Worker
from encina.app.pages import Call, Detour, page, redirect
from encina.app.uploads import Contents, Upload
from encina.app.workbench import Workbench
from encina.errors import EncinaError
from encina.learn.column_options import settled
from encina.model.model import Model
from encina.options import Options
from encina.runtime import notices
from encina.runtime.language import _
from encina.table import Table

_STEPS = ("table", "goal", "tree", "list", "review")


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


@dataclass
class Listing:
    """How the list is made and reviewed."""

    top: int = 8
    lowest: bool = False
    flag: int | None = None  # the class to look for, if the tree flags none
    by: str = ""

    def flag_of(self, model: Model) -> int | None:
        if model.target.flag is None and self.flag in range(len(model.target.classes)):
            return self.flag
        return model.target.flag


@dataclass(eq=False)
class Project:
    address: str
    title: str
    uploads: dict[str, Upload] = field(default_factory=dict)  # by `Upload.about`
    opened: Result | None = None  # a saved tree, which comes with no table
    choices: Choices | None = None
    step: str = "table"  # the last one shown
    listing: Listing = field(default_factory=Listing)

    def __post_init__(self) -> None:
        self.worker = Worker(f"{self.address}/cancel")
        self._results: dict[str, Result] = {}
        self._survey: tuple[object, GoalSurvey] | None = None

    def page(self, call: Call, template: str, step: str, **values: Any) -> Response:
        self.step = step
        shell: dict[str, Any] = {"project": self, "step": step, "problem": self.worker.problem}
        return page(call, template, **shell | values, fix_address=f"{self.address}/fix")

    def back(self, call: Call) -> Response:
        """To the step that a form was sent from."""
        step = call.query.get("step")
        return redirect(f"{self.address}/{step if step in _STEPS else 'table'}")

    def give(self, call: Call, upload: Upload) -> None:
        """Only at the goal does this year's file untick columns: later, the tree must stay."""
        if upload.about == "current" and (choices := self.choices) is not None:
            survey = self.survey(call)
            if call.query.get("step") != "goal":
                choices.ticks = survey.ticked
            else:
                kept = choices.ticks.items()
                choices.ticks = {n: tick for n, tick in kept if not tick or n in survey.sensitive}
        self.uploads[upload.about] = upload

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

    def _unknown(self, call: Call, table: Table) -> frozenset[str]:
        """The columns that this year's file lacks, or has not filled in yet."""
        current = self.contents(call, "current") if "current" in self.uploads else Contents()
        try:
            return frozenset(settled(Options(for_table=current.table), table).for_table or ())
        except EncinaError as error:
            current.table, current.problem = None, Question.of(error, "current")
            return frozenset()

    def survey(self, call: Call) -> GoalSurvey:
        table, contents = self.table(call), self.contents(call, "table")
        if not contents.columns:
            raise Detour(redirect(f"{self.address}/table"))
        current = self.contents(call, "current") if "current" in self.uploads else None
        choices = self.choices = self.choices or Choices(Goal("", guessed=True))

        def basis() -> object:
            return contents, current, repr((choices.goal, choices.more))

        def work(_job: Job) -> None:
            unknown, goal = self._unknown(call, table), choices.goal
            # A guess is made again when there is more to go on.
            roles = [choices.more.get(name) for name in ROLES]
            free = {name: one for name, one in contents.columns.items() if name not in roles}
            if free and (goal.column not in free or (goal.guessed and not self._results)):
                guess = Goal.guess(table, [*free.values()], unknown)
                choices.goal = replace(guess, words=goal.words)
            self._survey = basis(), GoalSurvey.of(choices, contents, unknown)

        if self._survey is None or self._survey[0] != basis():
            self.worker.run(call, _("Looking at the columns"), work, "/")
        if self._survey is None or self._survey[0] != basis():
            raise Detour(redirect("/"))
        return self._survey[1].with_ticks(choices, contents)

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

"""What to find out, and from which columns: the user's choices, with a guess for each."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.app.controls import Question, choices
from encina.app.uploads import Contents
from encina.errors import EncinaError
from encina.learn.column_options import ordered
from encina.learn.features import why_useless
from encina.learn.preparation import prepare
from encina.learn.target import MOST_NUMERIC_CLASSES, read_target
from encina.learn.weights import expanded
from encina.model.diagnostics import Why
from encina.model.schema import DType, Target
from encina.model.sensitive import is_sensitive
from encina.options import Options, settings_of
from encina.runtime.language import _, exact
from encina.runtime.threads import ThreadPool
from encina.table import Column, Table
from encina.table.conditions import read_expression
from encina.table.scales import is_failing_mark
from encina.views.summaries.wording import label_text, value_text

OPERATORS = {"<": "<", "<=": "≤", ">=": "≥", ">": ">", "=": "=", "!=": "≠"}
ROLES = ("group", "time", "count")  # options that name a column
_FINAL = re.compile(r"(?<![a-z])final(?![a-z])", re.IGNORECASE)
_MARK_SCALES = (10, 20, 100)
_SECONDS_SINCE_1970 = (1e9, 3e9)


@dataclass
class Goal:
    column: str
    kind: str = "classification"  # or "regression", or "condition"
    operator: str = "<"
    value: str = ""
    labels: tuple[str, str] = ("", "")  # a condition's yes and no
    flag: str = ""
    words: str | None = None
    guessed: bool = False  # the user has not yet chosen any of the above

    @classmethod
    def about(cls, column: Column, table: Table) -> Goal:
        """The likeliest thing to want to know of a column."""
        values = column.values[~column.is_blank()]
        if not len(values):
            return cls(column.name)
        if len(scale := levels_of(column, table)) > 2:
            # The lowest word may come with several numbers: IN 2, IN 3, IN 4.
            words = [re.sub(r"[\W\d]", "", level) for level in scale]
            above = next((at for at, word in enumerate(words) if word != words[0]), 1)
            labels = (_("fails"), _("passes")) if is_failing_mark(scale[0]) else ("", "")
            return cls(column.name, "condition", "<", scale[above], labels)
        if not column.dtype.numeric:
            counts = np.bincount(values, minlength=len(column.categories))
            rarer = column.categories[counts.argmin()] if len(counts) == 2 else ""
            return cls(column.name, flag=rarer)
        distinct, counts = np.unique(values, return_counts=True)
        middle = value_text(values[np.argsort(values)[len(values) // 2]].item(), column.dtype)
        if (top := _mark_scale(column)) is not None:
            return cls(column.name, "condition", "<", exact(top // 2), (_("fails"), _("passes")))
        if column.dtype is not DType.NUMBER:
            return cls(column.name, "condition", ">=", middle)
        if len(distinct) > MOST_NUMERIC_CLASSES or len(distinct) == len(values):
            return cls(column.name, "regression", ">=", middle)
        whole = len(distinct) == 2 and not (distinct % 1).any()
        rarer = str(int(distinct[counts.argmin()])) if whole else ""
        return cls(column.name, "classification", ">=", middle, flag=rarer)

    @classmethod
    def guess(cls, table: Table, columns: list[Column], unknown: frozenset[str]) -> Goal:
        """Outcomes come last in a table, and are among the columns still `unknown` this year."""
        if example := table.example:
            name, operator, value = read_expression(example.target, table)
            if operator is None:
                return cls(name, flag=example.flag or "", guessed=True)
            yes, no = example.labels or ("", "")
            return cls(name, "condition", operator, value, (yes, no), guessed=True)
        usable = [one for one in columns if not (why_useless(one) or _holds_times(one))]
        usable = [one for one in usable if one.name not in table.aside]
        later = [one for one in usable if one.name in unknown] or usable or columns
        if _mark_scale(later[-1]):  # a gradebook's totals and additions may follow its final mark
            later = [one for one in later if _FINAL.search(one.name) and _mark_scale(one)] or later
        if table.rows <= MOST_NUMERIC_CLASSES:  # a table of counts ends with them
            later = [one for one in later if len(np.unique(one.values)) < table.rows] or later
        # A mark in words often follows the same mark in figures, which says where passing starts.
        marks = [one for one in later[-2:] if _mark_scale(one)]
        last = later[-1]
        goal = cls.about(marks[-1] if marks and len(last.categories) > 2 else last, table)
        goal.guessed = True
        return goal

    @property
    def subject(self) -> tuple[str, ...]:
        """When this changes, "more risk" no longer means what it did."""
        return self.column, self.kind, self.operator, self.flag

    def word_rules(self) -> dict[object, str]:
        """How a word among a condition's numbers can count, in the condition's own labels."""
        named = (_("Count as {label}").format(label=label) for label in self.labels)
        own: dict[object, str] = dict(zip(("yes", "no"), named, strict=True))
        return choices("words") | (own if all(self.labels) else {})

    def options(self) -> dict[str, Any]:
        if self.kind != "condition":
            flag = self.flag if self.kind == "classification" else None
            return {"target": self.column, "task": self.kind, "flag": flag or None}
        return {
            "target": f"{self.column}{self.operator}{self.value}",
            "labels": [*self.labels] if all(self.labels) else None,
            "words": self.words,
        }


def levels_of(column: Column, table: Table) -> tuple[str, ...]:
    """Its categories, lowest first, if they have a known order."""
    ranked = ordered([column], table, Options())[0].ranked
    return tuple(name for name in ranked if name in column.categories)


def _mark_scale(column: Column) -> int | None:
    """What a column of marks is out of: they reach near the top, and most are above half."""
    values = column.values[~column.is_blank()]
    if column.dtype is not DType.NUMBER or len(np.unique(values[:1000])) < 7 or values.min() < 0:
        return None
    scale = next((scale for scale in _MARK_SCALES if values.max() <= scale), None)
    if scale is None or values.max() < 0.75 * scale:
        return None
    return scale if 0.05 <= np.mean(values < scale / 2) <= 0.6 else None


def _holds_times(column: Column) -> bool:
    if column.dtype is not DType.NUMBER:
        return column.dtype.numeric
    low, high = _SECONDS_SINCE_1970
    return bool(low < np.nanmin(column.values) and np.nanmax(column.values) < high)


@dataclass
class Choices:
    """A goal, and which columns may be asked about."""

    goal: Goal
    ticks: dict[str, bool] = field(default_factory=dict)  # those that the user has changed
    more: dict[str, Any] = field(default_factory=dict)  # any other options


@dataclass(frozen=True)
class GoalSurvey:
    """What some choices mean for a table."""

    options: dict[str, Any]  # as `grow` takes them, without those at their defaults
    target: Target | None
    answers: NDArray[Any]  # those that are not blank
    problem: Question | None
    set_aside: dict[str, Why]
    sensitive: set[str]
    unknown: frozenset[str]
    ticked: dict[str, bool] = field(default_factory=dict)  # every other column but the target's

    @classmethod
    def of(cls, choices: Choices, contents: Contents, unknown: frozenset[str]) -> GoalSurvey:
        """Before any ticks: the slow part."""
        table, goal = contents.table, choices.goal
        assert table is not None
        given = {name: value for name, value in (goal.options() | choices.more).items() if value}
        if goal.kind != "condition" and "flag" not in given:
            given.pop("miss_cost", None)
        if goal.kind == "regression":
            given.pop("criterion", None)
        target, problem, answers = None, None, np.empty(0)
        try:
            target, answers = read_target(table, settings_of(given)[0])
            if "count" in given:
                answers = answers[expanded(table, given["count"])]
            answers = answers[~np.isnan(answers) if target.numeric else answers >= 0]
        except EncinaError as error:
            problem = Question.of(error, words=goal.word_rules())
        columns = [one for one in contents.columns.values() if one.name != goal.column]
        set_aside = {one.name: why for one in columns if (why := why_useless(one))}
        with suppress(EncinaError):  # Growing will say what is wrong.
            options = settings_of(given | {"words": goal.words or "skip"})[0]
            options = replace(options, ignore=(*contents.doubts,))
            for entry in prepare(table, options, ThreadPool()).dataset.set_aside:
                if entry.why not in (Why.TARGET, Why.IGNORED):
                    set_aside[entry.column] = entry.why
        sensitive = {one.name for one in columns if is_sensitive(one.name, one.categories)}
        return cls(given, target, answers, problem, set_aside, sensitive, unknown)

    def with_ticks(self, choices: Choices, contents: Contents) -> GoalSurvey:
        assert contents.table is not None
        unticked = self.sensitive | self.unknown | contents.doubts.keys()
        ticked = {
            name: choices.ticks.get(name, name not in unticked)
            for name in contents.table.names
            if name not in self.set_aside and name != choices.goal.column
        }
        options, problem = {**self.options}, self.problem
        if ignore := [name for name, tick in ticked.items() if not tick]:
            options["ignore"] = ignore
        if problem is None and not any(ticked.values()):
            problem = Question(_("Tick at least one column for the tree to ask about."))
        return replace(self, options=options, problem=problem, ticked=ticked)


def class_names(table: Table, column: str) -> list[str]:
    """The labels that could be looked out for."""
    try:
        target = read_target(table, Options(column, task="classification"))[0]
    except EncinaError:
        return []
    return [*map(label_text, target.classes)]

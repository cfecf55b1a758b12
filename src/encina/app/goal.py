"""What to find out, and from which columns: the user's choices, with a guess for each."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.app.uploads import Contents
from encina.errors import EncinaError
from encina.learn.expressions import read_expression
from encina.learn.features import judge, why_useless
from encina.learn.identifiers import find_identifiers
from encina.learn.target import MOST_NUMERIC_CLASSES, read_target
from encina.model.diagnostics import Why
from encina.model.schema import DType, Target
from encina.model.sensitive import is_sensitive
from encina.options import Options, settings_of
from encina.runtime.language import _, exact
from encina.table import Column, Table
from encina.views.summaries.wording import label_text, value_text

OPERATORS = {"<": "<", "<=": "≤", ">=": "≥", ">": ">", "=": "=", "!=": "≠"}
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
    def about(cls, column: Column) -> "Goal":
        """The likeliest thing to want to know of a column."""
        values = column.values[~column.is_blank()]
        if not len(values):
            return cls(column.name)
        if not column.dtype.numeric:
            counts = np.bincount(values, minlength=len(column.categories))
            rarer = column.categories[counts.argmin()] if len(counts) == 2 else ""
            return cls(column.name, flag=rarer)
        distinct, counts = np.unique(values, return_counts=True)
        middle = value_text(values[np.argsort(values)[len(values) // 2]].item(), column.dtype)
        if (scale := _mark_scale(column)) is not None:
            return cls(column.name, "condition", "<", exact(scale // 2), (_("fails"), _("passes")))
        if column.dtype is not DType.NUMBER:
            return cls(column.name, "condition", ">=", middle)
        if len(distinct) > MOST_NUMERIC_CLASSES:
            return cls(column.name, "regression", ">=", middle)
        whole = len(distinct) == 2 and not (distinct % 1).any()
        rarer = str(int(distinct[counts.argmin()])) if whole else ""
        return cls(column.name, "classification", ">=", middle, flag=rarer)

    @classmethod
    def guess(cls, table: Table, contents: Contents, unknown: set[str]) -> "Goal":
        """Outcomes come last in a table, and are among the columns still `unknown` this year."""
        if example := table.example:
            name, operator, value = read_expression(example.target, table)
            if operator is None:
                return cls(name, flag=example.flag or "", guessed=True)
            yes, no = example.labels or ("", "")
            return cls(name, "condition", operator, value, (yes, no), guessed=True)
        columns = [*contents.columns.values()]
        usable = [one for one in columns if not why_useless(one) and not _tells_time(one)]
        later = [one for one in usable if one.name in unknown] or usable or columns
        # A mark in words often follows the same mark in figures, which says where passing starts.
        marks = [one for one in later[-2:] if _mark_scale(one)]
        last = later[-1]
        goal = cls.about(marks[-1] if marks and len(last.categories) > 2 else last)
        goal.guessed = True
        return goal

    def options(self) -> dict[str, Any]:
        if self.kind != "condition":
            flag = self.flag if self.kind == "classification" else None
            return {"target": self.column, "task": self.kind, "flag": flag or None}
        return {
            "target": f"{self.column}{self.operator}{self.value}",
            "labels": [*self.labels] if all(self.labels) else None,
            "words": self.words,
        }


def _mark_scale(column: Column) -> int | None:
    """What a column of marks is out of: they reach near the top, and most are above half."""
    values = column.values[~column.is_blank()]
    if column.dtype is not DType.NUMBER or len(np.unique(values[:1000])) < 7 or values.min() < 0:
        return None
    scale = next((scale for scale in _MARK_SCALES if values.max() <= scale), None)
    if scale is None or values.max() < 0.75 * scale:
        return None
    return scale if 0.05 <= np.mean(values < scale / 2) <= 0.6 else None


def _tells_time(column: Column) -> bool:
    if column.dtype is not DType.NUMBER:
        return column.dtype.numeric
    low, high = _SECONDS_SINCE_1970
    return bool(low < np.nanmin(column.values) and np.nanmax(column.values) < high)


@dataclass
class Choices:
    """A goal, and which columns may be asked about."""

    goal: Goal
    ticks: dict[str, bool] = field(default_factory=dict)  # those that the user has changed
    more: dict[str, Any] = field(default_factory=dict)  # options set by a message's buttons


@dataclass(frozen=True)
class Survey:
    """What some choices mean for a table."""

    options: dict[str, Any]  # as `grow` takes them, without those at their defaults
    target: Target | None
    answers: NDArray[Any]
    problem: str | None
    set_aside: dict[str, Why]
    ticked: dict[str, bool]  # every other column but the target's
    sensitive: set[str]
    unknown: set[str]

    @property
    def known(self) -> NDArray[Any]:
        """The answers that are not blank."""
        numbers = self.answers.dtype.kind == "f"
        return self.answers[~np.isnan(self.answers) if numbers else self.answers >= 0]

    @classmethod
    def of(cls, choices: Choices, contents: Contents, unknown: set[str]) -> "Survey":
        table, goal = contents.table, choices.goal
        assert table is not None
        given = {name: value for name, value in (goal.options() | choices.more).items() if value}
        target, problem, answers = None, None, np.full(table.rows, np.nan)
        try:
            target, answers = read_target(table, settings_of(given)[0])
        except EncinaError as error:
            problem = str(error)
        columns = [one for one in contents.columns.values() if one.name != goal.column]
        classes = target is not None and not target.numeric
        set_aside = judge(columns, find_identifiers(columns, answers, classes), why_useless)
        sensitive = {one.name for one in columns if is_sensitive(one.name, one.categories)}
        unticked = sensitive | unknown | contents.doubts.keys()
        ticked = {
            name: choices.ticks.get(name, name not in unticked)
            for name in table.names
            if name not in set_aside and name != goal.column
        }
        if ignore := [name for name, tick in ticked.items() if not tick]:
            given["ignore"] = ignore
        if target is not None and not any(ticked.values()):
            problem = _("Tick at least one column for the tree to ask about.")
        return cls(given, target, answers, problem, set_aside, ticked, sensitive, unknown)


def class_names(table: Table, column: str) -> list[str]:
    """The labels that could be looked out for."""
    try:
        target = read_target(table, Options(column, task="classification"))[0]
    except EncinaError:
        return []
    return [*map(label_text, target.classes)]

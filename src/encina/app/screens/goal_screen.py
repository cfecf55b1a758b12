"""Say what to find out, and what the tree may ask about."""

import numpy as np
from starlette.responses import Response

from encina.app.goal import OPERATORS, ROLES, Choices, Goal, GoalSurvey, class_names, levels_of
from encina.app.pages import Call, count_in, redirect
from encina.app.project import Project
from encina.app.uploads import MOST_BYTES
from encina.learn.target import MOST_NUMERIC_CLASSES
from encina.model.diagnostics import Why
from encina.model.schema import DType, Target
from encina.runtime.language import _, exact
from encina.views.summaries import notes, wording
from encina.views.svg import palette

_MOST_LABELS = 30
_NO_OUTCOME = (Why.COUNTER, Why.EMPTY, Why.CONSTANT, Why.CROWDED, Why.REPEATED_IDENTIFIER)


def _preview(survey: GoalSurvey) -> tuple[str, list[tuple[float, str]]]:
    """The rows by their answer, in words and as a bar."""
    target, known = survey.target, survey.answers
    if target is None or not len(known):
        return "", []
    if target.numeric:
        mean = wording.estimate_text(float(known.mean()), float(known.std()))
        return notes.mean_text(len(known), mean, target), []
    counts = np.bincount(known, minlength=len(target.classes)).tolist()
    order = palette.class_order(target) if palette.has_own_colours(target) else []
    parts = [(counts[at] / len(known), palette.class_colour(target, at).solid) for at in order]
    return notes.makeup_text(counts, target), parts


def _costs(choices: Choices) -> dict[str, float]:
    """The usual costs of a miss, and any that a button in a message has set."""
    costs = {1, 2, 3, 5, 10, choices.more.get("miss_cost") or 1}
    return {exact(cost): cost for cost in sorted(costs)}


def _directions(target: Target | None) -> dict[int, str]:
    """What more of a column can be said to bring, by its monotonic limit."""
    if target is not None and target.numeric:
        return {1: _("a higher number"), -1: _("a lower number")}
    if target is not None and target.flag is not None and len(target.classes) == 2:
        return {1: _("more risk"), -1: _("less risk")}
    return {}


def show(call: Call, project: Project) -> Response:
    survey, table = project.survey(call), project.table(call)
    assert project.choices is not None
    goal, columns = project.choices.goal, project.contents(call, "table").columns
    column, kinds = columns[goal.column], {}
    labels = class_names(table, goal.column)
    scale = levels_of(column, table)
    if column.dtype.numeric or len(scale) > 2:
        kinds["condition"] = _("Whether it passes a limit")
    if column.dtype is DType.NUMBER:
        kinds["regression"] = _("The number itself")
    if kinds and 0 < len(labels) <= MOST_NUMERIC_CLASSES:
        kinds["classification"] = _("Which value it is")
    found = [*column.words, *(name for name in column.categories if scale and name not in scale)]
    current = project.uploads.get("current")
    return project.page(
        call,
        "goal.html",
        "goal",
        survey=survey,
        goal=goal,
        positions={name: at for at, name in enumerate(table.names)},
        candidates=[name for name in columns if survey.set_aside.get(name) not in _NO_OUTCOME],
        kinds=kinds,
        operators=OPERATORS,
        labels=labels[:_MOST_LABELS],
        words=goal.word_rules() if found and goal.words else {},
        found=found[:4],
        scale=scale,
        preview=_preview(survey),
        more=project.choices.more,
        costs=_costs(project.choices),
        directions=_directions(survey.target),
        ordered=[
            name
            for name in survey.ticked
            if name in columns and name not in project.choices.more.get("categorical", ())
            if columns[name].dtype.numeric or levels_of(columns[name], table)
        ],
        current=current,
        most_bytes=MOST_BYTES,
    )


def choose(call: Call, project: Project) -> Response:
    """The form is sent at each change, so nothing that is chosen is ever only in the page."""
    survey, names, fields = project.survey(call), project.table(call).names, call.fields
    choices, columns = project.choices, project.contents(call, "table").columns
    assert choices is not None
    goal, named = choices.goal, dict(enumerate(names))
    column = named.get(call.number("column", -1), goal.column)
    ticked = {*map(count_in, fields.getlist("ask"))}
    for at in map(count_in, fields.getlist("offered")):
        if at in named and survey.ticked.get(named[at]) != (at in ticked):
            choices.ticks[named[at]] = at in ticked
    for role in ROLES:
        choices.more[role] = named.get(call.number(role, -1))
    choices.more["leaves"] = None  # a size picked for the last tree says nothing of the next
    choices.more["shuffle"] = "shuffle" in fields
    cost = _costs(choices).get(fields.get("miss_cost", ""), 1)
    choices.more["max_depth"] = call.number("max_depth") or None
    choices.more["criterion"] = "gini" if fields.get("criterion") == "gini" else None
    choices.more["miss_cost"] = cost if cost > 1 else None
    ways = {name: fields.get(f"way-{at}", "") for at, name in named.items()}
    choices.more["monotonic"] = {name: int(way) for name, way in ways.items() if way in ("1", "-1")}
    if call.number("column") != call.number("shown") and column in columns:
        choices.goal = Goal.about(columns[column], project.table(call))
        choices.more["miss_cost"] = None
    else:
        kind, operator = fields.get("kind", goal.kind), fields.get("operator", goal.operator)
        changed = Goal(
            column if column in columns else goal.column,
            kind if kind in ("condition", "regression", "classification") else goal.kind,
            operator if operator in OPERATORS else goal.operator,
            fields.get("value", goal.value).strip(),
            (fields.get("yes", goal.labels[0]).strip(), fields.get("no", goal.labels[1]).strip()),
            fields.get("flag", goal.flag),
            fields.get("words", goal.words),
        )
        if changed.options() != goal.options() or changed.labels != goal.labels:
            choices.goal = changed
    if choices.goal.subject != goal.subject:
        choices.more["monotonic"] = None
    return redirect(f"{project.address}/{'tree' if 'grow' in fields else 'goal'}")

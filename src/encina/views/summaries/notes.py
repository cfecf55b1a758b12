"""Sentences about the table and its target, which trees and rankings share."""

from collections.abc import Sequence

from encina.errors import Option
from encina.model.diagnostics import SetAside, Why
from encina.model.schema import Target
from encina.model.splits import NO, YES
from encina.runtime.language import _, ngettext, whole
from encina.views.summaries import wording


def makeup_text(counts: Sequence[int], target: Target) -> str:
    """ "395 rows; G3 < 10 in 130 (33%)", or the count of each class when none is flagged."""
    rows = sum(counts)
    if target.flag is not None:
        return _("{rows}; {outcome} in {count} ({share}).").format(
            rows=wording.rows_text(rows),
            outcome=(wording.class_text if wording.is_labelled(target) else wording.outcome_text)(
                target, target.flag
            ),
            count=whole(counts[target.flag]),
            share=wording.share_percent(counts[target.flag] / rows),
        )
    order = sorted(range(len(counts)), key=lambda position: -counts[position])
    classes = [f"{wording.class_text(target, at)} ({whole(counts[at])})" for at in order]
    return f"{wording.rows_text(rows)}; {target.feature.name}: {wording.names_text(classes)}."


def mean_text(rows: int, mean: str, target: Target) -> str:
    line = _("{rows}; {column} averages {mean}.")
    if target.median:
        line = _("{rows}; the median of {column} is {mean}.")
    return line.format(rows=wording.rows_text(rows), column=target.feature.name, mean=mean)


def label_lines(target: Target) -> list[str]:
    """Which of the user's labels means what, since they are easily given the wrong way round."""
    if not wording.is_labelled(target):
        return []
    line = _('"{yes}" means {condition}, and "{no}" means {opposite}.')
    return [
        line.format(
            yes=wording.class_text(target, YES),
            condition=wording.outcome_text(target, YES),
            no=wording.class_text(target, NO),
            opposite=wording.outcome_text(target, NO),
        )
    ]


def task_lines(target: Target, criterion: str) -> list[str]:
    """Which task a column of numbers was taken for. Other targets leave no choice."""
    column = target.feature.name
    if target.numeric and criterion != "variance":
        return []
    if target.numeric:
        line = _(
            "{column} is taken as a number to estimate (regression); "
            "{fix} takes its values as classes."
        )
        return [line.format(column=column, fix=Option("task", "classification"))]
    if target.condition is None and all(type(name) in (int, float) for name in target.classes):
        line = _(
            "The values of {column} are taken as classes (classification); "
            "{fix} estimates it as a number."
        )
        return [line.format(column=column, fix=Option("task", "regression"))]
    return []


def data_cautions(binned: Sequence[str], simulated: bool) -> list[str]:
    lines = []
    if binned:
        line = _("Thresholds for {columns} were chosen among quantile bins, not every value.")
        lines.append(line.format(columns=wording.names_text(binned)))
    if simulated:
        lines.append(_("This table is simulated: it describes nothing real."))
    return lines


def weight_lines(target: Target, weighted: bool = False) -> list[str]:
    if target.weight is not None:
        line = _("Rows are weighted by {column}; the counts shown are plain rows.")
        return [line.format(column=target.weight)]
    return [_("Rows are weighted; the counts shown are plain rows.")] if weighted else []


def left_out(set_aside: Sequence[SetAside], blank_targets: int, copies: int = 0) -> list[str]:
    """The columns and rows that played no part, with the reasons."""
    by_reason: dict[Why, list[str]] = {}
    for entry in set_aside:
        by_reason.setdefault(entry.why, []).append(entry.column)
    lines = []
    if by_reason:
        parts = [
            f"{wording.names_text(names)} ({wording.why_text(why)})"
            for why, names in by_reason.items()
        ]
        lines.append(_("Left out: {columns}.").format(columns=", ".join(parts)))
    if blank_targets:
        line = ngettext(
            "{rows} row with a blank target was left out.",
            "{rows} rows with a blank target were left out.",
            blank_targets,
        )
        lines.append(line.format(rows=whole(blank_targets)))
    if copies:
        lines.append(_("{rows} copied rows were left out.").format(rows=whole(copies)))
    return lines

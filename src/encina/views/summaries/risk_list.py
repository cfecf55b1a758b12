"""A list of who is at risk, to print, with a page about each row on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from encina.model.sensitive import is_sensitive
from encina.model.splits import Form
from encina.runtime.language import _, listing, whole
from encina.views.summaries import wording
from encina.views.summaries.changes import Change
from encina.views.summaries.notes import data_cautions, label_lines
from encina.views.summaries.risk_notes import sensitive_lines
from encina.views.summaries.rules import Rulebook
from encina.views.summaries.score_summary import summarise_score
from encina.views.summaries.spoken import Speaker, comparison_words, limit_words, outcome_words

_MOST_DOTS, _MOST_COLUMNS = 200, 5


class Case(NamedTuple):
    """What is known of one row."""

    row: int  # counted from zero
    name: str
    values: Mapping[str, str]  # its own, as text, for the columns that count; empty for a blank
    blanks: frozenset[str]  # the columns where it has no value, or only a word
    node: int  # where it ends
    stop: int | None  # the first question that never saw its value
    change: Change | None


class Step(NamedTuple):
    """A node on a row's way down, and the training rows that got that far."""

    question: str  # that led here; empty at the root
    answer: str  # with the row's own value
    record: str  # "21 of 29", or a mean
    share: float | None  # of the counted class


@dataclass(frozen=True)
class CasePage:
    """All that is said of one row. It names no other."""

    row: int  # counted from one
    name: str
    values: list[tuple[str, str]]  # column, own value
    answer: str
    warned: bool
    figure: str  # its chance as a percentage, or its estimate
    share: float | None  # the same chance
    reason: str  # a sentence to read aloud
    check: str  # why a person must look at it, if so
    everyone: str  # the same count over all training rows
    dots: tuple[int, int] | None  # to draw: how many of how many
    steps: list[Step]
    record_heading: str
    change: list[str]


@dataclass(frozen=True)
class RiskList:
    title: str
    opening: list[str]
    cautions: list[str]
    name_heading: str
    figure_heading: str
    columns: list[str]  # those of each page's `values` that the list shows
    listed: list[CasePage]
    to_check: list[CasePage]  # rows that need review and are not among the `listed`
    notes: list[str]
    identities: Mapping[str, Sequence[str]]  # by column: what tells each listed row from the others


def case_page(speaker: Speaker, case: Case, rulebook: Rulebook | None = None) -> CasePage:
    model, target, node, plain = speaker.model, speaker.target, case.node, speaker.plain
    rulebook = rulebook or Rulebook(model, wording.MOST_CATEGORIES)
    conditions = [
        limit_words(
            one, blank=one.feature.name in case.blanks or (one.takes_blanks and one.blanks_seen)
        )
        for one in rulebook.limits(node)
    ]
    everyone = speaker.record(0, beside=node, everyone=True) + "."
    reason = everyone
    if conditions:
        line = _("{record}. They had {conditions}.")
        reason = line.format(conditions=listing(conditions), record=speaker.record(node))
    share = dots = None
    figure, heading = wording.answer_text(model, node), target.feature.name
    if not target.numeric:
        counted = speaker.counted(node)
        share, rows = float(model.estimates[node, counted]), model.rows(node)
        figure, heading = wording.share_percent(share), outcome_words(target, counted)
        dots = (int(model.counts[node, counted]), rows) if rows <= _MOST_DOTS else None
    return CasePage(
        row=case.row + 1,
        name=case.name,
        values=[(plain(name), value or _("(blank)")) for name, value in case.values.items()],
        answer=wording.answer_text(model, node),
        warned=not target.numeric and wording.is_warned(target, int(model.answers[node])),
        figure=figure,
        share=share,
        reason=plain(reason),
        check=plain(_check_text(speaker, case)),
        everyone=plain(everyone) if conditions else "",
        dots=dots,
        steps=_steps(speaker, case),
        record_heading=plain(heading),
        change=[*map(plain, _change_lines(speaker, case, rulebook))],
    )


def _check_text(speaker: Speaker, case: Case) -> str:
    if case.stop is None or (question := speaker.model.split(case.stop)) is None:
        return ""
    if value := case.values[question.column]:
        line = _(
            '{column} says "{value}", which no earlier case had here, so the tree cannot tell.'
        )
    else:
        line = _("{column} is blank, as no earlier case was here, so the tree cannot tell.")
    return line.format(column=question.column, value=value)


def _steps(speaker: Speaker, case: Case) -> list[Step]:
    model = speaker.model

    def step(question: str, answer: str, node: int) -> Step:
        if model.target.numeric:
            return Step(question, answer, wording.answer_text(model, node), None)
        count, rows = int(model.counts[node, speaker.counted(node, case.node)]), model.rows(node)
        return Step(question, answer, wording.share_text(count, rows), count / rows)

    steps = [step("", _("All earlier {noun}").format(noun=speaker.noun), 0)]
    for node, branch in model.path(case.node):
        split = model.split(node)
        assert split is not None
        own = case.values[split.column] or _("(blank)")
        question, answer = wording.question_text(split, wording.MOST_CATEGORIES), own
        if split.threshold is not None or (split.ordinal and len(split.categories) > 1):
            lowest = split.categories[0] if split.threshold is None else split.threshold
            words = comparison_words(model.features[model.splits["column"][node]], ">=", lowest)
            question = _("{statement}?").format(statement=words)
        if split.form is not Form.EACH:
            line = _("Yes: {value}") if branch else _("No: {value}")
            answer = line.format(value=own)
        steps.append(step(speaker.plain(question), answer, model.children(node)[branch]))
    return steps


def _change_lines(speaker: Speaker, case: Case, rulebook: Rulebook) -> list[str]:
    """Nothing for a row to check, or if the only way elsewhere is to be someone else."""
    if case.change is None or case.stop is not None:
        return []
    limits = case.change.limits(rulebook)
    if any(is_sensitive(one.feature.name, one.feature.categories) for one in limits):
        return []
    line = _("With {conditions} and the rest the same, it would be another group. {record}.")
    record = speaker.record(case.change.leaf, beside=case.node)
    return [
        line.format(conditions=listing(map(limit_words, limits)), record=record),
        _(
            "This describes earlier {noun}. It is no promise of what that change would bring."
        ).format(noun=speaker.noun),
    ]


def summarise_list(
    speaker: Speaker,
    listed: Sequence[Case],
    to_check: Sequence[Case],
    *,
    rows: int,
    name_heading: str,
    identities: Mapping[str, Sequence[str]],
    notes: Sequence[str] = (),
) -> RiskList:
    """`rows` is how many the table has. `notes` say how the list is ordered."""
    model, plain = speaker.model, speaker.plain
    rulebook, unseen = Rulebook(model, wording.MOST_CATEGORIES), model.diagnostics.unseen
    line = _("{shown} of {rows} {noun}, by a tree that learnt from {earlier} earlier ones.")
    opening = line.format(
        shown=whole(len(listed)), rows=whole(rows), noun=speaker.noun, earlier=whole(model.rows(0))
    )
    score = summarise_score(unseen, model) if unseen else None
    cases = [*listed, *to_check]
    return RiskList(
        title=plain(speaker.title),
        opening=[opening, *map(plain, label_lines(model.target))],
        cautions=[*sensitive_lines(model), *(score.cautions if score else [])],
        name_heading=name_heading,
        identities=identities,
        figure_heading=plain(speaker.figure_heading),
        columns=[*map(plain, cases[0].values)][:_MOST_COLUMNS] if cases else [],
        listed=[case_page(speaker, case, rulebook) for case in listed],
        to_check=[case_page(speaker, case, rulebook) for case in to_check],
        notes=[
            *map(plain, filter(None, notes)),
            *map(plain, score.lines[:1] if score else []),
            *data_cautions((), model.diagnostics.simulated),
        ],
    )

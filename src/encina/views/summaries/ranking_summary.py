"""Everything that is said of a ranking."""

from dataclasses import dataclass
from typing import NamedTuple

from encina.model.diagnostics import RankedSplits
from encina.runtime.language import _, fixed, rounded
from encina.views.summaries import notes, steps, wording
from encina.views.summaries.comparison import MOST_BRANCHES, Comparison, compare, threshold_sections
from encina.views.summaries.impurities import words_for
from encina.views.summaries.parts import Section

USUAL_QUESTIONS = 15


class WorkedQuestion(NamedTuple):
    question: str
    steps: list[str]
    chosen: bool


@dataclass(frozen=True)
class RankingSummary:
    headline: str
    opening: list[str]
    recommendation: str
    doubts: list[str]  # about the recommendation
    comparison: Comparison
    unlisted: int  # questions left out of the comparison
    notes: list[str]
    sections: list[Section]
    before: list[str]  # the arithmetic before any question; empty unless some are `worked`
    worked: list[WorkedQuestion]


def summarise_ranking(
    ranked: RankedSplits, most: int | None = USUAL_QUESTIONS, worked: int = 0
) -> RankingSummary:
    """Lists `most` questions, or all, and works out `worked`. Both add the recommended one."""
    target, criterion, everyone = ranked.target, ranked.criterion, ranked.everyone
    best = ranked.recommended
    listed = {
        at: scored
        for at, scored in enumerate(ranked.questions)
        if most is None or at < most or at == best
    }
    chosen = None if best is None else listed[best].split
    comparison = compare([*listed.values()], chosen, target, criterion, most and MOST_BRANCHES)
    workings = [
        WorkedQuestion(
            wording.question_text(scored.split),
            steps.question_working(everyone, scored, target, criterion),
            at == best,
        )
        for at, scored in listed.items()
        if worked and (at < worked or at == best)
    ]
    return RankingSummary(
        headline=_("Which question tells most about {target}?").format(
            target=wording.target_text(target)
        ),
        opening=[
            _opening(ranked),
            *notes.label_lines(target),
            *notes.task_lines(target, criterion),
        ],
        recommendation=_recommendation(ranked),
        doubts=_doubts(ranked),
        comparison=comparison,
        unlisted=len(ranked.questions) - len(listed),
        notes=[
            *comparison.notes,
            *notes.weight_lines(target, everyone.inflation > 1),
            *notes.left_out(ranked.set_aside, ranked.blank_targets),
            *notes.data_cautions(ranked.binned, ranked.simulated),
        ],
        sections=threshold_sections(ranked.sweeps, target),
        before=steps.group_working(_("Before asking"), everyone, target, criterion)
        if worked
        else [],
        worked=workings,
    )


def _opening(ranked: RankedSplits) -> str:
    """The rows before any question, and how mixed they are."""
    everyone, target = ranked.everyone, ranked.target
    if target.numeric:
        variance = _(words_for(ranked.criterion).sentence).format(
            variance=rounded(everyone.entropy)
        )
        mean = wording.estimate_text(everyone.mean, everyone.variance**0.5)
        return f"{notes.mean_text(everyone.rows, mean, target)} {variance}"
    entropy = _("Entropy {entropy} bits.").format(entropy=fixed(everyone.entropy))
    gini = f" Gini {fixed(everyone.gini)}." if ranked.criterion == "gini" else ""
    return f"{notes.makeup_text(everyone.counts, target)} {entropy}{gini}"


def _recommendation(ranked: RankedSplits) -> str:
    if ranked.recommended is None:
        return _("No question separates these rows.")
    question = ranked.questions[ranked.recommended].split
    return _("Ask first: {question}").format(
        question=wording.question_text(question, wording.MOST_CATEGORIES)
    )


def _doubts(ranked: RankedSplits) -> list[str]:
    """Why the recommended question is not the highest, and whether it may be luck."""
    if ranked.recommended is None:
        return []
    chosen = ranked.questions[ranked.recommended]
    top = max(ranked.questions, key=lambda scored: scored.score)
    lines = []
    if top.score > chosen.score * (1 + 1e-9):
        line = _(
            "{column} scores higher, but it has more ways to split the rows and so to be lucky. "
            "Allowing for that, it falls behind."
        )
        lines.append(line.format(column=top.column))
    if chosen.by_chance:
        lines.append(_("With these rows, chance alone could produce a gain like this one."))
    return lines

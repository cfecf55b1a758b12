"""What a ranking means, in sentences."""

from collections.abc import Sequence

from encina.model.diagnostics import RankedSplits
from encina.model.schema import Target
from encina.model.splits import YES, Form, Split
from encina.model.statistics import NodeStats, ScoredSplit
from encina.runtime.language import _, fixed, rounded, whole
from encina.views.summaries.notes import weight_lines
from encina.views.summaries.wording import (
    class_text,
    estimate_text,
    names_text,
    outcome_text,
    question_text,
    rows_text,
    share_percent,
    share_text,
    subject_text,
)

MOST_CATEGORIES = 5


def task_line(target: Target) -> str | None:
    """Which task a numeric column was taken for. Other targets leave no choice."""
    if target.numeric:
        line = _(
            "{column} is taken as a number to estimate (regression); "
            "--task classification takes its values as classes."
        )
    elif target.condition is None and all(type(name) in (int, float) for name in target.classes):
        line = _(
            "The values of {column} are taken as classes (classification); "
            "--task regression estimates it as a number."
        )
    else:
        return None
    return line.format(column=target.feature.name)


def makeup_text(counts: Sequence[int], target: Target) -> str:
    """ "395 rows; G3 < 10 in 130 (33%)", or the count of each class when none is flagged."""
    rows = sum(counts)
    if target.flag is not None:
        return _("{rows}; {outcome} in {count} ({share}).").format(
            rows=rows_text(rows),
            outcome=outcome_text(target, target.flag),
            count=whole(counts[target.flag]),
            share=share_percent(counts[target.flag] / rows),
        )
    order = sorted(range(len(counts)), key=lambda position: -counts[position])
    classes = [f"{class_text(target, at)} ({whole(counts[at])})" for at in order]
    return f"{rows_text(rows)}; {target.feature.name}: {names_text(classes)}."


def mean_text(rows: int, mean: str, target: Target) -> str:
    line = _("{rows}; {column} averages {mean}.")
    return line.format(rows=rows_text(rows), column=target.feature.name, mean=mean)


def opening(everyone: NodeStats, target: Target, criterion: str) -> str:
    """The rows before any question, and how mixed they are."""
    if target.numeric:
        variance = _("Variance {variance}.").format(variance=rounded(everyone.entropy))
        mean = estimate_text(everyone.mean, everyone.entropy**0.5)
        return f"{mean_text(everyone.rows, mean, target)} {variance}"
    parts = [
        makeup_text(everyone.counts, target),
        _("Entropy {entropy} bits.").format(entropy=fixed(everyone.entropy)),
    ]
    if criterion == "gini":
        parts.append(f"Gini {fixed(everyone.gini)}.")
    return " ".join(parts)


def recommendation(ranked: RankedSplits) -> str:
    if ranked.recommended is None:
        return _("No question separates these rows.")
    question = ranked.questions[ranked.recommended].split
    return _("Ask first: {question}").format(question=question_text(question, MOST_CATEGORIES))


def doubts(ranked: RankedSplits) -> list[str]:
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


def mark_notes(shown: Sequence[ScoredSplit]) -> list[str]:
    """What the marks beside these questions mean."""
    lines = []
    if any(scored.tied for scored in shown):
        lines.append(
            _(
                "tie: the same score as the question above. The earlier column wins, "
                "then the lower threshold."
            )
        )
    if any(scored.by_chance for scored in shown):
        lines.append(_("chance: a column of pure noise could well score this much."))
    return lines


def notes(ranked: RankedSplits, positions: Sequence[int]) -> list[str]:
    """What to know to read the questions at these positions."""
    shown = [ranked.questions[position] for position in positions]
    return mark_notes(shown) + weight_lines(ranked.target, ranked.everyone.inflation > 1)


def _watched(target: Target) -> int | None:
    """The one class whose counts tell the story, if there is one."""
    return 1 if target.flag is None and len(target.classes) == 2 else target.flag


def _names_fit(target: Target) -> bool:
    """Whether a group is best told by its commonest class, as with a few short names."""
    return len(target.classes) <= 5 and all(len(str(label)) <= 10 for label in target.classes)


def group_subject(target: Target) -> str:
    """What `group_text` tells."""
    if target.numeric:
        return _("Mean (rows)")
    if (watched := _watched(target)) is not None:
        return subject_text(target, watched)
    return _("Commonest") if _names_fit(target) else _("Entropy (rows)")


def group_text(group: NodeStats, target: Target) -> str:
    if not group.rows:
        return "–"
    if target.numeric:
        return f"{estimate_text(group.mean, group.entropy**0.5)} ({whole(group.rows)})"
    if (watched := _watched(target)) is not None:
        return share_text(group.counts[watched], group.rows)
    if not _names_fit(target):
        return f"{fixed(group.entropy)} ({whole(group.rows)})"
    commonest = group.counts.index(max(group.counts))
    return f"{class_text(target, commonest)}: {share_text(group.counts[commonest], group.rows)}"


def question_line(question: Split) -> str:
    """The question, and where blanks go if there were any."""
    text = question_text(question, MOST_CATEGORIES)
    if not question.blanks_seen or question.form in (Form.BLANK, Form.EACH):
        return text
    answer = _("yes") if question.blank_branch == YES else _("no")
    return f"{text} " + _("(blank: {answer})").format(answer=answer)

"""The exercises that follow from one sample, with their answers."""

from dataclasses import dataclass

from encina.lesson.picking import questions_of
from encina.lesson.sample import Group, Sample, Working, winners
from encina.views.summaries.rules import rule_text

THRESHOLDS_TRIED = 3


@dataclass(frozen=True)
class Relabelling:
    """The same two questions after one row's label changes."""

    row: int  # counted from one, as on the sheet
    old: str
    new: str
    workings: list[Working]


@dataclass(frozen=True)
class MixedBranch:
    """Where one answer to the winning question leads."""

    rule: str  # for the key alone, since it names the winner
    rows: list[int]  # counted from one
    group: Group
    workings: list[Working]  # none if no column divides it


@dataclass(frozen=True)
class Thresholds:
    """One numeric column, cut in several places."""

    column: str
    workings: list[Working]
    # The sheet's own (value, label) pairs in order. Empty when the counts come from an example.
    line: list[tuple[float, str]]
    labels: tuple[str, ...]
    rival: Working | None = None


def threshold_column(sample: Sample) -> str | None:
    """A numeric column with enough values to try; if possible not the one that wins anyway."""
    names = [working.split.column for working in sample.best_questions()]
    numeric = [name for name in names[1:] + names[:1] if sample.is_numeric(name)]
    return next((n for n in numeric if len(set(sample.columns[n])) > THRESHOLDS_TRIED), None)


def two_questions(sample: Sample, order: tuple[str, ...]) -> list[Working]:
    """The winner and one rival, in the columns' order so that place gives nothing away."""
    winner, *competitors = questions_of(sample)
    kept_for_later = threshold_column(sample)
    rival = min(competitors, key=lambda working: working.split.column == kept_for_later)
    return _in_column_order([winner, rival], order)


def _in_column_order(workings: list[Working], order: tuple[str, ...]) -> list[Working]:
    return sorted(workings, key=lambda w: (order.index(w.split.column), w.split.threshold or 0))


def change(sample: Sample, workings: list[Working]) -> Relabelling:
    """Move one row from the second commonest label to the commonest, or back if it is alone."""
    counts = dict(zip(sample.labels, sample.everyone.counts, strict=True))
    by_count = sorted(sample.labels, key=lambda label: -counts[label])
    old, new = by_count[1], by_count[0]
    if counts[old] == 1:
        old, new = new, old
    row = max(row for row, label in enumerate(sample.outcomes) if label == old)
    changed = sample.relabelled(row, new)
    return Relabelling(row + 1, old, new, [changed.asked(working.split) for working in workings])


def mixed_branches(
    sample: Sample, first: list[Working], order: tuple[str, ...]
) -> list[MixedBranch]:
    """Each tries both first questions, so as not to tell which won, and any that beats them."""
    stump = sample.tree(depth=1)
    leaves = {leaf: sample.rows_in(stump, leaf) for leaf in stump.children(0)}
    branches = []
    for leaf, rows in sorted(leaves.items(), key=lambda item: item[1]):
        if (part := sample.take(rows)).everyone.pure:
            continue
        workings = []
        if best := part.best_questions()[:1]:
            workings = [part.asked(working.split) for working in first]
            if winners(workings + best) == best:
                workings = _in_column_order(workings + best, order)
        numbers = [row + 1 for row in rows]
        branches.append(MixedBranch(rule_text(stump, leaf), numbers, part.everyone, workings))
    return branches


def thresholds(sample: Sample) -> Thresholds | None:
    """The best threshold of a column among others spread along it."""
    column = threshold_column(sample)
    if column is None:
        return None
    every = sample.at_thresholds(column)
    tried = [every.index(winners(every)[0])]
    while len(tried) < THRESHOLDS_TRIED:
        # The ends count as taken, since a threshold there cuts off a single row.
        taken = [*tried, -1, len(every)]
        tried.append(max(range(len(every)), key=lambda i: min(abs(i - j) for j in taken)))
    line = sorted(zip(sample.numbers(column), sample.outcomes, strict=True))
    return Thresholds(column, [every[i] for i in sorted(tried)], line, sample.labels)

"""Draw rows worth teaching from: every label present, and a clear but imperfect winner."""

from collections.abc import Iterator
from random import Random

import numpy as np

from encina.errors import Option
from encina.lesson.material import no_questions
from encina.lesson.sample import SAME_GAIN, Sample, Working
from encina.runtime.language import _
from encina.runtime.notices import check, note

TRIES = 100
# The winner leads by more than any rounding could hide.
CLEAR_LEAD = 0.08

Answers = tuple[tuple[tuple[int, ...], ...], ...]


def questions_of(sample: Sample) -> list[Working]:
    """What a sheet may ask first, best first."""
    questions = sample.best_questions()
    if len(questions) == 1 and sample.is_numeric(column := questions[0].split.column):
        others = sample.at_thresholds(column)
        others = [other for other in others if other.split != questions[0].split]
        questions += sorted(others, key=lambda other: other.gain)[len(others) // 2 :][:1]
    return questions


def samples(pool: Sample, rows: int, random: Random) -> Iterator[Sample]:
    """One sample after another, each with answers of its own where the pool allows."""
    if rows >= len(pool.outcomes):
        yield from _whole(pool, random)
    used: set[Answers] = set()
    while True:
        sample, questions = _best_draw(pool, rows, random, used)
        used.add(_answers(questions))
        yield sample


def _whole(pool: Sample, random: Random) -> Iterator[Sample]:
    if len(questions_of(pool)) < 2:
        raise no_questions()
    yield pool
    note(
        _(
            "Every version holds the whole table, so the first gains are the same in all. "
            "A lower {option} gives each its own."
        ).format(option=Option("rows"))
    )
    while True:
        yield pool.shuffled(random)


def _best_draw(
    pool: Sample, rows: int, random: Random, used: set[Answers]
) -> tuple[Sample, list[Working]]:
    by_label: dict[str, list[int]] = {label: [] for label in pool.labels}
    for row, label in enumerate(pool.outcomes):
        by_label[label].append(row)
    found, trends = [], _trends(pool)
    for _try in range(TRIES):
        check()
        sample = pool.take(_draw(list(by_label.values()), rows, random))
        questions = questions_of(sample)
        if len(questions) >= 2:
            virtues = (_answers(questions) not in used, *_virtues(sample, questions, trends))
            found.append((virtues, sample, questions))
            if all(virtues):
                break
    if not found:
        raise no_questions()
    _virtues_found, sample, questions = max(found, key=lambda draw: draw[0])
    return sample, questions


def _draw(by_label: list[list[int]], rows: int, random: Random) -> list[int]:
    """A fair part of the sample for each label, however rare, and the rest as they come."""
    fair_part = max(1, 2 * rows // (3 * len(by_label)))
    taken = [row for own in by_label for row in random.sample(own, min(fair_part, len(own)))]
    spare = random.sample(range(total := sum(map(len, by_label))), min(total, 2 * rows))
    taken += [row for row in spare if row not in taken][: rows - len(taken)]
    random.shuffle(taken)
    return taken


def _virtues(sample: Sample, questions: list[Working], trends: list[bool]) -> tuple[bool, ...]:
    """What makes a sample good to teach from, the most important first."""
    winner, runner_up, *_others = questions
    sizes = [group.rows for group in winner.groups]
    others = [group.rows for working in questions[1:] for group in working.groups]
    # Gains are compared with the most that two labels can be mixed: 1 bit, or a Gini of a half.
    unit = sample.measure.of((1, 1))
    return (
        winner.gain - runner_up.gain > SAME_GAIN,
        winner.after > SAME_GAIN,
        winner.gain - runner_up.gain >= CLEAR_LEAD * unit,
        # Labels in equal numbers make the first entropy a round number, which teaches little.
        len(set(sample.everyone.counts)) > 1,
        len(questions) >= len(sample.columns),
        min(sizes) > 1,
        # The sample should not contradict the table that it came from.
        _trends(sample) == trends,
        winner.gain >= 0.3 * unit,
        any(group.pure for group in winner.groups),
        questions[-1].gain >= 0.1 * unit,
        min(others) > 1,
        winner.split.column == next(iter(sample.columns)),
    )


def _trends(sample: Sample) -> list[bool]:
    """For each numeric column, whether the first label goes with its higher values."""
    first = np.array(sample.outcomes) == sample.labels[0]
    numeric = (np.array(sample.numbers(name)) for name in sample.columns if sample.is_numeric(name))
    places = (np.searchsorted(np.sort(values), values) for values in numeric)
    return [bool(place[first].mean() > place.mean()) for place in places]


def _answers(questions: list[Working]) -> Answers:
    """What a pupil could copy from a neighbour."""
    return tuple(tuple(group.counts for group in working.groups) for working in questions[:2])

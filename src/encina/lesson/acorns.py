"""The worked example, which the last exercise plays with. It gives no answer of a sheet away."""

from dataclasses import dataclass
from functools import cache
from itertools import product

from encina.lesson.measures import Measure
from encina.lesson.sample import Sample, Value, Working, winners
from encina.model.schema import Feature, Target
from encina.model.statistics import NodeStats, ScoredSplit
from encina.runtime.language import _, speaking

WATERED = (True,) * 5 + (False,) * 3
SUN = (7, 4, 8, 2, 6, 5, 1, 3)  # hours a day
SPROUTED = (True,) * 6 + (False,) * 2
THRESHOLDS = tuple(range(2, 9))
# Counted from one: the only acorn that sprouted without water, or did not with it.
ODD_ONE = 1 + [wet == grew for wet, grew in zip(WATERED, SPROUTED, strict=True)].index(False)


@dataclass(frozen=True)
class Planted:
    sample: Sample
    by_water: Working
    by_sun: list[Working]  # at each of THRESHOLDS
    best_threshold: int
    changed: list[float]  # the gains of those questions, had acorn 2 not sprouted
    gains: dict[str, float]  # under any labels


@cache
def planted(measure: Measure, language: str) -> Planted:
    """It is the same on every page of a lesson, so it is worked out once."""
    with speaking(language):
        sample = _sample(measure)
        water, sun = sample.columns
        by_water = next(one for one in sample.best_questions() if one.split.column == water)
        by_sun = sample.at_thresholds(sun, THRESHOLDS)
        best = THRESHOLDS[by_sun.index(winners(by_sun)[0])]
        other = sample.relabelled(1, sample.labels[1])
        changed = [other.asked(one.split).gain for one in (by_water, *by_sun)]
        return Planted(sample, by_water, by_sun, best, changed, _every_gain(sample))


def _sample(measure: Measure) -> Sample:
    labels = (_("sprouted"), _("did not"))
    columns: dict[str, tuple[Value, ...]] = {
        _("Watered"): tuple(_("yes") if watered else _("no") for watered in WATERED),
        _("Sun"): SUN,
    }
    outcomes = tuple(labels[not sprouted] for sprouted in SPROUTED)
    return Sample(columns, Target(Feature("acorn"), labels), outcomes, measure)


def _every_gain(sample: Sample) -> dict[str, float]:
    """By "rows on the yes side, sprouted among them, sprouted among the rest"."""
    split, rows, gains = sample.best_questions()[0].split, len(SUN), {}
    for size in range(1, rows):
        for inside, outside in product(range(size + 1), range(rows - size + 1)):
            sides = ((inside, size - inside), (outside, rows - size - outside))
            everyone = (inside + outside, rows - inside - outside)
            parent, *groups = (NodeStats.of_classes(one, one) for one in (everyone, *sides))
            scored = ScoredSplit.of(split, parent, groups, sample.measure.criterion)
            gains[f"{size} {inside} {outside}"] = round(scored.score + 1e-9, 3)
    return gains

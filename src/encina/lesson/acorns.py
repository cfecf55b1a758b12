"""The worked example, which the last exercise plays with. It gives no answer of a sheet away."""

from itertools import product

from encina.lesson.measures import Measure
from encina.lesson.sample import Sample, Value
from encina.model.schema import Feature, Target
from encina.model.statistics import NodeStats, ScoredSplit
from encina.runtime.language import _

WATERED = (True,) * 5 + (False,) * 3
SUN = (7, 4, 8, 2, 6, 5, 1, 3)  # hours a day
SPROUTED = (True,) * 6 + (False,) * 2
THRESHOLDS = tuple(range(2, 9))
# Counted from one: the only acorn that sprouted without water, or did not with it.
ODD_ONE = 1 + [wet == grew for wet, grew in zip(WATERED, SPROUTED, strict=True)].index(False)


def acorns(measure: Measure) -> Sample:
    labels = (_("sprouted"), _("did not"))
    columns: dict[str, tuple[Value, ...]] = {
        _("Watered"): tuple(_("yes") if watered else _("no") for watered in WATERED),
        _("Sun"): SUN,
    }
    outcomes = tuple(labels[not sprouted] for sprouted in SPROUTED)
    return Sample(columns, Target(Feature("acorn"), labels), outcomes, measure)


def best_threshold(measure: Measure) -> int:
    gains = [one.gain for one in acorns(measure).at_thresholds(_("Sun"), THRESHOLDS)]
    return THRESHOLDS[gains.index(max(gains))]


def every_gain(sample: Sample) -> dict[str, float]:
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

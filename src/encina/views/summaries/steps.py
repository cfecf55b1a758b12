"""The arithmetic behind a gain, line by line, for checking by hand.

A line that starts with two spaces belongs to the heading above it.
"""

from collections.abc import Sequence

from encina.model import impurity
from encina.model.schema import Target
from encina.model.splits import Form, Split
from encina.model.statistics import NodeStats, ScoredSplit
from encina.runtime.language import _, fixed, rounded, whole
from encina.views.summaries import wording
from encina.views.summaries.impurities import words_for


def reading_order(question: Split) -> range:
    branches = range(question.branches)
    return branches if question.form is Form.EACH else branches[::-1]


def _fraction(part: float, total: float) -> str:
    return f"{_amount(part)}/{_amount(total)}"


def _amount(weight: float) -> str:
    nearest = round(weight)
    return whole(nearest) if nearest and abs(weight - nearest) < 1e-6 else rounded(weight)


def _sum(terms: Sequence[str], total: str) -> str:
    return f"{' + '.join(terms)} = {total}" if len(terms) > 1 else total


def entropy_working(
    names: Sequence[str], weights: Sequence[float], gini: bool = False
) -> list[str]:
    """Each class's share and its term of the entropy, or of the Gini impurity; then the total."""
    total = sum(weights)
    lines, terms = [], []
    for name, weight in zip(names, weights, strict=True):
        if weight > 0:
            share, fraction = weight / total, _fraction(weight, total)
            terms.append(fixed(abs(impurity.term(share, gini))))
            term = f"({fraction})²" if gini else f"−({fraction}) × log2({fraction})"
            lines.append(f"  {name}: {fraction} = {fixed(share)};  {term} = {terms[-1]}")
    if gini:
        return [*lines, f"  Gini = 1 − {' − '.join(terms)} = {fixed(impurity.gini(weights))}"]
    result = _sum(terms, fixed(impurity.entropy(weights)))
    return [*lines, "  " + _("entropy = {working}").format(working=result)]


def group_working(title: str, group: NodeStats, target: Target, criterion: str) -> list[str]:
    """How mixed one group is."""
    heading = f"{title}: {wording.rows_text(group.rows)}"
    if group.weight != group.rows:
        heading += _(", weighing {weight}").format(weight=_amount(group.weight))
    if not group.weight:
        return [heading]
    if target.numeric:
        line = _(words_for(criterion).working)
        variance = wording.measure_text(group.entropy, criterion)
        mean = wording.estimate_text(group.mean, group.variance**0.5)
        return [heading, "  " + line.format(mean=mean, variance=variance)]
    names = [wording.class_text(target, position) for position in range(len(group.shares))]
    weights = [share * group.weight for share in group.shares]
    return [heading, *entropy_working(names, weights, gini=criterion == "gini")]


def question_working(
    everyone: NodeStats, scored: ScoredSplit, target: Target, criterion: str
) -> list[str]:
    """Each branch's group, their weighted mean, and the subtraction."""
    lines, groups = [], []
    for branch in reading_order(scored.split):
        groups.append(scored.groups[branch])
        title = _("If {answer}").format(answer=wording.branch_text(scored.split, branch))
        lines += group_working(title, groups[-1], target, criterion)
    return lines + _subtraction(everyone, groups, scored, criterion)


def _subtraction(
    everyone: NodeStats, groups: list[NodeStats], scored: ScoredSplit, criterion: str
) -> list[str]:
    gini = criterion == "gini"
    before, fall = (everyone.gini, scored.score) if gini else (everyone.entropy, scored.gain)
    after = wording.measure_text(
        max(before - fall, 0.0) if gini else scored.entropy_after, criterion
    )
    terms = [
        f"{_fraction(group.weight, everyone.weight)} × "
        + wording.measure_text(group.gini if gini else group.entropy, criterion)
        for group in groups
    ]
    mean_line, fall_line = _("Entropy after = {working}"), _("Gain = {working}")
    if gini:
        mean_line, fall_line = _("Gini after = {working}"), _("Fall in Gini = {working}")
    elif not everyone.counts:
        mean_line = _(words_for(criterion).after)
    start, end = (wording.measure_text(value, criterion) for value in (before, fall))
    difference = f"{start} − {after} = {end}"
    lines = [mean_line.format(working=_sum(terms, after)), fall_line.format(working=difference)]
    return lines + (_ratio_working(groups, scored) if criterion == "gain_ratio" else [])


def _ratio_working(groups: list[NodeStats], scored: ScoredSplit) -> list[str]:
    weights = [group.weight for group in groups]
    names = [wording.branch_text(scored.split, branch) for branch in reading_order(scored.split)]
    lines = [_("Entropy of the branch sizes"), *entropy_working(names, weights)]
    if sizes := impurity.entropy(weights):
        division = f"{fixed(scored.gain)} / {fixed(sizes)} = {fixed(scored.score)}"
        lines.append(_("Gain ratio = {working}").format(working=division))
    return lines


def arithmetic(
    everyone: NodeStats, scored: ScoredSplit, target: Target, criterion: str
) -> list[str]:
    """The whole working of one question."""
    return [
        *group_working(_("Before asking"), everyone, target, criterion),
        *question_working(everyone, scored, target, criterion),
    ]


def rounding_note() -> str:
    return _(
        "Every result is worked out from unrounded numbers, so its last digit may differ "
        "from what the rounded ones give."
    )

"""Everything that routing and the views take on trust about a tree.

The routing kernel has no bounds checks, so a file is not a model until it has passed these.
"""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from encina.model.arrays import FREE, PINNED
from encina.model.diagnostics import Diagnostics, Method
from encina.model.risk import Term
from encina.model.saved.damage import require
from encina.model.saved.document import Document, Node
from encina.model.schema import MICROSECONDS_A_DAY, OTHER, DType, Feature, Target
from encina.model.splits import NO, YES, Form, Split
from encina.model.statistics import Metrics, NodeStats, ScoredSplit, Sweep
from encina.options import CRITERIA, WORD_RULES

_DAYS = range(-719_162, 2_932_897)  # the years 1 to 9999
_CODE = re.compile(r"-?(inf|[0-9]{1,400}(\.[0-9]+)?(e[-+]?[0-9]+)?)")
_ROUNDING = 1e-6


def check(document: Document) -> None:
    """Raise `Damage` at the first thing that growing a tree could not have made."""
    features, target = document.features, document.target
    require(_distinct([feature.name for feature in features]), "features")
    for position, feature in enumerate(features):
        require(_sound_feature(feature), "features", position)
    require(_sound_feature(target.feature) and _sound_target(target), "target")
    require(_sound_method(document.method), "method")
    limits = document.method.monotonic.values()
    require(all(way in (-1, 1) and len(target.classes) < 3 for way in limits), "method")
    _check_shape(document.nodes)
    columns = {feature.name: _Offer(feature) for feature in features}
    for position, node in enumerate(document.nodes):
        require(_sound_sums(node, len(target.classes)), "nodes", position)
        if split := node.split:
            offer = columns.get(split.column)
            sound = _sound_split(split) and offer and offer.allows(split)
            require(sound, "nodes", position, "split")
    grouping = {
        at for at, node in enumerate(document.nodes) if node.split and node.split.form is Form.AMONG
    }
    require(document.others.keys() == (grouping if document.method.stops else set()), "others")
    for position, term in enumerate(document.terms):
        require(_sound_term(term, columns.get(term.column)), "terms", position)
    require(sum(term.most for term in document.terms) <= 1, "terms")
    _check_diagnostics(document.diagnostics, document)


def _distinct(items: Sequence[object]) -> bool:
    return len(set(items)) == len(items)


def _ascending(items: Iterable[float]) -> bool:
    return all(left < right for left, right in pairwise(items))


def _are_counts(*values: int) -> bool:
    return all(0 <= value < 2**62 for value in values)


def _are_shares(*values: float | None) -> bool:
    return all(value is None or -_ROUNDING <= value <= 1 + _ROUNDING for value in values)


def _are_finite(*values: float | None) -> bool:
    return all(value is None or math.isfinite(value) for value in values)


def _on_scale(value: float, dtype: DType) -> bool:
    """Whether a column of this dtype can hold `value`, and a view can write it."""
    if dtype is DType.NUMBER:
        return not math.isnan(value)
    days = value if dtype is DType.DATE else value // MICROSECONDS_A_DAY
    return dtype.numeric and _DAYS.start <= days < _DAYS.stop


def _sound_feature(feature: Feature) -> bool:
    categories = set(feature.categories)
    ends = [end for end in (feature.low, feature.high) if end is not None]
    return (
        len(categories) == len(feature.categories)
        and not (categories and feature.dtype.numeric)
        and categories.issuperset(feature.spellings.values())
        and (feature.dtype is not DType.BOOLEAN or categories <= {"false", "true"})
        and (feature.dtype is not DType.CODE or all(map(_CODE.fullmatch, categories - {OTHER})))
        and (not ends or (len(ends) == 2 and ends[0] <= ends[1]))
        and all(math.isfinite(end) and _on_scale(end, feature.dtype) for end in ends)
        and _are_counts(feature.blanks)
        and _ascending((-(2**63) - 1, *feature.cuts, 2**63))
        and (not feature.cuts or feature.dtype.numeric)
    )


def _sound_target(target: Target) -> bool:
    if condition := target.condition:
        value, dtype = condition.value, target.feature.dtype
        if len(target.classes) != 2 or condition.operator not in ("<", "<=", ">", ">=", "=", "!="):
            return False
        if dtype.numeric if isinstance(value, str) else not _on_scale(value, dtype):
            return False
    return (
        _distinct(target.classes)
        and not any(isinstance(label, float) and math.isnan(label) for label in target.classes)
        and (not target.numeric or target.feature.dtype.numeric)
        and (target.flag is None or 0 <= target.flag < len(target.classes))
        and (target.flag is not None or not target.flag_chosen)
        and 0 < target.miss_cost < math.inf
        and target.words in (None, *WORD_RULES)
    )


def _sound_method(method: Method) -> bool:
    sizings = ("folds", "holdout", "chance", "given", "hand", "none")
    known = method.criterion in (*CRITERIA, "variance") and method.sizing in sizings
    return known and 0 < method.weight_scale < math.inf


def _check_shape(nodes: Sequence[Node]) -> None:
    """Nodes come level by level and each has one parent before it, so no walk can loop."""
    reached = 1
    for position, node in enumerate(nodes):
        branches = node.split.branches if node.split else 0
        in_order = node.children == tuple(range(reached, reached + branches))
        require(position < reached, "nodes", position)
        reached += branches
        require(in_order and reached <= len(nodes), "nodes", position, "children")
        if branches:
            rows = sum(nodes[child].rows for child in node.children)
            require(rows == node.rows, "nodes", position, "rows")
    require(reached == len(nodes), "nodes")


def _sound_sums(node: Node, classes: int) -> bool:
    if not (
        0 < node.rows < 2**62
        and 0 < node.weight < math.inf
        and 0 <= node.choices < 2**31
        and FREE <= node.pinned <= PINNED
        and len(node.counts) == classes
        and len(node.weights) in (0, classes)
        and len(node.estimates) == max(classes, 1)
    ):
        return False
    if not classes:
        # The squares of a numeric target can overflow; its mean cannot.
        sizes = node.cost >= 0 and node.spread >= 0 and not math.isnan(node.gain)
        return sizes and math.isfinite(node.estimates[0])
    return (
        min(node.counts) >= 0
        and sum(node.counts) == node.rows
        and all(0 <= weight < math.inf for weight in node.weights)
        and min(node.estimates) >= 0
        and abs(sum(node.estimates) - 1) <= _ROUNDING
        and math.isfinite(node.cost)
        and math.isfinite(node.gain)
    )


def _sound_split(split: Split) -> bool:
    """Whether a question makes sense by itself, whatever its column held."""
    form, threshold = split.form, split.threshold
    listed = form in (Form.AMONG, Form.EACH)
    if form is Form.EACH:
        blanks_fit = not split.blanks_seen or split.blank_branch == len(split.categories)
    else:
        blanks_fit = form is not Form.BLANK or split.blank_branch == YES
    return (
        form is not Form.LEAF
        and blanks_fit
        and (threshold is not None) == (form is Form.AT_LEAST)
        and (threshold is None or _on_scale(threshold, split.dtype))
        and bool(split.categories) == listed
        and not (listed and split.dtype.numeric)
        and 0 <= split.blank_branch < split.branches
        and 0 <= split.other_branch < split.branches
        and (form is not Form.AMONG or split.other_branch == NO)
    )


class _Offer:
    """The questions that can be asked of one column."""

    def __init__(self, feature: Feature) -> None:
        self.dtype = feature.dtype
        self.cuts = set(feature.cuts)
        self.codes = {name: code for code, name in enumerate(feature.categories)}

    def allows(self, split: Split) -> bool:
        if split.dtype is not self.dtype:
            return False
        if (threshold := split.threshold) is None:
            return _ascending([-1, *(self.codes.get(name, -1) for name in split.categories)])
        return threshold in self.cuts if self.cuts else float(threshold) == threshold


def _sound_term(term: Term, offer: _Offer | None) -> bool:
    return (
        offer is not None
        and offer.codes.keys() >= term.points.keys()
        and (not term.weight or offer.dtype is DType.NUMBER)
        and _are_finite(term.blank, term.weight, term.centre, term.spread, *term.points.values())
        and term.spread > 0
    )


def _check_diagnostics(diagnostics: Diagnostics, document: Document) -> None:
    nodes, classes = document.nodes, len(document.target.classes)
    for node, competitors in diagnostics.competitors.items():
        sound = node < len(nodes) and all(
            _sound_competitor(competitor, classes) for competitor in competitors
        )
        require(sound, "diagnostics", "competitors", node)
    for position, sweep in enumerate(diagnostics.sweeps):
        require(_sound_sweep(sweep), "diagnostics", "sweeps", position)
    if diagnostics.unseen:
        require(_sound_score(diagnostics.unseen, classes), "diagnostics", "unseen")
    if other := diagnostics.unseen_without_sensitive:
        require(_sound_score(other, classes), "diagnostics", "unseen_without_sensitive")
    if curve := diagnostics.depth_curve:
        scores = (*curve.seen, *curve.unseen)
        sound = _are_shares(*scores) if classes else _are_finite(*scores)
        require(sound and len(curve.seen) == len(curve.unseen) > 0, "diagnostics", "depth_curve")
    if path := diagnostics.pruning_path:
        even = len(path.leaves) == len(path.losses) == len(path.errors) > 1
        rising = all(a < b for a, b in pairwise((0, *path.leaves, 2**31)))
        sound = all(0 <= amount < 1e100 for amount in (*path.losses, *path.errors))
        require(even and rising and sound, "diagnostics", "pruning_path")
    asking = all(0 <= node < len(nodes) and nodes[node].split for node in diagnostics.looked_ahead)
    require(asking, "diagnostics", "looked_ahead")
    require(all(0 <= node < len(nodes) for node in diagnostics.evened), "diagnostics", "evened")
    wins = diagnostics.first_wins.values()
    require(_are_counts(diagnostics.blank_targets, diagnostics.folds, *wins), "diagnostics")
    require(0 not in wins and sum(wins) <= diagnostics.folds, "diagnostics", "first_wins")


def _sound_competitor(competitor: ScoredSplit, classes: int) -> bool:
    return (
        _sound_split(competitor.split)
        and len(competitor.groups) == competitor.split.branches
        and all(_sound_group(group, classes) for group in competitor.groups)
        and sum(group.weight for group in competitor.groups) > 0
        and not any(map(math.isnan, (competitor.gain, competitor.entropy_after, competitor.score)))
    )


def _sound_group(group: NodeStats, classes: int) -> bool:
    return (
        len(group.counts) == len(group.shares) == classes
        and _are_counts(group.rows, *group.counts)
        and (not classes or sum(group.counts) == group.rows)
        and _are_shares(*group.shares, group.gini)
        and 0 <= group.weight < math.inf
        and group.entropy >= -_ROUNDING
        and group.spread >= 0
        and _are_finite(group.mean)
    )


def _sound_sweep(sweep: Sweep) -> bool:
    return (
        len(sweep.thresholds) == len(sweep.gains)
        and all(_on_scale(threshold, sweep.dtype) for threshold in sweep.thresholds)
        and not any(map(math.isnan, sweep.gains))
    )


def _sound_score(score: Metrics, classes: int) -> bool:
    if score.method not in ("folds", "holdout", "given") or not 0 < score.rows < 2**62:
        return False
    if not classes:
        errors = (score.rmse, score.error, score.low, score.high, score.baseline)
        return score.accuracy is None and all(error is not None and error >= 0 for error in errors)
    return (
        score.accuracy is not None
        and score.rmse is None
        and _are_shares(score.accuracy, score.low, score.high, score.baseline)
        and _are_shares(score.recall, score.precision, score.auc, score.top_recall)
        and score.baseline_class in range(classes)
        and len(score.confusion) == classes
        and all(len(row) == classes and _are_counts(*row) for row in score.confusion)
        and any(map(any, score.confusion))
    )

"""Make a table on a cluster ready to learn from: choose its columns and bins, and encode it."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np

from encina.distributed import blocks, sampling
from encina.distributed.bin_edges import BinEdges, bins_of
from encina.distributed.blocks import Recoding, Spread, Weighing
from encina.distributed.cluster_backend import ClusterBackend
from encina.distributed.outline import Survey, headings, survey
from encina.distributed.pieces import Divided, Part
from encina.distributed.summaries import Summary
from encina.errors import EncinaError, Option
from encina.kernels.arrays import CATEGORIES, COLUMN, COUNTED, MIDDLE
from encina.learn.column_options import settled
from encina.learn.criteria import Criterion, criterion_for, distributes
from encina.learn.cross_validation import LOTS, CrossValidator
from encina.learn.dataset import Dataset
from encina.learn.derived import with_derived
from encina.learn.encoding import Encoding
from encina.learn.features import candidates, judge, sift
from encina.learn.privacy import CROWD, FEWEST_ROWS, pooled, with_range
from encina.learn.target import all_blank, feature_of, read_target
from encina.learn.ties import Ties, not_a_time, sorts_by_time, too_few_values, tying_columns
from encina.learn.weights import checked_weights, class_weights, read_weights
from encina.model.arrays import Floats
from encina.model.schema import Feature, Target
from encina.model.statistics import Dealing
from encina.options import Options
from encina.runtime.language import _
from encina.runtime.threads import ThreadPool
from encina.table import Table
from encina.table.column import Column
from encina.table.conditions import Expression


def _check_options(options: Options) -> None:
    for option, used in (
        (Option("search"), options.search not in (False, "auto")),
        (Option("max_features"), options.max_features is not None),
        (Option("splitter"), options.splitter != "best"),
        (Option("criterion", options.criterion), not distributes(options.criterion)),
    ):
        if used:
            message = _("{option} needs all the rows in memory. Leave it out on a cluster.")
            raise EncinaError(message, option=option)
    if options.count is not None:
        message = _("{option} needs all the rows in memory. On a cluster, use {fix}.")
        raise EncinaError(message, option=Option("count"), fix=Option("weight", options.count))
    if options.sample_weight is not None:
        raise EncinaError(_("On a cluster, {option} must name a column."), option=Option("weight"))
    if options.group and options.time:
        message = _("On a cluster, use either {group} or {time}.")
        raise EncinaError(message, group=Option("group"), time=Option("time"))


def load(
    divided: Divided, options: Options, asked: Sequence[Expression]
) -> tuple[ClusterBackend, Table]:
    """The backend, and the table's outline."""
    _check_options(options)
    options = settled(options, headings(divided))
    wanted = [question.column for question in asked]
    tying = map(headings(divided).require, filter(None, [options.group, options.time]))
    seen = survey(divided, options, [*wanted, *tying])
    table, cluster = seen.table, divided.cluster
    target, _answers = read_target(table, options)
    columns = candidates(table, target, options, wanted)
    identifiers, in_order = sampling.examine(divided, seen, target, columns)
    judged = judge(columns, identifiers, seen.why_useless)
    names = [column.name for column in columns if column.name not in judged]
    derived = sampling.find_derived(divided, seen, target, names)
    judged, computed_from = with_derived(judged, derived, columns)
    columns, set_aside = sift(table, target, options, wanted, judged)
    columns = [pooled(column, table.rows) for column in columns]
    if not columns:
        raise EncinaError(_("No column is left to ask about besides the target."))
    validator = _validator(seen, options, *tying_columns(table, options, identifiers, in_order))
    recoding = _recoding(divided, seen, target, validator, columns, asked)

    needed = [target.feature.name, target.weight, validator.ties.column, *(c.name for c in columns)]
    reader = replace(divided.reader, columns=[*dict.fromkeys(filter(None, needed))])
    starts = accumulate(seen.shard_rows[:-1], initial=0)
    calls = list(zip(divided.shards, starts, seen.shard_rows, strict=True))
    loaded = cluster.start(partial(blocks.load, recoding, reader), calls)
    at_random = validator.ties.dealing is Dealing.RANDOM and not options.shuffle
    holds_out = options.prune or options.assess
    if (
        at_random
        and holds_out
        and sampling.has_copies(Spread(recoding, cluster, loaded), table.rows)
    ):
        validator = replace(validator, ties=Ties(Dealing.COPIES))
        recoding = replace(recoding, validator=validator, parts=LOTS)
        loaded = cluster.start(partial(sampling.dealt_by_content, validator), [*zip(loaded)])
    counts = cluster.fold(
        partial(blocks.census, recoding), loaded, operator.add, _("Binning the columns")
    )
    blank_targets, *rest = counts.tolist()
    part_rows, blanks = rest[: recoding.parts], rest[recoding.parts :]
    if not sum(part_rows):
        raise all_blank(target.feature.name)

    features = [
        _described(feature, seen.found[feature.name], blank)
        for feature, blank in zip(recoding.features, blanks, strict=True)
    ]
    encoding, spread = _encoding(features, recoding), Spread(recoding, cluster, loaded)
    dataset = Dataset(
        encoding,
        recoding.criterion,
        options.for_rows(sum(part_rows) + blank_targets),
        sum(part_rows),
        set_aside,
        blank_targets,
        computed_from=computed_from,
    )
    parts = dict(enumerate(part_rows))
    return ClusterBackend(dataset, recoding.validator, ThreadPool(), spread, parts), table


def _validator(
    seen: Survey, options: Options, group: str | None, time: str | None
) -> CrossValidator:
    if not (name := group or time):
        return CrossValidator(options, True)
    summary = seen.found[name]
    if len(summary.points) + summary.distinct < 2:
        raise too_few_values(name, "group" if group else "time")
    if group:
        return CrossValidator(
            options, True, Ties(Dealing.GROUPS, name), Feature(name, summary.dtype)
        )
    column, shares = seen.table.column(name), np.arange(1, LOTS) / LOTS
    if column.dtype.numeric:
        starts = summary.quantiles(shares)
    elif sorts_by_time(column):
        starts = (shares * len(column.categories)).astype(int)
    else:
        raise not_a_time(name)
    ties = Ties(Dealing.TIME, name)
    return CrossValidator(options, True, ties, feature_of(column), tuple(starts.tolist()))


def _recoding(
    divided: Divided,
    seen: Survey,
    target: Target,
    validator: CrossValidator,
    columns: Sequence[Column],
    asked: Sequence[Expression],
) -> Recoding:
    def bins_for(name: str) -> BinEdges:
        texts = [one.value for one in asked if one.column == name and one.operator]
        values = [seen.table.parse(name, text) for text in texts]
        return bins_of(seen.found[name], [value for value in values if not isinstance(value, str)])

    bins = [bins_for(column.name) if column.dtype.numeric else None for column in columns]
    options = validator.options
    criterion = criterion_for(target, options.criterion)
    if target.numeric:
        summary = seen.found[target.feature.name]
        criterion, points = criterion.rescaled(np.append(summary.points, 0.0))
        centre = float(points[:-1] @ summary.counts / (summary.filled or 1))
        criterion = replace(criterion, centre=centre)
    weighing, criterion = _weighing(divided, seen.table, options, criterion)
    parts = validator.lots(seen.table.rows)
    return Recoding([*map(feature_of, columns)], bins, criterion, weighing, validator, parts)


def _weighing(
    divided: Divided, outline: Table, options: Options, criterion: Criterion
) -> tuple[Weighing | None, Criterion]:
    """How to weigh rows, if they differ; and `criterion` in those weights' units."""
    target = criterion.target
    own = read_weights(outline, target)
    heaviest = 1.0 if own is None else float(own.max())
    if options.class_weight is None and (own is None or own.min() == heaviest):
        return None, replace(criterion, weight_scale=heaviest)
    needed = [target.feature.name, *filter(None, [target.weight])]
    divided = replace(divided, reader=replace(divided.reader, columns=needed))
    work = partial(_class_totals, criterion, heaviest)
    rows, present, squares = divided.fold(work, operator.add, _("Reading the weights")).value
    factors = np.ones(len(present))
    if options.class_weight is not None:
        factors = class_weights(options, target, rows)
    kept = rows[factors > 0].sum()
    mean = float(checked_weights(present * factors).sum() / kept)
    inflation = float(squares @ np.square(factors / mean) / kept)
    criterion = replace(criterion, weighted=True, weight_scale=heaviest * mean, inflation=inflation)
    return Weighing(heaviest, factors / mean), criterion


def _class_totals(criterion: Criterion, heaviest: float, part: Part) -> Floats:
    """For each class, its rows that weigh something, their weight, and its squares."""
    answers, known, own = blocks.read_answers(part.table, criterion)
    labels = answers[known] if criterion.classes else np.zeros(known.sum(), np.int32)
    relative = own[known] / heaviest
    amounts, size = (relative > 0, relative, relative * relative), max(criterion.classes, 1)
    return np.array([np.bincount(labels, amount, size) for amount in amounts], np.float64)


def _described(feature: Feature, summary: Summary, blanks: int) -> Feature:
    trim = (CROWD - 0.5) / (summary.filled or 1) * (summary.rows >= FEWEST_ROWS)
    finite = np.isfinite(summary.points)
    if not finite.any() or trim > 0.5:
        return feature.replace(blanks=blanks)
    inner = replace(summary, points=summary.points[finite], counts=summary.counts[finite])
    trim = trim if summary.exact else max(trim, 0.01)
    ends = inner.quantiles([trim, 1 - trim, min(0.75, 1 - trim)]).astype(float).tolist()
    return with_range(feature, ends, summary.rows, blanks, not summary.whole)


def _encoding(features: Sequence[Feature], recoding: Recoding) -> Encoding:
    info = np.zeros(len(features), COLUMN)
    info["size"] = recoding.sizes
    info["way"] = [COUNTED if feature.scale.ordered else CATEGORIES for feature in features]
    info["style"] = [bins.style if bins else MIDDLE for bins in recoding.bins]
    info["pooled"] = [feature.pooled for feature in features]
    listed = info["size"] * (info["way"] == CATEGORIES)
    info["first_member"] = listed.cumsum() - listed
    ordered = {position: bins for position, bins in enumerate(recoding.bins) if bins}
    levels = {position: bins.starts for position, bins in ordered.items()}
    return Encoding(features, info, levels, {at for at, bins in ordered.items() if not bins.exact})

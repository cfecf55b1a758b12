"""Choose the columns that may be asked about, and lay them out as one matrix."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from encina.errors import EncinaError
from encina.kernels.arrays import CATEGORIES, MIDDLE, MOST_CATEGORIES
from encina.learn.column_options import coded, ordered
from encina.learn.encoding import STYLES, Encoding, numeric_info
from encina.learn.identifiers import FEWEST_COUNTED_ROWS, Identifier, mostly_different
from encina.learn.privacy import pooled
from encina.learn.target import feature_of
from encina.model.arrays import Floats
from encina.model.diagnostics import SetAside, Why
from encina.model.schema import DType, Scale, Target
from encina.options import Options
from encina.runtime.language import _
from encina.runtime.threads import ThreadPool
from encina.table import Table
from encina.table.column import Column


class FeatureMatrix(NamedTuple):
    encoding: Encoding
    matrix: Floats  # [row, feature]: NaN for blanks, and categories as their codes
    set_aside: tuple[SetAside, ...] = ()
    source: object = None  # the caller's own array, if it came from one


def left_out_by_name(table: Table, target: Target, options: Options) -> dict[str, Why]:
    """The columns that the options alone rule out. A plain target is not worth a mention."""
    use = set(map(table.require, options.use))
    reasons = (
        {name: Why.UNUSED for name in table.names if name not in use} if use else {**table.aside}
    )
    reasons.update(
        {name: Why.UNKNOWN for name in options.for_table or () if name in use or not use}
    )
    reasons.update({table.require(name): Why.IGNORED for name in options.ignore})
    if target.weight is not None:
        reasons[target.weight] = Why.WEIGHT
    for name, why in ((options.group, Why.REPEATED_IDENTIFIER), (options.count, Why.COUNT)):
        if name is not None and (why is Why.COUNT or table.require(name) not in use):
            reasons[table.require(name)] = why
    if target.feature.name in use:
        raise own_target(target)
    reasons[target.feature.name] = Why.TARGET
    return reasons


def own_target(target: Target) -> EncinaError:
    message = _("{column} defines the target, so it cannot be asked about.")
    return EncinaError(message.format(column=target.feature.name))


class Sifted(NamedTuple):
    columns: list[Column]
    set_aside: tuple[SetAside, ...]


def candidates(
    table: Table, target: Target, options: Options, wanted: Collection[str]
) -> list[Column]:
    """The columns that the options allow, in the table's order."""
    if target.feature.name in wanted:
        raise own_target(target)
    reasons = left_out_by_name(table, target, options)
    names = [name for name in table.names if name in wanted or name not in reasons]
    if not names:
        raise EncinaError(_("No column is left to ask about besides the target."))
    return ordered(table.columns(names, coded(table, options), options.n_jobs), table, options)


def sift(
    table: Table,
    target: Target,
    options: Options,
    wanted: Collection[str],
    judged: Mapping[str, Why],
) -> Sifted:
    """Set aside the `judged` columns, but not the `wanted` or those that the options say to use."""
    reasons = left_out_by_name(table, target, options)
    columns, insisted = [], {*wanted, *map(table.require, options.use)}
    for column in candidates(table, target, options, wanted):
        why = judged.get(column.name)
        if why is None or (column.name in insisted and why is not Why.CROWDED):
            reasons.pop(column.name, None)
            columns.append(column)
        else:
            reasons[column.name] = why
    if target.condition is None:
        del reasons[target.feature.name]
    set_aside = tuple(SetAside(name, reasons[name]) for name in table.names if name in reasons)
    return Sifted(columns, set_aside)


def judge(
    columns: Sequence[Column],
    identifiers: Mapping[str, Identifier],
    useless: Callable[[Column], Why | None],
) -> dict[str, Why]:
    """Why each column that should not be asked about should not."""
    judged = {column.name: why for column in columns if (why := useless(column))}
    rest = {column.name for column in columns} - judged.keys()
    spare = rest - {name for name, one in identifiers.items() if one.why}
    named = {
        name: one.why for name, one in identifiers.items() if one.why and (one.certain or spare)
    }
    return {name: why for name, why in named.items() if name in rest} | judged


def sift_frame(columns: Sequence[Column], identifiers: Mapping[str, Identifier]) -> Sifted:
    """For an estimator, which keeps even an empty column, as scikit-learn's would."""

    def useless(column: Column) -> Why | None:
        filled = sum(column.counts) if column.categories else 0
        return why_too_varied(column.dtype, len(column.categories), filled)

    judged = judge(columns, identifiers, useless)
    set_aside = (SetAside(one.name, judged[one.name]) for one in columns if one.name in judged)
    return Sifted([column for column in columns if column.name not in judged], tuple(set_aside))


def why_useless(column: Column) -> Why | None:
    values, rows = column.values, len(column.values)
    if column.dtype.numeric:
        first = values[0]
        if first in (0, 1) and rows >= FEWEST_COUNTED_ROWS and values[-1] == first + rows - 1:
            return Why.COUNTER if (np.diff(values) == 1).all() else None
        if np.fmin.reduce(values[:64]) < np.fmax.reduce(values[:64]) and column.blank is None:
            return None
    blank = column.is_blank()
    filled = rows - int(np.count_nonzero(blank))
    if not filled:
        return Why.EMPTY
    if filled == rows and values.min() == values.max():
        return Why.CONSTANT
    return why_too_varied(column.dtype, len(column.categories), filled)


def why_too_varied(dtype: DType, categories: int, filled: int) -> Why | None:
    if mostly_different(dtype, categories, filled):
        return Why.IDENTIFIER
    return Why.CROWDED if categories > MOST_CATEGORIES else None


def lay_out(
    columns: Sequence[Column], rows: int, set_aside: tuple[SetAside, ...], pool: ThreadPool
) -> FeatureMatrix:
    matrix, info = np.empty((rows, len(columns)), order="F"), numeric_info(len(columns))
    columns = [pooled(column, rows) for column in columns]
    features, wide = [*map(feature_of, columns)], {}
    ways, sizes, styles, pools = (info[field] for field in ("way", "size", "style", "pooled"))
    for position, (column, feature) in enumerate(zip(columns, features, strict=True)):
        if not column.dtype.numeric:
            if feature.scale is Scale.ORDINAL:
                styles[position] = MIDDLE
            else:
                ways[position], sizes[position] = CATEGORIES, len(column.categories)
                pools[position] = feature.pooled
        elif column.values.dtype.kind == "i":
            wide[position] = np.unique(column.values[~column.is_blank()])
            styles[position] = MIDDLE
        elif column.dtype in STYLES:
            styles[position] = STYLES[column.dtype]

    def fill(share: range) -> None:
        for position in share:
            column, line = columns[position], matrix[:, position]
            values = column.values
            line[:] = wide[position].searchsorted(values) if position in wide else values
            if position in wide or not (column.dtype.numeric or sum(column.counts) == rows):
                line[column.is_blank()] = np.nan

    pool.for_step(matrix.size // 2).share(fill, len(columns))
    return FeatureMatrix(Encoding(features, info, wide), matrix, set_aside)

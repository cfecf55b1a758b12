"""Several files or sheets as one table, matched by column name."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from encina.errors import EncinaError
from encina.runtime.language import _, ngettext
from encina.runtime.notices import note
from encina.table import spelling
from encina.table.inference import clocks, values
from encina.table.readers.grid import Grid, unmistakable

_MOST_NOTES = 6

Headers = Sequence[tuple[str, Sequence[str]]]  # each part's name, and its columns


class Member(NamedTuple):
    name: str
    grid: Grid


def with_partition(grid: Grid, partition: Iterable[tuple[str, str | None]]) -> Grid:
    """Add the columns that folders such as region=N give, as text still to be typed."""
    added = {key: text for key, text in partition if key not in grid.data.columns}
    if not added:
        return grid
    cells = [pl.lit(text, pl.String).alias(key) for key, text in added.items()]
    return replace(
        grid,
        data=grid.data.with_columns(cells),
        headings=[*grid.headings, *added],
        original=lambda: grid.shown().with_columns(cells),
        lines=lambda: None,
        literal=grid.literal - added.keys(),
    )


def matched(parts: Headers) -> tuple[list[str], list[dict[str, str]]]:
    """The whole table's columns, and the name in it of each part's own."""
    names: list[str] = []
    renames = []
    for part, own in parts:
        renames.append(_matched(part, list(own), names, parts[0][0]))
        names = list(dict.fromkeys([*names, *renames[-1].values()]))
    _note_missing(names, [part for part, _own in parts], renames)
    return names, renames


def join(members: Sequence[Member]) -> Grid:
    names, renames = matched([(member.name, member.grid.data.columns) for member in members])
    headings: dict[str, str] = {}
    grids = [member.grid for member in members]
    for grid, rename in zip(grids, renames, strict=True):
        for name, heading in zip(rename.values(), grid.headings, strict=True):
            headings.setdefault(name, heading)

    def renamed(field: str) -> list[set[str]]:
        return [
            {r[name] for name in getattr(g, field)} for g, r in zip(grids, renames, strict=True)
        ]

    def stacked(frames: list[pl.DataFrame], *, echo: bool) -> pl.DataFrame:
        frames = [frame.rename(each) for frame, each in zip(frames, renames, strict=True)]
        return pl.DataFrame([_stacked(name, frames, members, echo) for name in names])

    data = stacked([grid.data for grid in grids], echo=False)
    numbers = {
        r[s.name]
        for g, r in zip(grids, renames, strict=True)
        for s in g.data
        if s.dtype.is_numeric()
    }
    inferred = {
        name
        for r, own in zip(renames, renamed("literal"), strict=True)
        for name in r.values()
        if name not in own
    }
    faults = (
        (r[name], fault)
        for g, r in zip(grids, renames, strict=True)
        for name, fault in g.faults.items()
    )
    return Grid(
        data,
        list(headings.values()),
        grids[0].separator,
        grids[0].mark if len({grid.mark for grid in grids}) == 1 else None,
        mixed=frozenset(numbers.union(*renamed("mixed"))),
        original=lambda: stacked([grid.shown() for grid in grids], echo=True),
        literal=frozenset(names) - inferred,
        nominal=frozenset().union(*renamed("nominal")),
        aside=frozenset().union(*renamed("aside")),
        faults=dict(faults),
    )


def _matched(part: str, own: list[str], known: list[str], first: str) -> dict[str, str]:
    """The name that each of its columns has in the whole table."""
    if own == known or not known:
        return dict(zip(own, own, strict=True))
    matcher, taken, names = spelling.Matcher(known), set(own), {}
    for name in own:
        found = matcher.name(name)
        names[name] = found if found and found not in taken else name
        taken.add(names[name])
    if len(set(known).intersection(names.values())) < min(2, len(own), len(known)):
        message = _(
            "{first} and {second} cannot be one table: they share too few columns. "
            "The second has {columns}. Make their headers agree, or leave one out."
        )
        raise EncinaError(message, first=first, second=part, columns=spelling.some(own))
    return names


def _note_missing(names: list[str], parts: list[str], renames: list[dict[str, str]]) -> None:
    present = [set(each.values()) for each in renames]
    lacked: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        if lacking := tuple(
            part for part, own in zip(parts, present, strict=True) if name not in own
        ):
            lacked.setdefault(lacking, []).append(name)
    for lacking, columns in list(lacked.items())[:_MOST_NOTES]:
        message = ngettext(
            "The column {columns} is missing from {parts}, and is blank there.",
            "The columns {columns} are missing from {parts}, and are blank there.",
            len(columns),
        )
        note(message.format(columns=spelling.some(columns), parts=spelling.some(lacking, 3)))


def _stacked(
    name: str, frames: list[pl.DataFrame], members: Sequence[Member], echo: bool
) -> pl.Series:
    found = [frame.get_column(name, default=None) for frame in frames]
    filled = {at: s for at, s in enumerate(found) if s is not None and s.count()}
    families = {_family(series): at for at, series in filled.items()}
    if len(families) > 1:
        first, second = (members[at] for at in list(families.values())[:2])
        if "zoned" in families or all(member.grid.literal for member in members):
            message = _("{column} holds one type of value in {first} and another in {second}.")
            if families.keys() == {"zoned", "Datetime"}:
                message = _("{column} has a time zone in only one of {first} and {second}.")
            raise EncinaError(message, column=name, first=first.name, second=second.name)
        filled = {at: _as_cells(series, echo) for at, series in filled.items()}
    elif len({series.dtype for series in filled.values()}) > 1:
        filled = {at: _widened(series) for at, series in filled.items()}
    blanks = (pl.repeat(None, frame.height, eager=True) for frame in frames)
    parts = [filled.get(at, blank).to_frame("cells") for at, blank in enumerate(blanks)]
    joined: pl.DataFrame = pl.concat(parts, how="vertical_relaxed")
    return joined.to_series().alias(name)


def _family(series: pl.Series) -> str:
    if series.dtype in (pl.String, pl.Categorical, pl.Enum):
        return "text"
    if getattr(series.dtype, "time_zone", None):
        return "zoned"
    if series.dtype == pl.Date:
        return "Datetime"
    return "number" if series.dtype.is_numeric() else str(series.dtype.base_type())


def _widened(series: pl.Series) -> pl.Series:
    """In a type that the others of its family can join."""
    if series.dtype == pl.Float32:
        return pl.Series(values.as_decimals(series.to_numpy()), nan_to_null=True)
    if _family(series) == "zoned":
        return series.dt.convert_time_zone("UTC")
    return series.cast(pl.String) if _family(series) == "text" else series


def _as_cells(series: pl.Series, echo: bool) -> pl.Series:
    """Values as a CSV would hold them, to be typed along with another file's text."""
    if series.dtype == pl.Duration:
        return pl.Series([None if each is None else clocks.as_clock(each) for each in series])
    texts = series.cast(pl.String)
    if series.dtype.is_float():
        texts = texts.str.strip_suffix(".0")
    return unmistakable(texts) if series.dtype.is_numeric() and not echo else texts

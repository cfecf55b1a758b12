"""Put the exercises together into sheets. The examples supply what a table cannot."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import repeat
from random import Random

from encina.errors import EncinaError
from encina.lesson import exercises, lookup
from encina.lesson.material import FEWEST_ROWS, Material, gather
from encina.lesson.memorising import Memorising, memorising
from encina.lesson.picking import samples
from encina.lesson.sample import Sample, Value, Working
from encina.model.model import Model
from encina.options import Options
from encina.runtime.language import _, whole
from encina.runtime.notices import note, progress
from encina.table import Table, read

USUAL_ROWS, MOST_ROWS = 10, 30
# A table this small was made for teaching, and its textbook answers need every row.
WHOLE_UP_TO = 16
MOST_VERSIONS = 50


@dataclass(frozen=True)
class Sheet:
    version: int | None  # None when it is the only one
    material: Material
    sample: Sample
    first: list[Working]
    change: exercises.Change
    branches: list[exercises.Branch]
    tree: Model
    thresholds: exercises.Thresholds
    memorising: Memorising

    @property
    def code(self) -> str:
        """Printed on a worksheet and its key, to tell them from those of another run."""
        tried = [working.split.threshold for working in self.thresholds.workings]
        content = (self.sample.columns, self.sample.outcomes, tried, self.memorising.trials)
        return hashlib.sha256(repr(content).encode()).hexdigest()[:4].upper()

    @property
    def tied_leaf(self) -> bool:
        leaves = self.tree.counts[self.tree.nodes["branches"] == 0].tolist()
        return any(counts.count(max(counts)) > 1 for counts in leaves)

    @property
    def lookup(self) -> list[lookup.Block]:
        later = [working for branch in self.branches for working in branch.workings]
        later += self.thresholds.workings if self.thresholds.line else []
        sizes = [group.rows for w in self.first + later for group in (w.before, *w.groups)]
        return lookup.blocks(sizes, len(self.sample.labels))


class Examples(dict[str, Material]):
    """The example tables, each read when it is first needed."""

    def __missing__(self, name: str) -> Material:
        self[name] = gather(read(f"example:{name}"), Options())
        return self[name]


def make_sheets(
    table: Table, options: Options, rows: int | None = None, versions: int = 1
) -> list[Sheet]:
    """One sheet for each version. The same table and seed give the same sheets."""
    _check_range("--rows", rows, FEWEST_ROWS, MOST_ROWS)
    _check_range("--versions", versions, 1, MOST_VERSIONS)
    examples, random = Examples(), Random(options.seed)
    drawn = _drawn(gather(table, options), rows, versions, examples, random)
    sheets = []
    for index, (material, sample) in zip(range(versions), drawn, strict=False):
        first = exercises.two_questions(sample, material.order)
        sheets.append(
            Sheet(
                version=index + 1 if versions > 1 else None,
                material=material,
                sample=sample,
                first=first,
                change=exercises.change(sample, first),
                branches=exercises.branches(sample, material.order),
                tree=sample.tree(depth=2),
                thresholds=exercises.thresholds(sample) or _bike_thresholds(examples, index),
                memorising=memorising(material, random) or _pupils_memorised(examples, random),
            )
        )
        progress(_("Making sheets"), index + 1, versions)
    return sheets


def _check_range(option: str, value: int | None, low: int, high: int) -> None:
    if value is not None and not low <= value <= high:
        message = _("{option} must be from {low} to {high}, not {value}.")
        raise EncinaError(message.format(option=option, low=low, high=high, value=value))


def _drawn(
    material: Material, rows: int | None, versions: int, examples: Examples, random: Random
) -> Iterator[tuple[Material, Sample]]:
    available = len(material.pool.outcomes)
    example = material.table.example
    if example is not None and example.name == "lesson" and (rows or available) >= available:
        # Ten rows make just one sheet, so further or longer ones are about simulated pupils.
        if rows in (None, available):
            yield material, material.pool
        material, rows = examples["students"], rows or available
    elif rows is None:
        rows = available if available <= WHOLE_UP_TO and versions == 1 else USUAL_ROWS
    elif rows > available:
        message = _("Only {count} rows can go on a sheet, so it holds them all.")
        note(message.format(count=whole(available)))
    yield from zip(repeat(material), samples(material.pool, rows, random))


def _bike_thresholds(examples: Examples, version: int) -> exercises.Thresholds:
    days = _in_words(examples["bikes"].pool)
    temperature, weather = days.columns
    shift = (0, 1, -1, 2)[version % 4]
    workings = days.at_thresholds(temperature, [degrees + shift for degrees in (8, 12, 16)])
    rival = next(w for w in days.best_questions() if w.split.column == weather)
    return exercises.Thresholds(temperature, workings, [], days.labels, rival)


def _in_words(days: Sample) -> Sample:
    """The bike days in the pupil's language. Only their counts are shown, never the file."""
    skies: dict[Value, str] = {"sunny": _("sunny"), "cloudy": _("cloudy"), "rainy": _("rainy")}
    labels = dict(zip(days.labels, (_("busy"), _("quiet")), strict=True))
    columns = {
        _("temperature"): days.columns["temp_c"],
        _("weather"): tuple(skies[sky] for sky in days.columns["weather"]),
    }
    outcomes = tuple(labels[label] for label in days.outcomes)
    return Sample(columns, replace(days.target, classes=(_("quiet"), _("busy"))), outcomes)


def _pupils_memorised(examples: Examples, random: Random) -> Memorising:
    """These pupils were simulated with noise, so most divisions of them show memorising."""
    while (found := memorising(examples["students"], random)) is None:
        continue
    return found

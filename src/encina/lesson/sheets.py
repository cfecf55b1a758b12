"""Put the exercises together into sheets. The examples supply what a table cannot."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from random import Random

from encina import examples
from encina.lesson import exercises, lookup
from encina.lesson.exercises import MixedBranch, Relabelling, Thresholds
from encina.lesson.lookup import LookupBlock
from encina.lesson.material import WHOLE_UP_TO, Material, gather
from encina.lesson.memorising import Memorising, memorising
from encina.lesson.picking import samples
from encina.lesson.plan import ESSENTIAL, WELCOME, SheetPlan, in_order
from encina.lesson.sample import Sample, Working
from encina.model.model import Model
from encina.options import Options
from encina.runtime.language import _, whole
from encina.runtime.notices import check, note, progress
from encina.table import Table, read

USUAL_ROWS = 10
OPENING_MINUTES = 7


@dataclass(frozen=True)
class Sheet:
    version: int | None  # None when it is the only one
    material: Material
    sample: Sample
    first: list[Working]
    branches: list[MixedBranch]
    exercises: tuple[str, ...] = ()
    # Each of these is there if its exercise is.
    change: Relabelling | None = None
    thresholds: Thresholds | None = None
    memorising: Memorising | None = None

    @cached_property
    def digest(self) -> str:
        """Equal for sheets with the same blanks and answers."""
        tried = self.thresholds and [w.split.threshold for w in self.thresholds.workings]
        trials = self.memorising and self.memorising.trials
        rows = (self.sample.columns, self.sample.outcomes, self.sample.measure)
        return hashlib.sha256(repr((rows, self.exercises, tried, trials)).encode()).hexdigest()[:16]

    @property
    def code(self) -> str:
        """Printed on a worksheet and its key, to tell them from those of another run."""
        return self.digest[:4].upper()

    @cached_property
    def tree(self) -> Model:
        return self.sample.tree(depth=2)

    @property
    def tied_leaf(self) -> bool:
        leaves = self.tree.counts[self.tree.nodes["branches"] == 0].tolist()
        return any(counts.count(max(counts)) > 1 for counts in leaves)

    @property
    def lookup(self) -> list[LookupBlock]:
        later = [working for branch in self.branches for working in branch.workings]
        later += self.thresholds.workings if self.thresholds and self.thresholds.line else []
        sizes = [group.rows for w in self.first + later for group in (w.before, *w.groups)]
        return lookup.blocks(sizes, len(self.sample.labels), self.sample.measure)

    def minutes(self, exercise: str) -> int:
        """An estimate: a fixed time to read and to write, and more for each gain to work out."""
        labels = len(self.sample.labels)
        later = [working for branch in self.branches for working in branch.workings]
        fixed, workings = {
            "entropy": (4 + 1.5 * labels, []),
            "gain": (2, self.first),
            "change": (3, self.first),
            "branches": (3 + len(self.branches), later),
            "thresholds": (2, self.thresholds.workings if self.thresholds else []),
            "depth": (6, []),
            "explore": (4, []),
        }[exercise]
        return math.ceil(fixed + sum(_minutes_for(working, labels) for working in workings))

    @property
    def total_minutes(self) -> int:
        return OPENING_MINUTES + sum(map(self.minutes, self.exercises))


def _minutes_for(working: Working, labels: int) -> float:
    """To count the rows, fill in each group's line, and then weigh and subtract."""
    if len(working.groups) == 1:
        return 0.5
    return min(working.before.rows, 30) / 10 + len(working.groups) * (0.5 + labels / 4) + 2


class ExampleMaterial(dict[str, Material]):
    """The example tables, each read when it is first needed."""

    def __init__(self, criterion: str) -> None:
        self._options = Options(criterion=criterion)

    def __missing__(self, name: str) -> Material:
        self[name] = gather(read(f"example:{name}"), self._options)
        return self[name]


def make_sheets(table: Table, options: Options, plan: SheetPlan) -> list[Sheet]:
    """One sheet for each version. The same table and seed give the same sheets."""
    spare, random = ExampleMaterial(options.criterion), Random(options.seed)
    drawn = _drawn(gather(table, options), plan, spare, random)
    sheets, tosses = [], Random(options.seed)
    for index, (material, sample) in zip(range(plan.versions), drawn, strict=False):
        # One column mostly wins in every version, so it must not always stand in one place.
        order = material.order[::-1] if index and tosses.random() < 0.5 else material.order
        first = exercises.two_questions(sample, order)
        branches = exercises.mixed_branches(sample, first, order)
        sheets.append(
            Sheet(index + 1 if plan.versions > 1 else None, material, sample, first, branches)
        )
        _advance(len(sheets), plan)
    chosen = plan.exercises or _fitting(sheets, plan.minutes)
    for index, sheet in enumerate(sheets):
        sheets[index] = _completed(replace(sheet, exercises=chosen), spare, random)
        _advance(plan.versions + index + 1, plan)
    return sheets


def _advance(steps: int, plan: SheetPlan) -> None:
    check()
    progress(_("Making sheets"), steps, 2 * plan.versions)


def _fitting(sheets: list[Sheet], minutes: int) -> tuple[str, ...]:
    """The same exercises for every version."""
    chosen = in_order(ESSENTIAL)
    for name in WELCOME:
        longer = in_order([*chosen, name])
        if all(replace(sheet, exercises=longer).total_minutes <= minutes for sheet in sheets):
            chosen = longer
    return chosen


def _completed(sheet: Sheet, spare: ExampleMaterial, random: Random) -> Sheet:
    if "change" in sheet.exercises:
        sheet = replace(sheet, change=exercises.change(sheet.sample, sheet.first))
    if "thresholds" in sheet.exercises:
        own = exercises.thresholds(sheet.sample)
        sheet = replace(sheet, thresholds=own or _bike_thresholds(spare, (sheet.version or 1) - 1))
    if "depth" in sheet.exercises:
        found = memorising(sheet.material.labelled, sheet.material.options, random)
        sheet = replace(sheet, memorising=found or _pupils_memorised(spare, random))
    return sheet


def _drawn(
    material: Material, plan: SheetPlan, spare: ExampleMaterial, random: Random
) -> Iterator[tuple[Material, Sample]]:
    rows, available = plan.rows, len(material.pool.outcomes)
    example = material.table.example
    if example is not None and example.name == "lesson" and (rows or available) >= available:
        # Ten rows make just one sheet, so further or longer ones are about simulated pupils.
        if rows in (None, available):
            yield material, material.pool
        material, rows = spare["students"], rows or available
    elif rows is None:
        rows = available if available <= WHOLE_UP_TO and plan.versions == 1 else USUAL_ROWS
    elif rows > available:
        message = _("Only {count} rows can go on a sheet, so it holds them all.")
        note(message.format(count=whole(available)))
    yield from zip(repeat(material), samples(material.pool, rows, random))


def _bike_thresholds(spare: ExampleMaterial, version: int) -> Thresholds:
    days = spare[examples.find("bikes").translated.name].pool
    temperature, weather = days.columns
    shift = (0, 1, -1, 2)[version % 4]
    workings = days.at_thresholds(temperature, [degrees + shift for degrees in (8, 12, 16)])
    rival = next(w for w in days.best_questions() if w.split.column == weather)
    return Thresholds(temperature, workings, [], days.labels, rival)


def _pupils_memorised(spare: ExampleMaterial, random: Random) -> Memorising:
    """These pupils were simulated with noise, so most divisions of them show memorising."""
    pupils = spare["students"]
    while (found := memorising(pupils.labelled, pupils.options, random)) is None:
        continue
    return found

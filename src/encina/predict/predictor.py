"""The answer, probability and reason for each row of a table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.model.arrays import Floats, Ints
from encina.model.diagnostics import Why
from encina.model.model import Model
from encina.model.schema import Target
from encina.predict.routing import route
from encina.runtime.language import _, whole
from encina.runtime.notices import note
from encina.table import Table
from encina.views.summaries.reasons import Reasons, reasons

Added = dict[str, pl.Series]


@dataclass(frozen=True)
class Predictor:
    """A model's answers, laid out by node so that each row costs one look-up."""

    model: Model
    flag: int | None = None  # a class to report the chance of, instead of the model's own

    @cached_property
    def target(self) -> Target:
        """The target as reported. Another flag changes no answer, whatever a miss costs."""
        if self.flag is None:
            return self.model.target
        return replace(self.model.target, flag=self.flag, flag_chosen=True)

    @cached_property
    def answers(self) -> NDArray[Any]:
        classes = self.model.target.classes
        if not classes:
            return np.ascontiguousarray(self.model.estimates[:, 0])
        labels = np.array(classes)
        # NumPy's own types are the fastest, but may change a label or pad each to the longest.
        if labels.itemsize > 64 or labels.tolist() != list(classes):
            labels = np.array(classes, object)
        return labels[self.model.answers]

    @cached_property
    def scores(self) -> Floats:
        """What each node's rows are ranked by: the reported probability, or the estimate."""
        estimates = self.model.estimates
        if self.model.target.numeric:
            return estimates[:, 0]
        watched = self.model.answers if self.target.flag is None else self.target.flag
        chances: Floats = estimates[np.arange(len(estimates)), watched]
        return chances

    def predict(self, table: Table) -> NDArray[Any]:
        return route(self.model, table, answers=self.answers)

    def predict_proba(self, table: Table) -> Floats:
        return route(self.model, table, answers=self.model.estimates)

    def explain(self, table: Table) -> NDArray[np.object_]:
        texts, picks = self._reasons(table, route(self.model, table))
        return np.array(texts, object).take(picks)

    def _reasons(self, table: Table, leaves: Ints) -> Reasons:
        model = self.model
        columns = {at: table.column_like(model.features[at]) for at in model.used}
        return reasons(model, leaves, columns, self.target.flag)

    def _columns(self, table: Table, leaves: Ints) -> Added:
        model = self.model
        scores = pl.Series(self.scores[leaves])
        if model.target.numeric:
            spreads = np.sqrt(model.nodes["cost"] / model.nodes["weight"])
            added = {"prediction": scores, "spread": pl.Series(spreads[leaves])}
        else:
            labels = pl.Series(model.target.classes, strict=False)
            added = {"prediction": labels.gather(model.answers[leaves]), "probability": scores}
        texts, picks = self._reasons(table, leaves)
        added["reason"] = pl.Series(texts, dtype=pl.String).gather(picks)
        return added | {"needs_review": pl.Series(self.needs_review(table, leaves))}

    def needs_review(self, table: Table, ends: Ints | None = None) -> NDArray[np.bool_]:
        """Which rows met a value that training never saw at that question."""
        if ends is None or not self.model.method.stops:
            ends = route(self._stopping, table)
        return ~self.model.tree.is_leaf[ends]

    @cached_property
    def _stopping(self) -> Model:
        return replace(self.model, method=replace(self.model.method, stops=True))

    def select(self, table: Table, top: int | None = None, *, lowest: bool = False) -> "Selection":
        """Every row, or the `top` that score highest. Among equals, earlier rows come first."""
        leaves = route(self.model, table)
        if top is None or not table.rows:
            return Selection(table, self._columns(table, leaves))
        order = self.scores[leaves] if lowest else -self.scores[leaves]
        rows = np.argsort(order, kind="stable")[:top]
        tied = int(np.count_nonzero(order <= order[rows[-1]])) - len(rows)
        return Selection(table, self._columns(table.take(rows), leaves[rows]), rows, tied)

    def beside_input(self, table: Table) -> Added:
        return self.select(table).beside_input()

    def naming_column(self, table: Table) -> str | None:
        """The column most likely to tell who each row is."""
        model = self.model
        whys = {table.find(entry.column): entry.why for entry in model.diagnostics.set_aside}
        known = {table.find(feature.name) for feature in (*model.features, model.target.feature)}
        naming = [name for name in table.names if whys.get(name) is Why.IDENTIFIER]
        first = table.names[0]
        if first not in known and table.frame[first].n_unique() == table.rows:
            naming.append(first)
        return next(iter(naming), None)


@dataclass(frozen=True)
class Selection:
    """Some rows of a table, and the columns that `predict` adds to them."""

    table: Table
    added: Added
    rows: NDArray[np.intp] | None = None  # None for all of them, in order
    tied: int = 0  # rows left out that score the same as the last one

    def __len__(self) -> int:
        return len(self.added["prediction"])

    @property
    def columns(self) -> Added:
        return self.added if self.rows is None else {"row": pl.Series(self.rows + 1)} | self.added

    def beside_input(self) -> Added:
        """For a file, where the user's columns keep their names and the added ones give way."""
        message = _("The table already has a column {name}, so the new one is called {free}.")
        free = _free_names(self.columns, self.table, "", message)
        return {free.get(name, name): column for name, column in self.columns.items()}

    def displaced(self) -> dict[str, str]:
        """For a program, which counts on the added names: what the user's columns become."""
        message = _("The table's own column {name} is called {free} in this output.")
        return _free_names(self.columns, self.table, "_input", message)

    def frame(self) -> pl.DataFrame:
        given = self.table.typed_frame().rename(self.displaced())
        return (given if self.rows is None else given[self.rows]).with_columns(**self.columns)


def _free_names(added: Added, table: Table, suffix: str, message: str) -> dict[str, str]:
    """An unused name for each added column whose own name the table already has."""
    names = {}
    for name in filter(table.names.__contains__, added):
        free, number = name + suffix, 1
        while free in table.names:
            number += 1
            free = f"{name}{suffix}_{number}"
        note(message.format(name=name, free=free))
        names[name] = free
    return names


def leaf_of(model: Model, table: Table, row: int, *, first: int) -> int:
    """The leaf of one row, where rows are numbered from `first`."""
    if not 0 <= row - first < table.rows:
        message = _("There is no row {row}: the table's rows go from {first} to {last}.")
        last = whole(table.rows - 1 + first)
        raise EncinaError(message.format(row=row, first=first, last=last))
    return int(route(model, table)[row - first])

"""The answer, probability and reason for each row of a table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.model.arrays import Floats, Ints
from encina.model.model import Model
from encina.model.risk import Bands
from encina.model.schema import Target
from encina.predict.changes import smallest_changes
from encina.predict.risk import matrix_adders, risks, table_adders, term_columns
from encina.predict.routing import route
from encina.runtime.language import _, whole
from encina.runtime.notices import note
from encina.table import Table
from encina.views.summaries.changes import change_texts
from encina.views.summaries.prediction_summary import tie_text
from encina.views.summaries.reasons import Reasons, reasons
from encina.views.summaries.spoken import order_text
from encina.views.summaries.wording import label_text, names_text

Added = dict[str, pl.Series]
Marks = NDArray[np.bool_]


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
        """Each node's reported probability, or its estimate."""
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

    @cached_property
    def _sought(self) -> int | None:
        """The column of the model's estimates that risk follows, if any."""
        return 0 if self.target.numeric else self.target.watched

    @cached_property
    def bands(self) -> Bands:
        """What each node's rows' risks lie within."""
        model, target = self.model, self.target
        if self._sought is None:
            message = _("Which label is the risk of? Add {flag} with one of {labels}.")
            labels = names_text([*map(label_text, target.classes)])
            raise EncinaError(message, flag=Option("flag"), labels=labels)
        values = model.estimates[:, self._sought].copy()
        own = target.watched == model.target.watched
        if not model.terms or not (own or len(target.classes) == 2):
            return Bands(values, np.zeros(len(values)))
        centre, reach = Bands.around(values, chances=not target.numeric)
        return Bands(centre, reach if own else -reach)

    def risk(self, table: Table, ends: Ints | None = None) -> Floats:
        """The chance of the watched class, or the estimate, with its ties broken."""
        bands, ends = self.bands, route(self.model, table) if ends is None else ends
        return risks(bands, ends, table_adders(self.model, table))

    def matrix_risk(self, matrix: NDArray[Any], ends: Ints) -> Floats:
        return risks(self.bands, ends, matrix_adders(self.model, matrix))

    def explain(self, table: Table) -> NDArray[np.object_]:
        texts, picks = self._reasons(table, route(self.model, table))
        return np.array(texts, object).take(picks)

    def _reasons(self, table: Table, leaves: Ints) -> Reasons:
        model = self.model
        columns = {at: table.column_like(model.features[at]) for at in model.used}
        return reasons(model, leaves, columns, self.target.flag)

    def _columns(self, table: Table, ends: Ints, risk: pl.Series, review: Marks) -> Added:
        model = self.model
        scores = pl.Series(self.scores[ends])
        if model.target.numeric:
            added = {"prediction": scores, "spread": pl.Series(model.spreads[ends])}
        else:
            labels = pl.Series(model.target.classes, strict=False)
            added = {"prediction": labels.gather(model.answers[ends]), "probability": scores}
        (texts, picks), changes = self._reasons(table, ends), smallest_changes(model, table, ends)
        changed = pl.Series(change_texts(model, changes.distinct), dtype=pl.String)
        return added | {
            "reason": pl.Series(texts, dtype=pl.String).gather(picks),
            "risk": risk,
            "needs_review": pl.Series(review),
            "would_change": changed.gather(changes.picks),
        }

    def stops(self, table: Table, ends: Ints) -> Ints:
        """Each row's first question that never saw its value; or else its leaf."""
        return ends if self.model.method.stops else route(self._stopping, table)

    @cached_property
    def _stopping(self) -> Model:
        return replace(self.model, method=replace(self.model.method, stops=True))

    def select(self, table: Table, top: int | None = None, *, lowest: bool = False) -> Selection:
        """Every row, or the `top` of highest risk. Among equals, earlier rows come first."""
        ends = route(self.model, table)
        review = ~self.model.tree.is_leaf[self.stops(table, ends)]
        if top is None and self._sought is None:
            unknown = pl.repeat(None, table.rows, dtype=pl.Float64, eager=True)
            return Selection(table, self._columns(table, ends, unknown, review), review)
        risk = self.risk(table, ends)
        if top is None or not table.rows:
            return Selection(table, self._columns(table, ends, pl.Series(risk), review), review)
        order = risk if lowest else -risk
        rows = np.argsort(order, kind="stable")[:top]
        tied = int(np.count_nonzero(order <= order[rows[-1]])) - len(rows)
        added = self._columns(table.take(rows), ends[rows], pl.Series(risk[rows]), review[rows])
        return Selection(table, added, review, rows, tied, lowest)

    def beside_input(self, table: Table) -> Added:
        return self.select(table).beside_input()

    def order_notes(self, chosen: Selection) -> list[str]:
        """How a list's ties were broken."""
        model, present = self.model, set(term_columns(self.model, chosen.table))
        notes = [tie_text(chosen.tied)] if chosen.tied else []
        if self._sought is None or not self.bands.reach.any():
            return notes
        reverse = chosen.lowest != bool(self.bands.reach.min() < 0)
        if absent := [term.column for term in model.terms if term.column not in present]:
            line = _(
                "The order would also use {columns}, "
                "which this table lacks or holds in another form."
            )
            notes.insert(0, line.format(columns=names_text(absent)))
        return [*filter(None, [order_text(model, present, reverse=reverse)]), *notes]


@dataclass(frozen=True)
class Selection:
    """Some rows of a table, and the columns that `predict` adds to them."""

    table: Table
    added: Added
    needs_review: Marks  # for every row of the table
    rows: NDArray[np.intp] | None = None  # None for all of them, in order
    tied: int = 0  # rows left out that score the same as the last one
    lowest: bool = False

    def apart(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows to list, and those to list apart because they need review.

        One that needs review keeps any place that it has among the `top`.
        """
        to_check = np.flatnonzero(self.needs_review)
        if self.rows is None:
            return np.flatnonzero(~self.needs_review), to_check
        return self.rows, np.setdiff1d(to_check, self.rows)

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

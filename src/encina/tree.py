"""The public `Tree`: a thin face on a model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.model.arrays import Floats
from encina.model.model import Model
from encina.model.review import Review
from encina.model.schema import Label
from encina.model.statistics import Metrics
from encina.options import reading_of
from encina.runtime import forks
from encina.runtime.language import _, whole

if TYPE_CHECKING:
    import polars as pl

    from encina.predict.predictor import Predictor
    from encina.sources import Source


class Tree:
    """A decision tree. `encina.grow` and `encina.load` make one.

    Methods that take a table also take the reading options, such as `decimal=","`. Columns are
    matched by name, and only those in `columns_used` are needed. A 2-D NumPy array stands for
    the training columns in order. A Dask DataFrame gives a lazy result.
    """

    def __init__(self, model: Model, *, inputs: Sequence[Path] = ()) -> None:
        self.model = model
        self._inputs = inputs  # the files of training rows, which `save` must not replace

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model,)

    @property
    def classes(self) -> list[Label]:
        """The labels, in the order of `predict_proba`'s columns. Empty for a numeric target."""
        return list(self.model.target.classes)

    @property
    def n_leaves(self) -> int:
        return self.model.n_leaves

    @property
    def depth(self) -> int:
        return self.model.depth

    @property
    def unseen(self) -> Metrics | None:
        """The score on rows that played no part in growing it; None with `assess=False`."""
        return self.model.diagnostics.unseen

    @property
    def columns_used(self) -> list[str]:
        """The columns that it asks about, first question first."""
        return [self.model.features[at].name for at in self.model.used]

    @property
    def importances(self) -> dict[str, float]:
        """Each used column's share of the gain."""
        shares = self.model.importances[list(self.model.used)].tolist()
        return dict(zip(self.columns_used, shares, strict=True))

    @property
    def pruning_path(self) -> "pl.DataFrame":
        """Each size's loss on held-out rows. `grow(..., leaves=N)` gives the tree of a row."""
        import polars as pl

        from encina.views.summaries.sizes import no_path_text, path_records

        forks.require_polars()
        if not (records := path_records(self.model)):
            raise EncinaError(no_path_text())
        return pl.DataFrame(records)

    @cached_property
    def _predictor(self) -> "Predictor":
        from encina.predict.predictor import Predictor

        return Predictor(self.model)

    def _open(self, table: Any, reading: dict[str, Any]) -> "Source":
        from encina.predict import drift
        from encina.sources import open_source

        source = open_source(self._named(table), reading_of(reading))
        drift.warn(source.doubts(self.model), stacklevel=3)
        return source

    def _named(self, table: Any) -> Any:
        if not isinstance(table, np.ndarray):
            return table
        names = [feature.name for feature in self.model.features]
        if table.shape[1:] != (len(names),):
            message = _("The array needs a row for each case and {count} columns, as in training.")
            raise EncinaError(message.format(count=whole(len(names))))
        plain = (
            np.ma.filled(table.astype(float), np.nan)
            if isinstance(table, np.ma.MaskedArray)
            else table
        )
        return dict(zip(names, np.asarray(plain).T, strict=True))

    def _route_array(self, array: NDArray[Any], answers: NDArray[Any] | None) -> NDArray[Any]:
        from encina.predict import drift
        from encina.predict.routing import route_array

        drift.warn(drift.array_doubts(self.model, array), stacklevel=3)
        return route_array(self.model, array, answers=answers)

    def predict(self, table: Any, **reading: Any) -> NDArray[Any]:
        """Each row's label, or its number for a numeric target."""
        if self.model.takes(table) and not reading:
            return self._route_array(table, self._predictor.answers)
        answers: NDArray[Any] = self._open(table, reading).map(self._predictor.predict)
        return answers

    def predict_proba(self, table: Any, **reading: Any) -> Floats:
        """Each row's probability of each of `classes`."""
        if self.model.target.numeric:
            raise EncinaError(_("A tree for a number has no probabilities. Use predict."))
        if self.model.takes(table) and not reading:
            return self._route_array(table, self.model.estimates)
        chances: Floats = self._open(table, reading).map(self._predictor.predict_proba)
        return chances

    def risk(self, table: Any, *, flag: Label | None = None, **reading: Any) -> Floats:
        """A number to sort the rows by: higher is likelier to be flagged, or a larger estimate.

        It is the probability or the estimate, moved just enough to order the rows of each leaf.
        Without a flagged class, it is for the second of two.
        """
        from encina.learn.target import class_position

        predictor = self._predictor
        if flag is not None:
            predictor = replace(predictor, flag=class_position(self.model.target, flag))
        if self.model.takes(table):
            return predictor.matrix_risk(table, self._route_array(table, None))
        risks: Floats = self._open(table, reading).map(predictor.risk)
        return risks

    def apply(self, table: Any, **reading: Any) -> NDArray[Any]:
        """Each row's leaf, or the question that it stops at, as numbered in `to_frame`."""
        from encina.predict.routing import route

        if self.model.takes(table):
            return self._route_array(table, None)
        ends: NDArray[Any] = self._open(table, reading).map(partial(route, self.model))
        return ends

    def explain(self, table: Any, **reading: Any) -> list[str]:
        """Each row's reason, in words."""
        texts = self._open(table, reading).map(self._predictor.explain)
        reasons: list[str] = texts.tolist() if isinstance(texts, np.ndarray) else texts
        return reasons

    def evaluate(
        self,
        table: Any,
        *,
        top: int | None = None,
        by: str | None = None,
        listed: Any = None,
        flag: Label | None = None,
        **reading: Any,
    ) -> Review:
        """Score the tree on rows whose outcome is known.

        `top` reviews a list of so many riskiest rows, and `listed` one that `predict` wrote.
        `by` names a column, and adds the errors within each of its groups.
        """
        from encina.predict.review import flagging

        return self._open(table, reading).evaluate(flagging(self.model, flag), top, by, listed)

    def contributions(self, table: Any, *, label: Label | None = None, **reading: Any) -> Any:
        """Exact Shapley values, as a Polars frame with a column for each feature.

        They explain the probability of `label`: by default the flagged class, the second of two,
        or else each row's own answer. For a numeric target they explain the estimate.
        """
        import polars as pl

        from encina.learn.target import class_position
        from encina.predict import drift
        from encina.predict.contributions import contributions

        position = None if label is None else class_position(self.model.target, label)
        work = partial(contributions, self.model, position)
        if self.model.takes(table) and not reading:
            drift.warn(drift.array_doubts(self.model, table), stacklevel=2)
            values = work(table)
        else:
            values = self._open(table, reading).map(work)
        names = [feature.name for feature in self.model.features]
        if isinstance(values, np.ndarray):
            return pl.DataFrame(dict(zip(names, values.T, strict=True)))
        return values.rename(columns=dict(enumerate(names)))

    def to_sklearn(self) -> Any:
        """A fitted scikit-learn tree with the same answers; with categories, in a pipeline."""
        from encina.conversion import to_sklearn

        return to_sklearn([self.model])

    def save(self, path: str | PathLike[str]) -> None:
        """Write the tree as JSON, for `encina.load` and the commands."""
        from encina.model import saved

        saved.save(self.model, Path(path), self._inputs)

    def export(
        self,
        format: str = "text",
        *,
        light: Any = None,
        row: int = 0,
        whole: bool = False,
        returns: str | None = None,
        dialect: str | None = None,
    ) -> str:
        """The tree as text, rules, sizes, svg, html, sql, python, dot or mermaid.

        An svg lights up the path of one `row`, counted from zero, of the table `light`.
        It folds a tree of more than 64 leaves, unless `whole`.

        Code `returns` the prediction, probability, risk, leaf or needs_review. SQL runs in SQLite
        and DuckDB, or in a `dialect`: sqlite, duckdb, postgres, mysql or mariadb.
        """
        from encina.views.rendering import render

        lit = None
        if light is not None:
            from encina import table as tables
            from encina.predict.predictor import leaf_of

            lit = leaf_of(self.model, tables.read(self._named(light)), row, first=0)
        return render(self.model, format, lit=lit, whole=whole, returns=returns, dialect=dialect)

    def to_frame(self) -> "pl.DataFrame":
        """One row for each node."""
        from encina.views.exports import nodes_frame

        forks.require_polars()
        return nodes_frame(self.model)

    def to_dict(self) -> dict[str, Any]:
        """What `encina grow --json` prints."""
        from encina.views.summaries.records import tree_record

        return tree_record(self.model)

    def __str__(self) -> str:
        return self.export("text").rstrip("\n")

    def __repr__(self) -> str:
        from encina.views.summaries.tree_summary import size_text
        from encina.views.summaries.wording import target_text

        return f"<encina.Tree {target_text(self.model.target)!r}: {size_text(self.model)[:-1]}>"

    def _repr_svg_(self) -> str:
        return self.export("svg")

    def _repr_html_(self) -> str:
        return f'<div style="overflow-x: auto">{self.export("svg")}</div>'

"""Rows as people: who each one is, what is known of them, and the list to print."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.model.diagnostics import Why
from encina.model.model import Model
from encina.predict.changes import smallest_changes
from encina.predict.predictor import Predictor, Selection
from encina.predict.risk import term_columns
from encina.predict.routing import route
from encina.runtime.language import _, whole
from encina.table import Table
from encina.table.column import Column
from encina.table.spelling import bare
from encina.views.summaries.prediction_summary import (
    Listed,
    PredictionSummary,
    review_text,
    summarise_predictions,
    tie_text,
)
from encina.views.summaries.risk_list import Case, RiskList, summarise_list
from encina.views.summaries.spoken import Speaker, noun_for
from encina.views.summaries.wording import value_text

MOST_PRINTED = 500
_GLIMPSE, _MOST_NAMED = 1_000, 8
_PART_OF_NAME = re.compile(r"nombre|apellido|name")


def _telling(model: Model, table: Table) -> tuple[list[str], list[str]]:
    """The columns that tell the rows apart: those of names, and those of codes or addresses."""
    whys = {table.find(entry.column): entry.why for entry in model.diagnostics.set_aside}
    counted = [model.features[at].name for at in model.used] + [one.column for one in model.terms]
    counted = [name for name in counted if not _PART_OF_NAME.match(bare(name))]
    known = {table.find(feature.name) for feature in model.features}
    taken = {*map(table.find, (*counted, model.target.feature.name))}
    some, names, codes = table.frame.head(_GLIMPSE), [], []
    for name in (name for name in table.names if name not in taken):
        cells = [str(cell) for cell in some[name].drop_nulls()]
        identifier = whys.get(name) in (Why.IDENTIFIER, Why.REPEATED_IDENTIFIER)
        distinct = name not in known and len(set(cells)) == len(some)
        worded = any(map(str.isalpha, "".join(cells[:5]))) and "@" not in "".join(cells[:5])
        if worded and (_PART_OF_NAME.search(bare(name)) or identifier or distinct):
            names.append(name)
        elif identifier or (distinct and name == table.names[0]):
            codes.append(name)
    return names, codes


def naming_columns(model: Model, table: Table) -> list[str]:
    """The column that tells who each row is; or several, such as first name and surname."""
    names, codes = _telling(model, table)
    first = table.names.index(names[0]) if names else 0
    parts = [
        name
        for name in table.names[first : first + 3]
        if name in names and _PART_OF_NAME.search(bare(name))
    ]
    return parts if names[:1] == parts[:1] and parts else (names or codes)[:1]


def identifying_columns(model: Model, table: Table) -> list[str]:
    """The `naming_columns`, and if two rows share a name, the codes that tell them apart."""
    naming = naming_columns(model, table)
    if naming and table.frame[naming].n_unique() < table.rows:
        naming += [name for name in _telling(model, table)[1] if name not in naming]
    return naming


def names_of(table: Table, naming: Sequence[str], rows: Sequence[int]) -> list[str]:
    cells = [table.frame[name].gather(list(rows)).to_list() for name in naming]
    return [
        " ".join(str(column[at]).strip() for column in cells if column[at] is not None)
        or _("Row {row}").format(row=row + 1)
        for at, row in enumerate(rows)
    ]


def cases_of(predictor: Predictor, table: Table, rows: Sequence[int]) -> list[Case]:
    """For "what if", give a table of one row with some values changed."""
    model, part = predictor.model, table.take(rows)
    features = [model.features[at] for at in model.used]
    columns = {one.name: part.column_like(one) for one in features} | term_columns(model, part)
    texts = {name: _own_values(column) for name, column in columns.items()}
    blanks = {name: column.is_blank() for name, column in columns.items()}
    ends = route(model, part)
    stops, (changes, picks) = predictor.stops(part, ends), smallest_changes(model, part, ends)
    names = names_of(table, naming_columns(model, table), rows)
    return [
        Case(
            row,
            names[at],
            {name: own[at] for name, own in texts.items()},
            frozenset(name for name, blank in blanks.items() if blank[at]),
            int(ends[at]),
            None if model.tree.is_leaf[stops[at]] else int(stops[at]),
            changes[picks[at]],
        )
        for at, row in enumerate(rows)
    ]


def _own_values(column: Column) -> list[str]:
    texts = [
        ""
        if blank
        else value_text(value if column.dtype.numeric else column.categories[value], column.dtype)
        for value, blank in zip(column.values.tolist(), column.is_blank().tolist(), strict=True)
    ]
    for word, rows in column.words.items():
        for row in rows.tolist():
            texts[row] = word
    return texts


def speaker_for(predictor: Predictor, table: Table, noun: str | None = None) -> Speaker:
    model = predictor.model
    heading = next(iter(naming_columns(model, table)), None)
    return Speaker(model, predictor.target, noun or noun_for(model, heading))


def risk_list(predictor: Predictor, chosen: Selection, noun: str | None = None) -> RiskList:
    """The chosen rows. If they are the whole table, the riskiest come first."""
    table, (listed, to_check) = chosen.table, chosen.apart()
    if len(listed) + len(to_check) > MOST_PRINTED:
        message = _(
            "A printed list holds up to {most} rows, with those to check. "
            "Add {top}, or write a spreadsheet."
        )
        raise EncinaError(message, most=whole(MOST_PRINTED), top=Option("top", 20))
    if chosen.rows is None and (predictor.target.numeric or predictor.target.flag is not None):
        listed = listed[np.argsort(-chosen.added["risk"].to_numpy()[listed], kind="stable")]
    telling = (name for names in _telling(predictor.model, table) for name in names)
    return summarise_list(
        speaker_for(predictor, table, noun),
        cases_of(predictor, table, listed.tolist()),
        cases_of(predictor, table, to_check.tolist()),
        rows=table.rows,
        name_heading=" ".join(naming_columns(predictor.model, table)) or _("Row"),
        identities={name: names_of(table, [name], listed.tolist()) for name in telling},
        notes=predictor.order_notes(chosen),
    )


def screen_list(predictor: Predictor, chosen: Selection) -> PredictionSummary:
    table, naming = chosen.table, naming_columns(predictor.model, chosen.table)
    listed, to_check = chosen.apart()
    most = len(listed) if chosen.rows is not None else MOST_PRINTED
    shown = listed[:most], to_check[:MOST_PRINTED]

    def columns(rows: NDArray[np.intp]) -> Listed:
        who = {_("Row"): [str(row + 1) for row in rows.tolist()]}
        if naming:
            who[" ".join(naming)] = names_of(table, naming, rows.tolist())
        added = predictor.select(table.take(rows)).added if len(rows) else {}
        return Listed(who, {name: column.to_list() for name, column in added.items()})

    return summarise_predictions(
        predictor.model,
        predictor.target,
        *map(columns, shown),
        notes=[] if chosen.rows is None else predictor.order_notes(chosen),
        unlisted=len(listed) + len(to_check) - sum(map(len, shown)),
    )


def closing_notes(predictor: Predictor, chosen: Selection) -> list[str]:
    """What a file of answers cannot say by itself."""
    notes = [tie_text(chosen.tied)] if chosen.tied else []
    if len(rows := np.flatnonzero(chosen.needs_review)):
        naming = naming_columns(predictor.model, chosen.table)
        names = names_of(chosen.table, naming, rows[:_MOST_NAMED].tolist())
        notes.append(review_text(names, len(rows)))
    return notes

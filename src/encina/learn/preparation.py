"""From a table in memory to a backend: its rows, its columns and what ties its rows together."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from encina.errors import EncinaError
from encina.learn import features
from encina.learn.column_options import settled
from encina.learn.derived import derived_among, with_derived
from encina.learn.identifiers import find_identifiers
from encina.learn.memory import MemoryBackend, assemble
from encina.learn.row_sample import margins_of
from encina.learn.target import read_target
from encina.learn.ties import find_ties
from encina.learn.weights import expanded, given_weights, read_weights
from encina.model.schema import Target
from encina.options import Options
from encina.runtime import notices
from encina.runtime.language import _
from encina.runtime.threads import ThreadPool
from encina.table import Table
from encina.table.column import Column

# Columns that are left out are still read for evidence, up to this many cells.
_MOST_UNUSED_CELLS = 5_000_000


class _Deaf(notices.Listener):
    def note(self, text: str) -> None:
        """Notes on a column that is left out would only distract."""


def prepare(
    table: Table, options: Options, pool: ThreadPool, wanted: Collection[str] = ()
) -> MemoryBackend:
    """The `wanted` columns are never set aside."""
    if not table.rows:
        raise EncinaError(_("The table has no rows."))
    options, sources = settled(options, table), None
    weights = given_weights(options.sample_weight, table.rows)
    if options.count is not None:
        sources = expanded(table, options.count)
        table, weights = table.take(sources), None if weights is None else weights[sources]
    target, answers = read_target(table, options)
    allowed = features.candidates(table, target, options, wanted)
    columns = _with_unused(table, target, options, allowed)
    identifiers = find_identifiers(columns, answers, not target.numeric)
    judged = features.judge(allowed, identifiers, features.why_useless)
    derived = derived_among(table, target, [one for one in columns if one.name not in judged])
    judged, computed_from = with_derived(judged, derived, allowed)
    sifted = features.sift(table, target, options, wanted, judged)
    matrix = features.lay_out(sifted.columns, table.rows, sifted.set_aside, pool)
    ties = find_ties(table, options, columns, identifiers)
    weights = read_weights(table, target) if weights is None else weights
    backend = assemble(matrix, target, answers, weights, options, pool, ties)
    simulated = table.example is not None and table.example.simulated
    dataset = replace(backend.dataset, simulated=simulated, computed_from=computed_from)
    if (margins := margins_of(table, target, answers)) is not None:
        backend = replace(backend, margins=margins[backend.table_rows(backend.row_numbers)])
    if sources is not None:
        backend = replace(backend, sources=sources[backend.table_rows(backend.row_numbers)])
    return replace(backend, dataset=dataset)


def _with_unused(
    table: Table, target: Target, options: Options, allowed: Sequence[Column]
) -> list[Column]:
    """An ignored name still ties rows together, and an ignored mark is still part of a total."""
    columns = {column.name: column for column in allowed}
    roles = {target.feature.name, target.weight, options.count and table.require(options.count)}
    unused = [name for name in table.names if name not in columns and name not in roles]
    if len(unused) * table.rows <= _MOST_UNUSED_CELLS:
        with notices.heard_by(_Deaf()):
            for name in unused:
                with suppress(EncinaError):
                    columns[name] = table.column(name)
    return [columns[name] for name in table.names if name in columns]

from datetime import timedelta

import numpy as np
import pytest

from encina import table
from encina.model.schema import DType, Feature
from encina.options import Reading
from encina.runtime import notices


@pytest.fixture
def notes():
    """Everything said on the side while the test runs."""
    heard = []
    listener = notices.Listener()
    listener.note = heard.append
    with notices.heard_by(listener):
        yield heard


@pytest.fixture
def load(tmp_path):
    """Save some text or bytes as a file and read it."""

    def load(content, name="table.csv", **reading):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return table.read(path, Reading(**reading))

    return load


@pytest.fixture
def column_of(load):
    """Type some cells as one column of a file that offers no other clue."""

    def column_of(*cells, separator="\t", **reading):
        rows = [f"r{i}{separator}{cell}\n" for i, cell in enumerate(cells)]
        return load(f"id{separator}x\n" + "".join(rows), **reading).column("x")

    return column_of


@pytest.fixture
def shown():
    """A column as plain values: None for a blank, ISO text for a date."""

    def shown(column):
        def value(stored):
            if not column.dtype.numeric:
                return column.categories[stored]
            if column.dtype is DType.NUMBER:
                return stored
            if column.dtype in (DType.TIME, DType.DURATION):
                return str(timedelta(microseconds=stored))
            return str(
                np.datetime64(int(stored), "D" if column.dtype is DType.DATE else "us").item()
            )

        cells = zip(column.values.tolist(), column.is_blank(), strict=True)
        return [None if blank else value(stored) for stored, blank in cells]

    return shown


@pytest.fixture
def trained():
    """What a tree would remember of a column."""

    def trained(column):
        ends = (np.nanmin(column.values), np.nanmax(column.values)) if column.dtype.numeric else ()
        remembered = (column.name, column.dtype, column.categories, column.spellings, column.loose)
        return Feature(*remembered, *map(float, ends), notation=column.notation)

    return trained

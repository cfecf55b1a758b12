"""A large file's lines are copied to the output. It must hold the cells that a small one's does."""

import csv
import io

import polars as pl
import pytest

from encina import table
from encina.errors import EncinaError
from encina.model.schema import DType, Feature
from encina.options import Reading
from encina.table.readers import delimited, dispatch

ROWS = "".join(f"{row}.50,w{row % 3},-{row}.25\n" for row in range(300))
PLAIN = "a,b,c\n" + ROWS
ADDED = ['say "no"', "x, y; z", "=1+1", "", None, "two\nlines", "plain"]


def written(path, rows=None, suffix=".csv", **reading):
    read = table.read(path, Reading(**reading))
    count = read.rows if rows is None else len(rows)
    added = {
        "reason": pl.Series((ADDED * count)[:count]),
        "none": pl.Series([None] * count, dtype=pl.String),
        "share": pl.Series([0.5] * count),
    }
    text = table.to_bytes(read, added, suffix, rows).decode("utf-8-sig")
    separator = "\t" if suffix == ".tsv" else read.store.separator
    return read, list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def as_large(monkeypatch):
    monkeypatch.setattr(delimited, "LARGE", 200)
    monkeypatch.setattr(dispatch, "_KEPT_BYTES", 200)


@pytest.mark.parametrize(
    ("text", "regular"),
    [
        (PLAIN, True),
        (PLAIN.rstrip(), True),
        (PLAIN + "\n\n", True),
        ("\ufeff" + PLAIN.replace("\n", "\r\n"), True),
        ("Title\n\n" + PLAIN + "\n" + ROWS, True),
        (PLAIN.replace(",", ";").replace(".", ","), True),
        (PLAIN + '1.5,"x, ""y""",\n', True),
        (PLAIN + "1.5,=A1,2.5\n", True),
        (PLAIN + "1.5,ñ,2.5\n", True),
        (PLAIN + '1.5,"x\ny",2.5\n', False),
        (PLAIN + '1.5,5" disk,2.5\n', False),
        (PLAIN + "1.5,x\r=A1,2.5\n", False),
        (PLAIN + "1.5,x\n", False),
        (PLAIN + "1.5,x,2.5,", False),
        (PLAIN + "1.5\r,x,2.5\n", False),
        (PLAIN + "\t1.5,x,2.5\n", False),
        (PLAIN + "1.5,x,2.5,\n", False),
        (PLAIN.replace("\n", ",\n"), False),
    ],
    ids=lambda value: ascii(value)[-20:],
)
@pytest.mark.parametrize("how", [{}, {"rows": [7, 2]}, {"where": ("b=w1",)}, {"suffix": ".tsv"}])
def test_a_large_file_is_written_like_a_small_one(text, regular, how, tmp_path, monkeypatch):
    (path := tmp_path / "rows.csv").write_bytes(text.encode())
    _read, expected = written(path, **how)
    as_large(monkeypatch)
    read, found = written(path, **how)
    assert found == expected
    assert (read.lines() is not None) == regular


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
@pytest.mark.parametrize("later", [PLAIN + ROWS, PLAIN.replace("w1", "w2")], ids=["more", "same"])
def test_a_file_that_has_changed_is_refused(later, suffix, tmp_path, monkeypatch):
    as_large(monkeypatch)
    (path := tmp_path / "rows.csv").write_text(PLAIN)
    read = table.read(path)
    (other := tmp_path / "other.csv").write_text(later)
    other.replace(path)
    with pytest.raises(EncinaError, match="changed while"):
        table.write(read, {}, tmp_path / f"out{suffix}")
    assert list(tmp_path.iterdir()) == [path]


def test_numbers_where_truths_are_expected_are_read_alike_in_any_size(tmp_path, monkeypatch):
    (path := tmp_path / "rows.csv").write_text("t,n\n" + "1.0,x\n0.0,x\n" * 200)
    feature = Feature("t", DType.BOOLEAN, ("false", "true"), loose=True)
    small = table.read(path).column_like(feature)
    as_large(monkeypatch)
    large = table.read(path).column_like(feature)
    assert (large.categories, large.values.tolist()) == (small.categories, small.values.tolist())

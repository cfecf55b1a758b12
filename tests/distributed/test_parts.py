"""Files that are read apart mean what they mean together in memory."""

import stat
from datetime import datetime

import dask.dataframe as dd
import polars as pl
import pytest
from spread import assert_same_tree, in_memory, on_cluster

import encina
from encina import distributed, table
from encina.errors import EncinaError
from encina.options import Reading
from encina.predict.predictor import Predictor
from encina.table.readers import samples

pytestmark = pytest.mark.usefixtures("client")
TEXTBOOK = {"target": "y", "prune": False, "assess": False}


def parts(folder, *columns):
    for number, cells in enumerate(columns):
        rows = "".join(f"{cell},{label}\n" for cell, label in zip(cells, "aabb", strict=True))
        (folder / f"{number}.csv").write_text("x,y\n" + rows * 5)
    return folder


@pytest.mark.parametrize(
    "columns",
    [
        (["1.234", "2.234", "8.234", "9.234"], ["1.234.567", "2.234.567", "3", "4"]),
        (["1", "2", "8", "9"], ["NA"] * 4),
        (["1", "2", "8", "9"], ["007", "2", "8", "9"]),
        (["01/02/24", "02/02/24", "03/04/24", "05/04/24"], ["13/02/24", "", "", "25/04/24"]),
        (["1:00", "2:00", "8:00", "9:00"], ["0:30", "2:00", "26:00", "30:00"]),
    ],
)
def test_a_column_is_settled_once_for_all_files(columns, tmp_path):
    folder = parts(tmp_path, *columns)
    model = on_cluster(sorted(folder.iterdir()), **TEXTBOOK)
    assert_same_tree(model, in_memory(folder, **TEXTBOOK))
    assert distributed.evaluate(model, folder, Reading()).rows == 40


def test_what_memory_refuses_is_refused(tmp_path):
    folder = parts(tmp_path, ["10%", "20%", "80%", "90%"], ["0.1", "0.2", "0.8", "0.9"])
    with pytest.raises(EncinaError, match="mixes percentages with fractions"):
        on_cluster(folder, **TEXTBOOK)


def test_one_late_cell_of_a_long_file_is_in_its_sample(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "x,y\n" + "1.234,01/02/24\n" * 500 + "1.234.567,13/02/24"
    )
    settled = samples.settle([samples.sample(table.read(path), "t", 7)], Reading())
    assert (settled["x"].notation[0], settled["y"].notation) == (",", "dmy")


def test_moments_with_and_without_a_zone_are_named(tmp_path):
    frame = pl.DataFrame({"t": [datetime(2026, 1, 1, hour) for hour in (1, 2)], "y": ["a", "b"]})
    frame.write_parquet(tmp_path / "a.parquet")
    frame.with_columns(pl.col("t").dt.replace_time_zone("UTC")).write_parquet(
        tmp_path / "b.parquet"
    )
    with pytest.raises(EncinaError, match="time zone in only one"):
        on_cluster(tmp_path, **TEXTBOOK)


def test_partition_folders_are_columns_and_a_private_folder_stays_private(tmp_path):
    frame = pl.DataFrame({"zone": ["N", "7"] * 20, "x": [1, 1, 2, 2] * 10, "y": ["a", "b"] * 20})
    frame.to_pandas().to_parquet(source := tmp_path / "in", partition_cols=["zone"], index=True)
    model = on_cluster(source, **TEXTBOOK)
    assert model.split(0).column == "zone"
    assert_same_tree(model, in_memory(source, **TEXTBOOK))
    (answers := tmp_path / "out").mkdir(0o700)
    distributed.predict_parts(model, source, Reading(), answers, Predictor(model).beside_input)
    assert (stat.S_IMODE(answers.stat().st_mode), len(list(answers.iterdir()))) == (0o700, 2)


def test_where_is_refused_by_name():
    frame = dd.from_dict({"x": [1, 2], "y": ["a", "b"]}, npartitions=1)
    with pytest.raises(EncinaError, match="where does not work on a Dask cluster"):
        encina.rank(frame, "y", where="x>1")

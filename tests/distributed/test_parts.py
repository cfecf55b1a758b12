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


def classes(folder, suffix):
    """Three files. The second lacks `x`, and only the last has `late`."""
    marks = ["1", "2", "8", "NP"] if suffix == "csv" else [1, 2, 8, None]
    for number, group in enumerate(["A", "B", "A"]):
        columns = {"g": [group] * 20, "x": marks * 5, "z": [1, 5] * 10, "y": [*"aabb"] * 5}
        frame = pl.DataFrame(columns | {"late": [3, 3, 3, 9] * 5} if number == 2 else columns)
        frame = frame.drop("x") if number == 1 else frame
        getattr(frame, f"write_{suffix}")(folder / f"{number}.{suffix}")
    return folder


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_column_is_blank_in_the_files_that_lack_it(suffix, tmp_path):
    folder = classes(tmp_path, suffix)
    model = on_cluster(folder, **TEXTBOOK)
    assert [feature.name for feature in model.features] == ["g", "x", "z", "late"]
    assert_same_tree(model, in_memory(folder, **TEXTBOOK))


@pytest.mark.parametrize(
    ("suffix", "where", "rows"),
    [
        ("csv", ["g=a"], 40),
        ("csv", ["x!=NP", "g=A,B"], 50),
        ("parquet", ["x>=2"], 20),
        ("parquet", ["late="], 40),
    ],
)
def test_where_picks_the_rows_that_it_picks_in_memory(suffix, where, rows, tmp_path):
    folder = classes(tmp_path, suffix)
    reading = Reading(where=where)
    model = in_memory(folder, **TEXTBOOK)
    assert distributed.evaluate(model, folder, reading).rows == rows
    assert table.read(folder, reading).rows == rows
    with pytest.raises(EncinaError, match='No row has "C"'):
        distributed.evaluate(model, folder, Reading(where=["g=A,C"]))


def test_a_tree_grows_on_the_rows_of_a_dask_frame_that_where_picks(tmp_path):
    frame = table.read(classes(tmp_path, "parquet")).frame.to_pandas()
    options = {"where": ["g=A"], **TEXTBOOK}
    grown = encina.grow(dd.from_pandas(frame, npartitions=3), **options)
    assert grown.export("rules") == encina.grow(frame, **options).export("rules")


def test_rare_values_are_pooled_and_words_counted_over_all_the_files(tmp_path):
    for number in range(3):
        rows = [f"{'uv'[at % 2]},{at % 7}.5,{at % 2 * 9}" for at in range(20)]
        rows += [f"secret{number},NP,9", "shared,5,NP"]
        (tmp_path / f"{number}.csv").write_text("note,x,y\n" + "\n".join(rows))
    options = TEXTBOOK | {"target": "y<5"}
    with pytest.raises(EncinaError, match=r"NP \(3\)"):
        on_cluster(tmp_path, **options)
    options["words"] = "yes"
    model, expected = on_cluster(tmp_path, **options), in_memory(tmp_path, **options)
    assert model.features[0].categories == ("shared", "u", "v", "(any other)")
    assert model.features[1].words == expected.features[1].words == ("np",)
    assert_same_tree(model, expected)

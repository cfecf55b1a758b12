"""Several files or sheets as one table, and some rows of one."""

import io
import json
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
from spreadsheets import xlsx
from terminal import output

import encina
from encina import table
from encina.errors import EncinaError, Option
from encina.options import Reading


def workbook(path, **sheets):
    path.write_bytes(xlsx(**sheets))
    return path


OLD = [["name", "mark"], ["Ana", 1.125], ["Eva", 7]]
NEW = [["Mark", "essay", "name"], ["NP", 3, "Luis"], [9, 8, "Zoe"]]
BOTH = [["Ana", "Eva", "Luis", "Zoe"], [1.125, 7, None, 9], [None, None, 3, 8]]


def test_sheets_files_and_folders_are_matched_by_name(tmp_path, shown, notes):
    (years := tmp_path / "years").mkdir()
    files = [workbook(years / "a.xlsx", s=OLD), workbook(years / "b.xlsx", s=NEW)]
    (years / "~$a.xlsx").touch()
    book = workbook(tmp_path / "book.xlsx", a=OLD, remark=[["Read me"]], b=NEW)
    (text := tmp_path / "b.csv").write_text("Mark;essay;name\nNP;3;Luis\n9,0;8;Zoe\n")
    uploads = [table.NamedBytes(path.name, path.read_bytes()) for path in files]
    sources = [(files, ()), (years, ()), (book, "all"), (book, ["a", 3]), ([files[0], text], ())]
    for source, sheet in [*sources, (uploads, ())]:
        notes.clear()
        read = table.read(source, Reading(sheet=sheet))
        assert [shown(column) for column in read.columns(["name", "mark", "essay"])] == BOTH
        assert read.frame["mark"].to_list()[:3] == ["1.125", "7", "NP"]
        assert sum("The column essay is missing from" in note for note in notes) == 1
    with pytest.raises(EncinaError) as refused:
        table.read(book)
    assert Option("sheet", "all") in refused.value.options


def test_partition_folders_are_columns(tmp_path, shown):
    frame = pl.DataFrame({"region": ["N/E", "S", None], "year": [1, 2, 2], "x": [5, 6, 7]})
    frame.to_pandas().to_parquet(tmp_path, partition_cols=["region", "year"])
    for source in (tmp_path, tmp_path / "**/*.parquet"):
        read = table.read(source)
        assert [shown(read.column(name)) for name in frame.columns] == [*map(list, frame)]


def test_moments_in_different_zones_join_and_those_with_none_do_not(tmp_path, shown):
    noon = pl.DataFrame({"at": [datetime(2026, 1, 1, 12)]})
    for name, zone in (("a", "Europe/Madrid"), ("b", "America/Lima")):
        noon.select(pl.all().dt.replace_time_zone(zone)).write_parquet(tmp_path / f"{name}.pq")
    assert shown(table.read(tmp_path).column("at")) == [
        "2026-01-01 11:00:00",
        "2026-01-01 17:00:00",
    ]
    noon.write_parquet(tmp_path / "c.pq")
    with pytest.raises(EncinaError, match="time zone in only one"):
        table.read(tmp_path)


def test_the_index_that_pandas_saves_is_set_aside(tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 3] * 20, "y": ["a"] * 30 + ["b"] * 30}).query("x > 1")
    frame.to_csv(tmp_path / "t.csv"), frame.to_parquet(tmp_path / "t.parquet")
    frame.rename_axis("row").to_parquet(tmp_path / "named.parquet")
    for source in (*tmp_path.iterdir(), pd.read_csv(tmp_path / "t.csv")):
        assert [each.column for each in encina.rank(source, "y")] == ["x"]


MARKS = "name,group,mark,day\nAna,A,7.5,2026-01-05\nEva,b,NP,2026-02-05\nLuis,C,3,\nZoe,,9,\n"


@pytest.mark.parametrize(
    ("where", "names"),
    [
        ("group=a", "Ana"),
        ("group=A,B", "Ana Eva"),
        ("group!=A", "Eva Luis Zoe"),
        ("group=", "Zoe"),
        ("mark>=7,5", "Ana Zoe"),
        ("mark=NP", "Eva"),
        (["mark<10", "day<2026-03-01"], "Ana"),
    ],
)
def test_where_picks_rows(where, names, load):
    assert load(MARKS, where=where).frame["name"].to_list() == names.split()
    frame = pd.read_csv(io.StringIO(MARKS.replace("NP", "")), parse_dates=["day"])
    for source in (frame, pl.from_pandas(frame), frame.to_dict("list")):
        if where != "mark=NP":
            assert table.read(source, Reading(where=where)).frame["name"].to_list() == names.split()


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("group=D", 'No row has "D" in group'),
        ("grupo=A", 'Did you mean "group"'),
        ("group", "group=A"),
        (["group=A", "group=C"], "must meet every"),
    ],
)
def test_a_where_that_picks_nothing_says_why(where, cause, load):
    with pytest.raises(EncinaError, match=cause):
        load(MARKS, where=where)


def test_the_commands_take_several_tables_and_where(tmp_path):
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    files[0].write_text("g,x,y\n" + "A,1,no\nB,1,other\n" * 10)
    files[1].write_text("y,x,g\n" + "yes,9,A\nother,9,B\n" * 10)
    tree, where = tmp_path / "tree.json", ("--where", "g=A")
    output("grow", *files, "-t", "y", *where, "-o", tree)
    assert encina.load(tree).classes == ["no", "yes"]
    answers = json.loads(output("predict", tree, *files, *where, "--json"))
    assert [row["prediction"] for row in answers] == ["no"] * 10 + ["yes"] * 10
    assert json.loads(output("evaluate", tree, *files, *where, "--json"))["rows"] == 20

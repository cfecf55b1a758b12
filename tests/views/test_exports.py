import ast
import csv
import sys
from datetime import UTC, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import awkward
import duckdb
import engines
import numpy as np
import polars as pl
import pytest
from engines import function_of, in_duckdb, in_python, in_sqlite

import encina
from encina.cli import main
from encina.errors import EncinaError
from encina.table.inference import clocks
from encina.views.exports import export, nodes_frame, python_readers
from encina.views.exports.sql.dialects import DIALECTS

everywhere = pytest.mark.parametrize("run", engines.ALL)


@everywhere
@pytest.mark.parametrize("seed", range(5))
def test_exported_code_answers_as_predict_does(run, seed):
    model, training = awkward.grown(seed, rows=90)
    rows = awkward.trials(model, training, seed)
    if run is engines.in_mariadb:
        rows = rows.filter(~pl.col("extreme").is_infinite().fill_null(False))
    answers, expected = run(model, rows), awkward.predicted(model, rows)
    assert model.n_leaves > 15
    assert answers == expected
    if run is in_python:
        assert list(map(type, answers)) == list(map(type, expected))
    if run is in_sqlite:
        assert in_sqlite(model, rows, moment_text=datetime.isoformat) == expected


def test_the_python_function_takes_rows_from_pandas():
    model, training = awkward.grown(0)
    rows = awkward.trials(model, training, 0).to_pandas()
    rows["wide"] = awkward.trials(model, training, 0)["wide"].to_pandas(
        use_pyarrow_extension_array=True
    )
    predict = function_of(model)
    assert [predict(row) for _index, row in rows.iterrows()] == awkward.predicted(model, rows)


@pytest.mark.parametrize("module", [python_readers, clocks])
def test_what_the_python_export_copies_is_python_3_11(module):
    assert ast.parse(Path(module.__file__).read_text("utf-8"), feature_version=(3, 11)).body


def test_the_python_export_is_one_function_that_imports_only_the_standard_library():
    tree = ast.parse(export(awkward.grown(0)[0], "python"))
    assert [type(statement) for statement in tree.body] == [ast.FunctionDef]
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", node.names[0].name) for node in imports}
    assert modules <= sys.stdlib_module_names


@everywhere
def test_a_very_deep_tree_runs(run):
    model, frame = awkward.deep(2100)
    assert model.depth > 2000
    assert run(model, frame[::99]) == frame["y"][::99].to_list()


@everywhere
def test_a_tree_that_is_deep_on_every_side_runs(run):
    model, frame = awkward.balanced(256)
    assert run(model, frame) == frame["y"].to_list()
    margins = [len(line) - len(line.lstrip()) for line in export(model, "sql").splitlines()]
    assert max(margins) == 2 * 4 < 2 * model.depth


@everywhere
def test_a_single_leaf_runs(run):
    frame = pl.DataFrame({"x": [1, 2], "y": ["a", "a"]})
    assert run(awkward.grow(frame), frame) == ["a", "a"]


@everywhere
def test_every_spelling_in_the_training_file_is_understood(run, tmp_path):
    spelt = ["Sí", "Sí", "sí ", "Si\u0301", "Nunca", "NUNCA", " nunca", "A veces", "a  veces", ""]
    labels = list("aaaabbbccd")
    path = tmp_path / "table.csv"
    lines = [f"{text},{label}\n" for text, label in zip(spelt, labels, strict=True)]
    path.write_text("asiste,y\n" + "".join(lines * 3), encoding="utf-8")
    for multiway in (False, True):
        model = awkward.grow(path, multiway=multiway)
        assert run(model, pl.DataFrame({"asiste": [*spelt, None]})) == [*labels, "d"]


def test_the_python_function_takes_the_rows_of_a_csv_reader(tmp_path):
    path = tmp_path / "table.csv"
    rows = ["4,5;Norte;TRUE;a", "5,5;Norte;TRUE;b", "NA;Sur;FALSE;c", ";Sur;TRUE;d", "6;Sur;TRUE;e"]
    path.write_text("\n".join(["nota;zona;beca;y", *rows, *rows]), encoding="utf-8")
    predict = function_of(awkward.grow(path))
    with path.open(encoding="utf-8") as file:
        assert [predict(row) for row in csv.DictReader(file, delimiter=";")] == list("abcde") * 2
    assert predict({"nota": 6, "zona": " SUR", "beca": True}) == "e"


def test_the_python_function_reads_amounts_and_dates_as_the_training_file_wrote_them(tmp_path):
    path = tmp_path / "table.csv"
    rows = ["950,50 €;13/04/2026;a", "1.200 €;3/4/2026;b", "1.200 €;1/5/2026;c"] * 2
    path.write_text("\n".join(["importe;fecha;y", *rows]), encoding="utf-8")
    predict = function_of(awkward.grow(path))
    with path.open(encoding="utf-8") as file:
        assert [predict(row) for row in csv.DictReader(file, delimiter=";")] == list("abcabc")


def test_moments_with_a_zone_do_not_depend_on_the_sessions_zone():
    moments = [datetime(2026, 3, 1, hour, 30, tzinfo=UTC) for hour in range(6)]
    frame = pl.DataFrame({"when": moments, "y": list("aaabbb")})
    model = awkward.grow(frame)
    assert in_sqlite(model, frame) == list("aaabbb")
    elsewhere = [{"when": when.astimezone(timezone(timedelta(hours=-7)))} for when in moments]
    assert list(map(function_of(model), elsewhere)) == list("aaabbb")


@pytest.mark.parametrize("engine", engines.ENGINES, ids=repr)
def test_an_engine_reads_every_double_exactly(engine):
    random = np.random.default_rng(0)
    values = random.integers(2**64, size=300, dtype=np.uint64).view(np.float64)
    short = [round(random.normal() * 1000, places % 13) for places in range(300)]
    values = [*values[~np.isnan(values)].tolist(), *short, *awkward.EXTREMES[1:-1], 1e16, 2.0**53]
    with engine.connect() as database:
        for dialect in engine.dialects:
            cursor = database.cursor()
            cursor.execute("SELECT " + ", ".join(map(DIALECTS[dialect].real, values)))
            assert list(cursor.fetchall()[0]) == values


@pytest.mark.parametrize("run", [in_duckdb, engines.in_postgres], ids=repr)
def test_a_zoned_column_is_read_in_utc(run):
    moments = [datetime(2026, 3, 1, hour, 30, tzinfo=UTC) for hour in range(6)]
    frame = pl.DataFrame({"when": moments, "y": list("aaabbb")})
    assert run(awkward.grow(frame), frame, zone="Asia/Kolkata") == list("aaabbb")


@everywhere
@pytest.mark.parametrize(
    "values",
    [
        [time(0, 5), time(8, 30), time(8, 30, 0, 1), time(23, 59, 59)],
        [timedelta(seconds=n) for n in (0, 0.5, 3600, 86_400, 86_401, 200_000)],
    ],
    ids=["times", "durations"],
)
def test_times_and_durations_are_read_in_their_own_types(run, values):
    frame = pl.DataFrame({"x": [*values, None], "y": list("abcdefg")[: len(values) + 1]})
    assert run(awkward.grow(pl.concat([frame] * 3)), frame) == frame["y"].to_list()


@pytest.mark.parametrize("run", [in_duckdb, engines.in_postgres, engines.in_mariadb], ids=repr)
def test_a_float32_is_its_short_decimal(run):
    frame = pl.DataFrame({"x": pl.Series([0.6, 0.7], dtype=pl.Float32), "y": ["a", "b"]})
    assert run(awkward.grow(frame, first="x>=0.7"), frame) == ["a", "b"]


def test_python_reads_a_float32_and_a_wide_decimal_exactly():
    predict = function_of(awkward.grow({"x": [0.6, 0.7], "y": ["a", "b"]}, first="x>=0.7"))
    assert predict({"x": np.float32(0.7)}) == "b"
    with pytest.raises(ValueError, match="float32"):
        predict({"x": float(np.float32(0.7))})
    frame = pl.DataFrame({"x": [Decimal(2**60), Decimal(2**60 + 1)], "y": ["a", "b"]})
    assert in_python(awkward.grow(frame), frame) == ["a", "b"]


@everywhere
def test_a_percentage_stored_as_a_fraction_fails(run, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n40%,a\n95%,b\n")
    model = awkward.grow(tmp_path / "t.csv")
    assert run(model, pl.DataFrame({"x": [40, 95]})) == ["a", "b"]
    with pytest.raises(engines.FAILURES, match=r"0\.4|of x"):
        run(model, pl.DataFrame({"x": [0.4, 0.95]}))


@everywhere
def test_a_bare_na_fails_where_it_may_be_a_blank(run, tmp_path):
    (tmp_path / "t.csv").write_text('"x","y"\n' + '"p","a"\nNA,"b"\n"q","c"\n' * 3)
    with pytest.raises(engines.FAILURES, match=r"NA|of x"):
        run(awkward.grow(tmp_path / "t.csv"), pl.DataFrame({"x": ["NA"]}))


@everywhere
@pytest.mark.parametrize("values", [[1, 2], ["p", "q"]], ids=["numbers", "text"])
def test_a_missing_column_fails(run, values):
    model = awkward.grow({"mark": values, "y": ["a", "b"]})
    with pytest.raises(engines.FAILURES, match="mark"):
        run(model, pl.DataFrame({"grade": values}))


def test_duckdb_finds_a_heading_that_its_reader_trimmed(tmp_path):
    (tmp_path / "t.csv").write_text("Nota (1ª)  final ,y\n4,a\n7,b\n", encoding="utf-8")
    sql = export(awkward.grow(tmp_path / "t.csv"), "sql", dialect="duckdb")
    assert duckdb.read_csv(str(tmp_path / "t.csv")).select(sql).fetchall() == [("a",), ("b",)]


@pytest.fixture(scope="module")
def rare():
    """One row in 30 has the event, and never more than one in five of any kind of row."""
    random = np.random.default_rng(0)
    frame = pl.DataFrame({name: random.random(6000).round(3) for name in ("x", "slight")})
    chance = np.where(frame["x"] > 0.85, 0.15, 0.01) * (0.6 + 0.8 * frame["slight"].to_numpy())
    frame = frame.with_columns(y=pl.Series(random.random(6000) < chance).cast(int))
    return encina.grow(frame, "y", max_depth=1, first="x", assess=False), frame[:200]


@everywhere
def test_the_risk_of_a_rare_event_ranks_rows_that_all_get_one_answer(run, rare):
    tree, frame = rare
    risks = run(tree.model, frame, returns="risk")
    assert set(tree.predict(frame)) == {0}
    assert risks == pytest.approx(tree.risk(frame), abs=1e-15)
    assert len(set(risks)) > 150


def test_the_python_risk_does_without_a_column_that_only_breaks_ties(rare):
    tree, frame = rare
    assert "slight" in [term.column for term in tree.model.terms]
    risks = in_python(tree.model, frame.select("x"), returns="risk")
    assert risks == pytest.approx(tree.risk(frame.select("x")), abs=1e-15)


def test_exporting_one_answer_for_everyone_points_to_the_risk(rare, caplog):
    rare[0].export("sql")
    assert "returns='risk'" in caplog.text


@everywhere
def test_the_risk_of_a_number_is_exported_too(run):
    tree = encina.grow("example:bikes", assess=False, max_leaf_nodes=8, search=False)
    frame = pl.read_csv(Path(encina.__file__).with_name("examples") / "bikes.csv")[::9]
    assert run(tree.model, frame, returns="risk") == pytest.approx(tree.risk(frame), rel=1e-13)


def test_the_command_takes_a_dialect_and_what_to_return(rare, tmp_path, capsys):
    rare[0].save(tmp_path / "tree.json")
    with pytest.raises(SystemExit, match="0"):
        main(["show", str(tmp_path / "tree.json"), "--dialect", "mysql", "--returns", "risk"])
    assert capsys.readouterr().out == rare[0].export("sql", dialect="mysql", returns="risk")


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("sql", {"dialect": "oracle"}, "dialect can be sqlite, duckdb, .* not oracle"),
        ("sql", {"returns": "chance"}, "returns can be prediction, probability"),
        ("python", {"dialect": "mysql"}, "Only the sql format"),
        ("dot", {"returns": "risk"}, "Only the sql and python formats"),
        ("sql", {"returns": "risk"}, "one label.*flag"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(format, options, message):
    tree = encina.Tree(awkward.grow({"x": [1, 2, 3], "y": list("abc")}))
    with pytest.raises(EncinaError, match=message):
        tree.export(format, **options)


@pytest.mark.parametrize("mode", ["", "ANSI", "NO_BACKSLASH_ESCAPES", "TRADITIONAL"])
def test_mariadb_reads_text_alike_in_any_mode(mode, monkeypatch):
    def store(self, cursor, frame):
        engines.Server.store(self, cursor, frame)
        cursor.execute(f"SET sql_mode = '{mode}'")

    monkeypatch.setattr(engines.MariaDB, "store", store)
    texts = ["aa", "AA", "aa ", "áa", "dir\\", "it's", '"']
    frame = pl.DataFrame({'a "b`': texts * 3, "y": texts * 3})
    assert engines.in_mariadb(awkward.grow(frame), frame) == texts * 3


def test_what_cannot_be_exported_is_refused():
    model = awkward.grow({"x": [1, 2], "y": ["a", "b\0"]})
    with pytest.raises(EncinaError, match="null character"):
        export(model, "sql")
    with pytest.raises(EncinaError, match="sql, python, dot or mermaid"):
        export(model, "java")


def test_the_frame_has_a_row_for_each_node():
    model = awkward.grow({"x": [1, 2, 8, 9, 9], "y": list("aabbb")})
    frame = nodes_frame(model)
    assert frame.select("node", "parent", "branch", "question", "rows_a", "prediction").rows() == [
        (0, None, None, "x >= 5?", 2, "b"),
        (1, 0, "no", None, 2, "a"),
        (2, 0, "yes", None, 0, "b"),
    ]
    assert frame["gain"].to_list() == [pytest.approx(0.97095, abs=1e-5), None, None]
    assert frame["probability_b"].to_list() == [0.6, 0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_the_frame_holds_any_tree(seed):
    model, training = awkward.grown(seed)
    leaves = nodes_frame(model).filter("leaf")
    assert leaves["rows"].sum() == len(training)
    assert set(leaves["prediction"]) == set(awkward.predicted(model, training))

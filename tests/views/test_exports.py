import ast
import csv
import sys
from datetime import UTC, datetime, timedelta, timezone

import awkward
import engines
import numpy as np
import polars as pl
import pytest
from engines import function_of, in_duckdb, in_python, in_sqlite

from encina.errors import EncinaError
from encina.views.exports import export, nodes_frame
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
    assert in_duckdb(model, frame, zone="Asia/Tokyo") == in_sqlite(model, frame) == list("aaabbb")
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

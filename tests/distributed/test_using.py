import json

import dask.dataframe as dd
import msgspec
import numpy as np
import polars as pl
import pytest
from spread import assert_same_tree, continuous, few_values, in_memory, written

import encina
from encina import distributed, table
from encina.options import Options, Reading
from encina.predict.predictor import Predictor
from encina.predict.scoring import evaluate
from encina.sources import InMemory, OnCluster

pytestmark = pytest.mark.usefixtures("client")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return written(few_values(1200), tmp_path_factory.mktemp("few"))


@pytest.fixture(scope="module")
def model(folder):
    return in_memory(folder, target="grade", ignore=("amount",), max_depth=4, assess=False)


def rounded(record):
    return json.loads(msgspec.json.encode(record), parse_float=lambda text: f"{float(text):.7g}")


@pytest.mark.parametrize(
    ("options", "asked"),
    [
        ({"target": "grade", "ignore": ("amount",)}, {}),
        ({"target": "amount", "weight": "weight", "multiway": True}, {}),
        ({"target": "grade"}, {"ask": ["zone", "mark>7", "day>=2026-02-01", "zone=zone 4"]}),
        ({"target": "amount"}, {"column": "mark"}),
        ({"target": "grade"}, {"column": "hours", "thresholds": ["30,1", 10]}),
    ],
)
def test_few_values_rank_as_in_memory(folder, options, asked):
    ranked = OnCluster(folder, Reading()).rank(Options(**options), **asked)
    assert rounded(ranked) == rounded(
        InMemory(table.read(folder)).rank(Options(**options), **asked)
    )


def test_a_threshold_that_the_user_gives_is_exact_on_a_binned_column(tmp_path):
    frame, options, ask = continuous(9000), Options(target="y"), ["a>=0.123", "b>-0.4"]
    ranked = OnCluster(written(frame, tmp_path), Reading()).rank(options, ask)
    expected = InMemory(table.read(frame)).rank(options, ask)
    assert [one.groups for one in ranked.questions] == [one.groups for one in expected.questions]
    assert ranked.questions[0].threshold == 0.123
    assert ranked.binned == ()
    assert OnCluster(tmp_path, Reading()).rank(options).binned == ("a", "b", "c")


@pytest.mark.parametrize("target", ["grade", "amount"])
def test_the_score_is_the_one_in_memory(folder, target):
    model = in_memory(folder, target=target, weight="weight", max_depth=3, assess=False)
    score = distributed.evaluate(model, folder, Reading())
    assert rounded(score) == rounded(evaluate(model, table.read(folder)))


def predict_parts(model, source, destination):
    answer = Predictor(model).beside_input
    return distributed.predict_parts(model, source, Reading(), destination, answer)


@pytest.mark.parametrize(("name", "read"), [("out", pl.read_parquet), ("out.csv", pl.read_csv)])
def test_answers_are_written_part_by_part_in_order(folder, model, tmp_path, name, read):
    assert predict_parts(model, folder, tmp_path / name) == 1200
    parts = [read(path) for path in sorted((tmp_path / name).iterdir())]
    expected = Predictor(model).select(table.read(folder)).frame()
    assert len(parts) == 3
    assert pl.concat(parts).columns == expected.columns
    assert pl.concat(parts)["hours", "prediction", "reason"].equals(
        expected["hours", "prediction", "reason"]
    )


def test_answers_never_go_over_anything(folder, model):
    for taken in (folder, folder / "0.parquet"):
        with pytest.raises(encina.EncinaError, match="already exists"):
            predict_parts(model, folder, taken)
    assert len(list(folder.iterdir())) == 3


def test_a_column_that_is_blank_in_every_file_stops_it_and_leaves_nothing(model, tmp_path):
    frame = few_values(60)
    blanked = frame.with_columns(mark=pl.lit(None, pl.Int64))
    source = written(blanked, tmp_path / "in")
    with pytest.raises(encina.EncinaError, match="asks about mark"):
        predict_parts(model, source, tmp_path / "out")
    with pytest.raises(encina.EncinaError, match="asks about mark"):
        distributed.evaluate(model, source, Reading())
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    frame.write_parquet(source / "0.parquet")
    assert predict_parts(model, source, tmp_path / "out") == 100


def test_the_python_functions_take_a_dask_dataframe():
    frame = few_values(900).drop("amount").to_pandas()
    frame["zone"] = frame["zone"].astype("category")
    spread = dd.from_pandas(frame, npartitions=3)
    options = {"target": "grade", "max_depth": 4, "prune": False, "assess": False}
    tree, expected = encina.grow(spread, **options), encina.grow(frame, **options)
    assert_same_tree(tree.model, expected.model)
    assert encina.rank(spread, target="grade")[0] == encina.rank(frame, target="grade")[0]
    assert tree.evaluate(spread) == tree.evaluate(frame)
    assert tree.predict(spread).compute().tolist() == tree.predict(frame).tolist()
    assert np.array_equal(tree.predict_proba(spread).compute(), tree.predict_proba(frame))
    assert tree.explain(spread).compute().tolist() == tree.explain(frame)

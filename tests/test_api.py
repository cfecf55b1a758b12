import importlib
import inspect
import pickle
import pkgutil
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from terminal import record, write_csv

import encina

TABLE = {"x": [1, 2, 3, 7, 8, 9], "c": list("pqpqpq"), "y": list("aaabbb")}


@pytest.fixture(scope="module")
def tree():
    return encina.grow(TABLE, "y", prune=False)


def test_every_signature_can_be_inspected():
    """Editors and `help` evaluate annotations, so a name that is not imported must be quoted."""
    names = [one.name for one in pkgutil.walk_packages(encina.__path__, "encina.")]
    modules = [importlib.import_module(name) for name in names if name != "encina.__main__"]
    own = [one for module in modules for one in vars(module).values() if inspect.isclass(one)]
    functions = [
        member
        for holder in (*modules, *own)
        for member in vars(holder).values()
        if inspect.isfunction(member) and (member.__module__ or "").startswith("encina")
    ]
    assert len([*map(inspect.signature, functions)]) > 1_000


def test_importing_loads_nothing_heavy():
    code = "import sys, encina; assert not {'numpy', 'numba', 'polars'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "b", None, "a", "b"],
        (label for label in "abab"),
        np.array([1.5, 2.5, np.nan]),
        pd.Series([True, False, pd.NA], dtype="boolean"),
        pl.Series([7, 8]),
    ],
)
def test_entropy_takes_any_labels_and_leaves_blanks_out(labels):
    assert encina.entropy(labels) == 1


@pytest.mark.parametrize("frame", [dict, pl.DataFrame, pd.DataFrame, pa.table])
def test_every_kind_of_table_gives_the_same_answers(frame):
    ranking = encina.rank(frame(TABLE), target="y", ignore="c")
    assert [(scored.column, scored.threshold, scored.gain) for scored in ranking] == [("x", 5, 1)]
    tree = encina.grow(frame(TABLE), target="y", prune=False)
    assert tree.predict(frame(TABLE)).tolist() == TABLE["y"]


def test_a_ranking_as_data_is_what_the_command_prints():
    ranking = encina.rank("example:students")
    assert ranking.to_dict() == record("rank", "example:students")
    assert ranking.to_frame()["gain"].to_list() == [scored.gain for scored in ranking]
    assert encina.grow("example:students").to_dict() == record("grow", "example:students")


@pytest.mark.parametrize("labels", [["b", "a"], [7, 3], [2.5, 1.5], [True, False]])
def test_labels_come_back_as_they_were_and_probabilities_follow_classes(labels):
    table = {"x": [1, 2, 8, 9], "y": [labels[0]] * 2 + [labels[1]] * 2}
    tree = encina.grow(table, "y", prune=False)
    predicted = tree.predict(table).tolist()
    assert (predicted, type(predicted[0])) == (table["y"], type(labels[0]))
    assert [tree.classes[at] for at in tree.predict_proba(table).argmax(axis=1)] == table["y"]


def test_an_array_stands_for_the_training_columns():
    tree = encina.grow({"u": [5, 5, 6, 5], "v": [1, 2, 8, 9], "y": list("aabb")}, "y", prune=False)
    array = np.array([[5.0, 9.0], [5.0, 1.0]])
    assert tree.predict(array).tolist() == ["b", "a"]
    assert tree.predict_proba(array).tolist() == [[0, 1], [1, 0]]
    assert tree.explain(array)[0].startswith("v >= 5")
    with pytest.raises(encina.EncinaError):
        tree.predict(array[:, :1])


def test_no_rows_give_no_answers(tree):
    empty = pl.DataFrame(TABLE).head(0)
    assert (len(tree.predict(empty)), tree.explain(empty)) == (0, [])


def test_ordinary_rows_raise_no_warning(tree):
    with warnings.catch_warnings(action="error"):
        assert tree.evaluate(TABLE).accuracy == 1


def test_the_unseen_score_is_skipped_on_request():
    assert encina.grow("example:students", assess=False).unseen is None
    unseen = encina.grow("example:students").unseen
    assert unseen.low < unseen.accuracy < unseen.high


def test_class_weights_move_the_answer():
    table = {"x": [1] * 5, "y": list("aaabb")}
    assert encina.grow(table, "y").predict(table)[0] == "a"
    assert encina.grow(table, "y", class_weight={"a": 1, "b": 9}).predict(table)[0] == "b"


def test_reading_options_are_keywords(tmp_path):
    path = write_csv(tmp_path / "t.csv", {"x": ["1.000", "2.000", "8.000", "9.000"], "y": "aabb"})
    assert encina.rank(path, "y", decimal=",")[0].threshold == 5000
    tree = encina.grow(path, "y", decimal=",", prune=False)
    assert tree.predict(path, decimal=",").tolist() == list("aabb")
    with pytest.raises(encina.EncinaError, match="input"):
        tree.save(path)


def test_a_tree_pickles(tree):
    copy = pickle.loads(pickle.dumps(tree))
    assert (str(copy), copy.explain(TABLE)) == (str(tree), tree.explain(TABLE))


def test_trees_and_rankings_draw_themselves_in_notebooks(tree):
    assert "<svg" in tree._repr_html_()
    assert "x &gt;= 5" in encina.rank(TABLE, "y")._repr_html_()
    assert tree.export("svg", light=TABLE, row=0) != tree.export("svg", light=TABLE, row=5)
    assert len(tree.to_frame()) == 3


def test_speaking_chooses_the_language(tree):
    with encina.speaking("es"):
        assert tree.explain({"x": [1]}) == ["x < 5: 3 de 3 filas así tenían y = a"]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda tree: encina.grow(TABLE, "y", max_leaves=3), "max_leaf_nodes"),
        (lambda tree: encina.grow(TABLE, TABLE["y"]), "name of a column"),
        (lambda tree: encina.rank(TABLE), "target"),
        (lambda tree: encina.entropy({"a": 8, "b": 2}), "one label for each row"),
        (lambda tree: tree.predict({"c": ["p"]}), "x"),
        (lambda tree: tree.predict(TABLE, decimals=","), "decimal"),
        (lambda tree: tree.export("png"), "svg"),
        (lambda tree: encina.grow(TABLE, "x", task="regression").predict_proba(TABLE), "predict"),
    ],
)
def test_mistakes_raise_encina_errors(mistake, cause, tree):
    with pytest.raises(ValueError, match=cause) as caught:
        mistake(tree)
    assert caught.type is encina.EncinaError


def noisy():
    random = np.random.default_rng(0)
    x = random.normal(size=150)
    return {"x": x, "y": x + random.normal(size=150) > 0}, random.integers(1, 9, 150)


def test_weights_may_be_an_array():
    table, weights = noisy()
    by_column = encina.grow(table | {"w": weights}, "y", weight="w").predict_proba(table)
    for given in ({"weight": weights}, {"sample_weight": weights.tolist()}):
        assert np.array_equal(encina.grow(table, "y", **given).predict_proba(table), by_column)
    assert not np.array_equal(encina.grow(table, "y").predict_proba(table), by_column)
    with pytest.raises(encina.EncinaError, match="each of the 150 rows"):
        encina.grow(table, "y", weight=weights[1:])


def test_random_state_is_the_seed():
    table, _weights = noisy()
    assert encina.grow(table, "y", random_state=3).unseen == encina.grow(table, "y", seed=3).unseen
    drawn = [encina.grow(table, "y", random_state=np.random.default_rng(n)) for n in (1, 1, 2)]
    assert drawn[0].unseen == drawn[1].unseen != drawn[2].unseen
    with pytest.raises(encina.EncinaError, match="random_state must be"):
        encina.grow(table, "y", random_state="x")


@pytest.mark.parametrize("number", [float, np.float32, np.float64])
def test_both_faces_take_shares_of_the_rows_and_numpy_floats(number):
    table, _weights = noisy()
    given = {"min_samples_leaf": 0.06, "min_samples_split": 0.2, "max_depth": 5, "ccp_alpha": 1e-9}
    given = {name: number(value) for name, value in given.items()} | {"prune": False}
    counted = given | {"min_samples_leaf": 9, "min_samples_split": 30}
    wanted = encina.grow(table, "y", **counted).to_frame()["rows"]
    model = encina.TreeClassifier(**given).fit(table["x"][:, None], table["y"])
    assert min(wanted) >= 9 > min(encina.grow(table, "y", prune=False).to_frame()["rows"])
    for tree in (encina.grow(table, "y", **given), model.tree_):
        assert tree.to_frame()["rows"].equals(wanted)


def test_a_blank_label_in_a_pandas_frame_is_named_as_pandas_shows_it():
    frame = pd.DataFrame({"a": [0] * 6, "b": [0, 1] * 3, "y": list("pqpqpq")})
    frame.columns = ["a", np.nan, "y"]
    assert list(encina.grow(frame, "y", prune=False, assess=False).columns_used) == ["nan"]

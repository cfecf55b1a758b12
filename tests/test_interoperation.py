"""Shapley values, and trees handed to scikit-learn and the tools built on it."""

import math
import os
from importlib import import_module
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, export_text, plot_tree

import encina

pytestmark = pytest.mark.filterwarnings("ignore::encina.EncinaWarning")


def tool(name):
    """These are large, so only CI must have them."""
    return import_module(name) if os.environ.get("CI_TOOLS") else pytest.importorskip(name)


def mixed(seed, rows, towns="abcd"):
    random = np.random.default_rng(seed)
    mark, town = random.integers(0, 11, rows) * 1.0, random.choice(list(towns), rows)
    hours, stamp = random.normal(size=rows).round(2), 1767225600 + random.integers(0, 40, rows)
    score = mark / 3 + 2 * np.isin(town, ["a", "c"]) + hours + (stamp > 1767225620)
    mark[random.random(rows) < 0.1] = np.nan
    score += random.normal(size=rows) / 3
    labels = np.array(["low", "middle", "high"])[np.digitize(score, [2.5, 4])]
    return pl.DataFrame({"mark": mark, "town": town, "hours": hours, "stamp": stamp, "y": labels})


def strangers(rows):
    """New categories, and blanks where training had none."""
    table = mixed(9, rows, "abcdz")
    return table.with_columns(hours=pl.when(pl.col("hours") < 1).then("hours"))


def expected_chance(model, node, row, known, label):
    """The chance when only the `known` columns are, following training's shares elsewhere."""
    split, children = model.split(node), model.children(node)
    if split is None:
        return model.estimates[node, label]
    if split.column not in known:
        chances = [expected_chance(model, child, row, known, label) for child in children]
        return np.average(chances, weights=[model.rows(child) for child in children])
    value = row[split.column]
    if value is None or value != value:
        branch = None if model.stops_blanks(node) else split.blank_branch
    elif split.threshold is not None:
        branch = int(value >= split.threshold)
    elif value in split.categories:
        branch = split.categories.index(value) if split.form.name == "EACH" else 1
    elif split.categories and model.method.stops and value not in model.others.get(node, ()):
        branch = None
    else:
        branch = split.other_branch if split.categories else 0
    if branch is None:
        return model.estimates[node, label]
    return expected_chance(model, children[branch], row, known, label)


@pytest.mark.parametrize("options", [{}, {"multiway": True}, {"prune": False, "max_depth": 6}])
def test_contributions_are_the_shapley_values_of_every_coalition(options):
    tree, rows = encina.grow(mixed(0, 600), "y", assess=False, **options), strangers(12)
    found, label = tree.contributions(rows, label="high"), tree.classes.index("high")
    assert found.columns == ["mark", "town", "hours", "stamp"]
    for row, values in zip(rows.iter_rows(named=True), found.iter_rows(named=True), strict=True):
        for column, value in values.items():
            others = [name for name in values if name != column]
            shapley = sum(
                sign
                * expected_chance(tree.model, 0, row, {*known, *extra}, label)
                / (4 * math.comb(3, size))
                for size in range(4)
                for known in combinations(others, size)
                for sign, extra in ((1, [column]), (-1, []))
            )
            assert value == pytest.approx(shapley, abs=1e-12)


def test_with_many_classes_each_row_explains_its_own_answer():
    tree, rows = encina.grow(mixed(0, 600), "y", assess=False), mixed(1, 30)
    own = tree.contributions(rows)
    for at, answer in enumerate(tree.predict(rows)):
        assert own.row(at) == tree.contributions(rows, label=answer).row(at)


@pytest.mark.parametrize("options", [{}, {"multiway": True}, {"prune": False, "multiway": True}])
def test_categories_convert_through_an_encoder(options):
    tree, rows = encina.grow(mixed(0, 600), "y", assess=False, **options), strangers(300)
    converted = tree.to_sklearn()
    assert isinstance(converted, Pipeline) and type(converted[-1]) is DecisionTreeClassifier
    assert np.array_equal(converted.predict_proba(rows), tree.predict_proba(rows))
    assert converted.predict(rows).tolist() == tree.predict(rows).tolist()
    names = list(converted[0].get_feature_names_out())
    assert "town" in export_text(converted[-1], feature_names=names)


def test_numbers_with_blanks_convert_to_a_bare_tree():
    tree = encina.grow(mixed(0, 600), "y", use=["mark", "hours"], assess=False)
    rows, converted = mixed(1, 500).select("mark", "hours"), tree.to_sklearn()
    assert type(converted) is DecisionTreeClassifier
    assert np.array_equal(converted.predict_proba(rows), tree.predict_proba(rows))


@pytest.mark.parametrize("criterion", ["poisson", "absolute_error"])
def test_other_criteria_convert_and_their_contributions_add_up(criterion):
    table = mixed(0, 300).with_columns(
        y=(pl.col("hours").abs() * 3).floor() + (pl.col("town") == "a")
    )
    tree, rows = encina.grow(table, "y", criterion=criterion, assess=False), strangers(100)
    converted, average = tree.to_sklearn(), tree.predict(table).mean()
    assert converted[-1].criterion == criterion and tree.n_leaves > 2
    assert np.array_equal(converted.predict(rows), tree.predict(rows))
    assert tree.contributions(rows).to_numpy().sum(axis=1) + average == pytest.approx(
        tree.predict(rows)
    )


def test_rare_and_new_categories_are_one_in_a_conversion_and_in_contributions():
    rare = pl.format("village {}", pl.int_range(pl.len()) // 2)
    table = mixed(0, 300).with_columns(
        town=pl.when(pl.col("town") == "a").then(rare).otherwise("town")
    )
    tree, rows = encina.grow(table, "y", assess=False), strangers(100)
    assert tree.model.features[1].pooled and "town" in tree.columns_used
    assert np.array_equal(tree.to_sklearn().predict_proba(rows), tree.predict_proba(rows))
    chances, average = tree.predict_proba(rows)[:, 0], tree.predict_proba(table)[:, 0].mean()
    values = tree.contributions(rows, label=tree.classes[0]).to_numpy().sum(axis=1)
    assert values + average == pytest.approx(chances)


def test_a_tree_that_does_not_answer_the_likeliest_class_says_so():
    tree = encina.grow(mixed(0, 300), "y", flag="high", miss_cost=20, assess=False)
    with pytest.raises(encina.EncinaError, match="without miss_cost"):
        tree.to_sklearn()


@pytest.fixture(scope="module", params=["classes", "numbers"])
def numeric(request):
    classes = request.param == "classes"
    X, y = (load_wine if classes else load_diabetes)(return_X_y=True)
    model = (encina.TreeClassifier if classes else encina.TreeRegressor)(prune=False, max_depth=4)
    X = X.round(3)
    return model.fit(X, y).tree_, X, y


def test_shap_agrees(numeric):
    tree, X, _y = numeric
    theirs = tool("shap").TreeExplainer(tree.to_sklearn()).shap_values(X)
    ours = tree.contributions(X, label=2 if tree.classes else None).to_numpy()
    assert ours == pytest.approx(theirs[..., 2] if tree.classes else theirs, abs=1e-9)


def test_onnx_agrees(numeric):
    tree, X, _y = numeric
    rows = X.astype(np.float32)
    graph = tool("skl2onnx").to_onnx(tree.to_sklearn(), rows[:1])
    answers = tool("onnxruntime").InferenceSession(graph.SerializeToString()).run(None, {"X": rows})
    assert answers[0].ravel() == pytest.approx(tree.predict(X), rel=1e-6)


def test_plot_tree_draws_every_node_with_its_rows(numeric):
    tree, _X, _y = numeric
    figure = tool("matplotlib.figure").Figure()
    axes = tool("matplotlib.backends.backend_agg").FigureCanvasAgg(figure).figure.subplots()
    boxes = [box.get_text() for box in plot_tree(tree.to_sklearn(), ax=axes)]
    drawn = [int(box.split("samples = ")[1].split()[0]) for box in boxes if "samples" in box]
    assert sorted(drawn) == sorted(tree.to_frame()["rows"])


def test_dtreeviz_follows_the_same_paths(numeric):
    tree, X, y = numeric
    names = [f"x{at}" for at in range(X.shape[1])]
    picture = tool("dtreeviz").model(tree.to_sklearn(), X, y, feature_names=names, target_name="y")
    paths = [picture.shadow_tree.predict_path(row)[-1].id for row in X.astype(np.float32)]
    assert paths == tree.apply(X).tolist()
    assert "x" in picture.explain_prediction_path(X[0])

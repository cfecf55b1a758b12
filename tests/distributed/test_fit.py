import awkward
import numpy as np
import polars as pl
import pytest
from spread import assert_same_tree, continuous, few_values, in_memory, on_cluster, written

from encina import table
from encina.distributed import cluster_backend, pieces
from encina.model import saved
from encina.model.diagnostics import SetAside, Why
from encina.predict.routing import route
from encina.predict.scoring import evaluate
from encina.views.html.report import tree_page

pytestmark = pytest.mark.usefixtures("client")

TEXTBOOK = {"prune": False, "assess": False}
GRADE = {"target": "grade", "ignore": ("amount", "weight"), **TEXTBOOK}
AMOUNT = {"target": "amount", "ignore": ("grade", "weight"), **TEXTBOOK}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return written(few_values(), tmp_path_factory.mktemp("few"))


@pytest.mark.parametrize(
    "options",
    [
        GRADE,
        AMOUNT | {"max_depth": 6},
        GRADE
        | {
            "target": "amount>=1000000024",
            "ignore": ("grade",),
            "criterion": "gini",
            "max_depth": 5,
        },
        GRADE
        | {"multiway": True, "criterion": "gain_ratio", "categorical": ("mark",), "max_depth": 4},
        GRADE | {"weight": "weight", "max_depth": 4},
        GRADE | {"class_weight": "balanced", "max_depth": 3, "min_samples_leaf": 200},
        AMOUNT | {"weight": "weight", "max_depth": 4},
        GRADE | {"max_leaf_nodes": 9},
        GRADE | {"first": "hours>10.1", "max_depth": 3, "ccp_alpha": 0.01},
        GRADE | {"first": "zone=zone 1,zone 4", "max_depth": 2},
    ],
    ids=lambda options: "-".join([options["target"], *sorted(options.keys() - GRADE.keys())]),
)
def test_few_values_give_the_tree_grown_in_memory(folder, options):
    expected = in_memory(folder, **options)
    model = on_cluster(folder, **options)
    assert expected.n_leaves > 3
    assert_same_tree(model, expected)
    assert model.diagnostics == expected.diagnostics


@pytest.mark.parametrize("options", [GRADE, AMOUNT | {"weight": "weight", "min_samples_leaf": 5}])
def test_small_branches_finished_on_one_worker_are_the_same(folder, options, monkeypatch):
    monkeypatch.setattr(cluster_backend, "MOST_SUMS", 5000)
    monkeypatch.setattr(cluster_backend.subtrees, "BUNDLE_CELLS", 3000)
    assert_same_tree(on_cluster(folder, **options), in_memory(folder, **options))


def test_the_tree_does_not_depend_on_how_the_table_is_divided(folder, tmp_path, monkeypatch):
    few_values().write_parquet(tmp_path / "one.parquet", row_group_size=150)
    options = {"target": "grade", "ignore": ("amount",), "max_depth": 3}
    expected = saved.dumps(on_cluster(folder, **options))
    monkeypatch.setattr(pieces, "PIECE_CELLS", 1)
    monkeypatch.setattr(pieces, "SHARDS", 20)
    assert len(pieces.Divided.of(tmp_path / "one.parquet", None).shards) == 20
    assert saved.dumps(on_cluster(tmp_path / "one.parquet", **options)) == expected


def test_continuous_columns_are_binned_and_nearly_as_accurate(tmp_path):
    frame, fresh = continuous(40_000), table.read(continuous(40_000, seed=1))
    model = on_cluster(written(frame, tmp_path), target="y", max_depth=7)
    accuracy = evaluate(model, fresh).accuracy
    assert model.diagnostics.binned == ("a", "b", "c")
    exact = in_memory(frame, target="y", max_depth=7, search=False)
    assert accuracy > evaluate(exact, fresh).accuracy - 0.005
    assert (model.method.sizing, model.diagnostics.unseen.method) == ("holdout", "holdout")
    assert model.diagnostics.unseen.rows == pytest.approx(8000, rel=0.05)
    assert model.diagnostics.unseen.accuracy == pytest.approx(accuracy, abs=0.015)
    # The printed thresholds send the training rows where the sums said they went.
    reached = np.bincount(route(model, table.read(frame)), minlength=len(model.nodes))
    assert np.array_equal(reached, model.nodes["rows"] * (model.nodes["branches"] == 0))
    assert tree_page(saved.loads(saved.dumps(model))) == tree_page(model)
    assert model.diagnostics.competitors[0][0].split == model.split(0)


def test_noise_is_pruned_away_and_a_memorised_tree_scores_as_chance(tmp_path):
    frame = continuous(1500).with_columns(y=np.random.default_rng(5).random(1500) < 0.5)
    assert on_cluster(written(frame, tmp_path), target="y", max_depth=5).n_leaves <= 2
    memorised = on_cluster(tmp_path, target="y", prune=False, max_depth=12)
    assert memorised.diagnostics.unseen.accuracy < 0.58
    assert memorised.diagnostics.depth_curve.seen[-1] > 0.65


def test_extreme_values_keep_their_place_in_bins(tmp_path):
    steps = np.arange(3000)
    frame = pl.DataFrame(
        {
            "wide": np.where(steps < 1000, steps, 2**62 + steps),
            "spiky": np.where(steps % 3, 0.0, np.r_[-np.inf, steps[1:-3] - 1e3, [np.inf] * 3]),
            "y": np.where(steps % 3, 1 + (steps > 2100), 0),
        }
    )
    model = on_cluster(written(frame, tmp_path), target="y", max_depth=4, **TEXTBOOK)
    assert model.diagnostics.binned == ("wide", "spiky")
    assert evaluate(saved.loads(saved.dumps(model)), table.read(frame)).accuracy > 0.995


def test_columns_are_set_aside_for_what_all_the_files_hold(tmp_path):
    steps = np.arange(90)
    frame = pl.DataFrame(
        {
            "row": steps + 1,
            "name": [f"person {step}" for step in steps],
            "same": 7,
            "none": pl.Series([None] * 90, dtype=pl.Float64),
            "file": steps // 30,
            "y": steps >= 30,
        }
    )
    model = on_cluster(written(frame, tmp_path), target="y", **TEXTBOOK)
    reasons = {"row": Why.COUNTER, "name": Why.IDENTIFIER, "same": Why.CONSTANT, "none": Why.EMPTY}
    assert model.diagnostics.set_aside == tuple(SetAside(*entry) for entry in reasons.items())
    assert (model.split(0).column, model.split(0).threshold) == ("file", 1)


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_awkward_names_and_extreme_values_give_the_tree_grown_in_memory(tmp_path, seed):
    expected, frame = awkward.grown(seed, max_depth=5)
    options = {"categorical": ("code",), "multiway": seed == 2, "max_depth": 5, **TEXTBOOK}
    assert_same_tree(on_cluster(written(frame, tmp_path), target="y", **options), expected)


def test_empty_files_and_files_with_no_answers_change_nothing(tmp_path):
    frame, options = few_values(200), GRADE | {"max_depth": 2}
    unanswered = frame.with_columns(grade=pl.lit(None, pl.String))
    for number, part in enumerate([frame[:0], unanswered, frame]):
        part.write_parquet(tmp_path / f"{number}.parquet")
    model = on_cluster(tmp_path, **options)
    assert_same_tree(model, in_memory(frame, **options))
    assert model.diagnostics.blank_targets == 200 + frame["grade"].null_count()


def test_csv_files_in_different_forms_are_one_table(tmp_path):
    (tmp_path / "a.csv").write_text("nota;zona;y\n" + "4,5;Norte;a\n6,5;Norte;b\n6,5;Sur;c\n" * 4)
    (tmp_path / "b.csv").write_text("y,Zona,nota\n" + "a,NORTE ,4.5\nb,norte,6.5\nd,,\n")
    model = on_cluster(tmp_path / "*.csv", target="y", **TEXTBOOK)
    zone = model.features[1]
    assert zone.categories == ("Norte", "Sur")
    assert zone.spellings["NORTE "] == zone.spellings["norte"] == "Norte"
    assert model.counts[0].tolist() == [5, 5, 4, 1]
    assert model.n_leaves == 4

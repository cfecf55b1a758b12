"""However a tree was made, no row's answer or risk goes against a monotonic limit."""

import itertools

import numpy as np
import polars as pl
import pytest
from sklearn.isotonic import IsotonicRegression

import encina

pytestmark = pytest.mark.filterwarnings("ignore::encina.EncinaWarning")

LEVELS = ["low", "fair", "good", "top"]
LIMITS = {"absences": 1, "mark": -1, "effort": -1}
ORDER = {"effort": LEVELS}
# Every kind of value: between and beyond the thresholds, blank, never seen, and off the scale.
RISING = {
    "absences": [*range(-1, 13)],
    "mark": np.arange(-0.75, 11, 0.5).tolist(),
    "effort": LEVELS,
}
OTHERS = {
    "absences": [None],
    "mark": [None],
    "effort": [None, "exempt"],
    "group": ["A", "B", "C", "D", "new", None],
    "age": [11.0, 13.0, 15.0, 17.0, None],
}


def pupils(seed, rows=900):
    """Simulated, with waves in it that go against every limit."""
    random = np.random.default_rng(seed)
    absences, mark = random.integers(0, 12, rows), random.integers(0, 21, rows) / 2
    effort, group = random.integers(0, 4, rows), random.integers(0, 4, rows)
    age = random.integers(12, 17, rows) + 0.5
    score = absences / 4 - mark / 3 - effort / 2 + 1.5 * np.sin(absences + mark) + (effort == 2)
    score += (group - 1.5) * (absences - 6) / 4 + (age - 14) * (mark - 5) / 5
    score += random.normal(1, 0.5, rows)
    return pl.DataFrame(
        {
            "absences": absences,
            "mark": pl.Series(np.where(random.random(rows) < 0.03, np.nan, mark), nan_to_null=True),
            "effort": np.where(random.random(rows) < 0.03, "exempt", np.array(LEVELS)[effort]),
            "group": np.array([*"ABCD"])[group],
            "age": age,
            "score": score,
        }
    )


GRID = {name: [*RISING.get(name, []), *OTHERS[name]] for name in OTHERS}
EVERY_ROW = pl.DataFrame([*itertools.product(*GRID.values())], [*GRID], orient="row")


def breaches(tree, limits=LIMITS):
    """How many steps up a limited column take the answer or the risk the wrong way."""
    target = tree.model.target
    if target.numeric:
        answers = tree.predict(EVERY_ROW)
    else:
        answers = tree.predict_proba(EVERY_ROW)[:, target.watched]
    count = 0
    for values in (answers, tree.risk(EVERY_ROW)):
        cube = np.reshape(values, [*map(len, GRID.values())])
        for name, way in limits.items():
            axis = [*GRID].index(name)
            steps = np.diff(cube.take(range(len(RISING[name])), axis), axis=axis)
            count += np.count_nonzero(way * steps < 0)
    return count


def grown(table, target="score>0", **options):
    return encina.grow(table, target, **{"order": ORDER, "monotonic": LIMITS, **options})


@pytest.mark.parametrize("target", ["score>0", "score"])
def test_without_limits_these_tables_break_them(target):
    tree = grown(pupils(0), target, monotonic=None, assess=False)
    assert all(breaches(tree, {name: way}) for name, way in LIMITS.items())


@pytest.mark.parametrize("target", ["score>0", "score"])
@pytest.mark.parametrize(
    ("seed", "options"),
    [
        *enumerate(
            [
                {},
                {"search": False},
                {"search": True, "max_leaf_nodes": 7},
                {"prune": False},
                {"prune": False, "search": True, "max_depth": 4},
                {"prune": False, "ccp_alpha": 0.002},
                {"first": "absences>=11"},
                {"first": "effort", "multiway": True},
                {"first": "mark>=9.5", "prune": False},
                {"weight": "age", "splitter": "random"},
            ]
        )
    ],
    ids=str,
)
def test_every_way_of_growing_keeps_the_limits(target, seed, options):
    tree = grown(pupils(seed), target, assess=False, **options)
    assert tree.n_leaves > 3
    assert not breaches(tree)


@pytest.mark.parametrize("criterion", ["absolute_error", "poisson"])
@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.rare_kernel
def test_other_criteria_keep_them(criterion, prune):
    table = pupils(1).with_columns(pl.col("score").clip(0).round())
    assert not breaches(grown(table, "score", criterion=criterion, prune=prune, assess=False))


def test_wild_targets_that_were_capped_keep_them():
    table = pupils(2)
    table[int(table["absences"].arg_min()), "score"] = 4000.0
    tree = grown(table, "score", assess=False)
    assert tree.model.method.capped
    assert not breaches(tree)


@pytest.mark.parametrize("flag", ["fail", "pass"])
def test_the_limit_is_on_the_flagged_class(flag):
    label = pl.when(pl.col("score") > 0).then(pl.lit(flag)).otherwise(pl.lit("other"))
    tree = grown(pupils(3).with_columns(score=label), "score", flag=flag, assess=False)
    assert "absences" in tree.columns_used
    assert not breaches(tree)


@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize("target", ["score>0", "score"])
def test_hand_edits_keep_them(prune, target):
    table = pupils(4)
    start = grown(table, target, max_leaf_nodes=5, assess=False)
    builder = encina.Builder(table, target, tree=start, order=ORDER, prune=prune)
    edits = [
        lambda: builder.prune(()),
        lambda: builder.split((), "group=A"),
        lambda: builder.split(("yes",), "absences>=4"),  # in this group it goes the wrong way
        lambda: builder.split(("yes", "no"), "effort>=good"),
        lambda: builder.grow(("yes", "yes")),
        lambda: builder.grow(("no",)),
        lambda: builder.split(("yes",), "absences>=7"),
        lambda: builder.resize(5),
    ]
    for edit in edits:
        edit()
        assert not breaches(builder.tree)


def test_a_builder_turns_the_limits_round_with_the_flag():
    table = pupils(3).with_columns(pl.col("score") > 0)
    start = grown(table, "score", flag=True, assess=False)
    tree = encina.Builder(table, tree=start, flag=False, order=ORDER).tree
    assert tree.predict_proba(table) == pytest.approx(start.predict_proba(table))


def test_leaves_out_of_order_get_their_isotonic_regression():
    random = np.random.default_rng(0)
    x = random.integers(0, 12, 500)
    y = x / 6 + np.sin(2 * x) + random.normal(size=500)
    builder = encina.Builder({"x": x, "y": y}, "y", monotonic={"x": "up"})
    for level in range(1, 12):
        builder.split(("yes",) * (level - 1), f"x>={level}")
    expected = IsotonicRegression().fit(x, y).predict(x)
    assert builder.tree.predict({"x": x}) == pytest.approx(expected)
    assert 2 < len(set(expected.round(9))) < 10


def test_a_limit_that_the_tree_already_keeps_moves_nothing():
    table = pupils(5).with_columns(score=pl.col("absences") // 4 + 3.0 * (pl.col("group") == "A"))
    free, limited = (
        encina.grow(table, "score", task="regression", assess=False, monotonic=limits)
        for limits in (None, {"absences": 1})
    )
    assert (limited.predict(table) == free.predict(table)).all()
    assert "evened" not in str(limited)


def test_the_screen_and_the_file_hold_the_limits(tmp_path):
    builder = encina.Builder(pupils(4), "score>0", monotonic={"absences": "sube", "mark": "baja"})
    builder.split((), "group=A")
    builder.split(("yes",), "absences>=4")
    builder.tree.save(tmp_path / "tree.json")
    tree = encina.load(tmp_path / "tree.json")
    text = " ".join(str(tree).split())
    assert "the risk of score > 0 never falls with more absences." in text
    assert "never rises with more mark." in text
    assert text.count(", evened out") == 2
    assert tree.explain(pupils(4).filter(group="A"))[0].endswith(", evened out")
    assert tree.model.method.monotonic == {"absences": 1, "mark": -1}


def test_true_counts_as_more_than_false():
    table = pupils(0).select("score", late=pl.col("absences") > 6)
    assert encina.grow(table, "score", monotonic={"late": 1}, assess=False).n_leaves == 2
    assert encina.grow(table, "score", monotonic={"late": -1}, assess=False).n_leaves == 1


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        ("score", {"monotonic": {"absence": 1}}, "Did you mean"),
        ("score", {"monotonic": {"score": 1}}, "not a column to ask about"),
        ("score", {"monotonic": {"group": 1}}, "group has no order.*order="),
        ("group", {}, "group has 4 classes"),
        ("score", {"first": "effort=fair"}, "ask about it with >="),
        ("score", {"first": "late", "monotonic": {"late": -1}}, "Give a threshold"),
    ],
)
def test_a_limit_that_cannot_hold_is_refused(target, options, words):
    table = pupils(0, 200).with_columns(late=pl.col("score") > 0)
    with pytest.raises(encina.EncinaError, match=words):
        grown(table, target, **options)

"""Trees built by hand, against `rank` and `grow` on the same rows."""

import warnings

import numpy as np
import polars as pl
import pytest

import encina

# Quinlan (1986).
TENNIS = pl.DataFrame(
    [
        line.split()
        for line in (
            *("sunny high weak no", "sunny high strong no", "overcast high weak yes"),
            *("rainy high weak yes", "rainy normal weak yes", "rainy normal strong no"),
            *("overcast normal strong yes", "sunny high weak no", "sunny normal weak yes"),
            *("rainy normal weak yes", "sunny normal strong yes", "overcast high strong yes"),
            *("overcast normal weak yes", "rainy high strong no"),
        )
    ],
    ["outlook", "humidity", "wind", "play"],
    orient="row",
)


def mixed(rows=400, seed=0):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows)).round(2)
    colour = random.choice(["red", "a,b", "green", "blue"], rows)
    amount = x + z * (colour == "red") + random.normal(size=rows) / 2
    gappy = np.where(random.random(rows) < 0.2, np.nan, z)
    return pl.DataFrame({"x": x, "z": gappy, "colour": colour, "amount": amount}, nan_to_null=True)


def noise(rows=400):
    random = np.random.default_rng(1)
    columns = {name: random.normal(size=rows) for name in "abc"}
    return pl.DataFrame(columns | {"y": random.choice(["p", "q"], rows)})


def shape(tree):
    model = tree.model
    return [(model.split(node), model.rows(node)) for node in model.walk()]


def test_the_textbook_tree_can_be_built_question_by_question():
    builder = encina.Builder(TENNIS, target="play")
    assert builder.tree.n_leaves == 1
    builder.split((), "outlook")
    best = builder.rank(("sunny",))[0]
    assert (best.column, best.gain) == ("humidity", pytest.approx(0.971, abs=5e-4))
    builder.split(("sunny",), "humidity=high")
    builder.split("rainy", "wind")
    assert builder.tree.predict(TENNIS).tolist() == TENNIS["play"].to_list()
    assert (builder.tree.n_leaves, builder.tree.depth) == (5, 2)
    assert builder.rows(("sunny", "yes"))["play"].to_list() == ["no"] * 3
    assert builder.tree.unseen is None
    assert "Built by hand" in str(builder.tree)


@pytest.mark.parametrize("target", ["amount", "amount<0"])
def test_a_node_is_ranked_as_its_rows_alone_would_be(target):
    table = mixed()
    builder = encina.Builder(table, target)
    builder.split((), "x>=0.25")
    builder.split(("no",), "colour", among=["a,b", "red"])
    part = table.filter(pl.col("x") < 0.25, pl.col("colour").is_in(["a,b", "red"]))
    inside, alone = builder.rank(("no", "yes")), encina.rank(part, target)
    assert builder.rows(("no", "yes")).equals(part)
    assert [one.column for one in inside] == [one.column for one in alone]
    assert [one.gain for one in inside] == pytest.approx([one.gain for one in alone])


def test_growing_from_a_node_gives_what_its_rows_alone_would():
    table, options = mixed(), {"prune": False, "min_samples_leaf": 20}
    builder = encina.Builder(table, "amount", **options)
    builder.split((), "x>=0")
    builder.grow(("yes",))
    part = table.filter(pl.col("x") >= 0)
    alone = encina.grow(part, "amount", assess=False, **options)
    assert builder.tree.predict(part) == pytest.approx(alone.predict(part))
    assert builder.tree.depth == alone.depth + 1


def test_growing_from_the_root_is_grow():
    builder = encina.Builder(mixed(), "amount<0")
    builder.grow(())
    grown = encina.grow(mixed(), "amount<0")
    assert shape(builder.tree) == shape(grown)
    assert builder.tree.predict_proba(mixed()) == pytest.approx(grown.predict_proba(mixed()))


def test_limits_hold_for_the_whole_tree():
    builder = encina.Builder(mixed(), "amount", max_depth=2, max_leaf_nodes=3, prune=False)
    builder.split((), "x")
    builder.grow("yes")
    builder.grow("no")
    assert (builder.tree.depth, builder.tree.n_leaves) == (2, 3)
    with pytest.raises(encina.EncinaError, match="max_leaf_nodes"):
        builder.split("no", "z")


def test_undo_and_redo_walk_through_every_kind_of_edit():
    builder = encina.Builder(mixed(), "amount<0")
    shapes = [shape(builder.tree)]
    for edit, *arguments in [
        (builder.split, (), "z"),
        (builder.grow, "yes"),
        (builder.prune, "yes"),
        (builder.resize, 3),
    ]:
        edit(*arguments)
        shapes.append(shape(builder.tree))
    assert shapes[3] == shapes[1] != shapes[2]
    for expected in [*shapes[-2::-1], shapes[0]]:
        builder.undo()
        assert shape(builder.tree) == expected
    for expected in [*shapes[1:], shapes[-1]]:
        builder.redo()
        assert shape(builder.tree) == expected
    builder.undo()
    builder.prune(())
    assert not builder.can_redo


def test_moving_a_threshold_keeps_the_questions_below():
    builder = encina.Builder(mixed(), "amount")
    builder.split((), "x>=0")
    builder.split("yes", "z>=0")
    builder.split((), "x", at_least=0.5)
    assert builder.tree.columns_used == ["x", "z"]
    assert len(builder.rows("yes")) == (mixed()["x"] >= 0.5).sum()
    builder.split((), "colour=red")
    assert builder.tree.columns_used == ["colour"]


def test_its_steps_repeat_it():
    builder = encina.Builder(mixed(), "amount<0", hold_out=0.25)
    builder.split((), "z", among=[None])
    builder.split("no", next(one for one in builder.rank("no") if one.column == "colour"))
    builder.split("yes", builder.rank("yes")[0])
    builder.grow(("no", "no"))
    again = encina.Builder(mixed(), "amount<0", hold_out=0.25)
    exec("\n".join(builder.steps), {"builder": again})
    assert shape(again.tree) == shape(builder.tree)


def test_only_the_rows_kept_back_score_it():
    table = noise().with_row_index("row", 1)
    builder = encina.Builder(table, "y", hold_out=0.25)
    builder.resize(20)
    held = table.join(builder.rows(), "row", how="anti")
    right = (builder.tree.predict(held) == held["y"].to_numpy()).mean()
    assert (len(held), builder.tree.unseen.rows, builder.automatic.unseen.rows) == (100,) * 3
    assert builder.tree.unseen.accuracy == pytest.approx(right)
    assert right < 0.65 < 0.9 < builder.seen.accuracy
    assert builder.depth_curve.unseen[-1] == pytest.approx(right)


def test_it_starts_from_a_tree_and_never_inherits_the_score(tmp_path):
    grown = encina.grow(mixed(), "amount<0", labels=["low", "high"])
    grown.save(tmp_path / "tree.json")
    builder = encina.Builder(mixed(), tree=encina.load(tmp_path / "tree.json"))
    assert shape(builder.tree) == shape(grown)
    assert builder.tree.predict_proba(mixed()) == pytest.approx(grown.predict_proba(mixed()))
    assert grown.unseen is not None and builder.tree.unseen is None
    builder.prune("yes")
    builder.tree.save(tmp_path / "edited.json")
    edited = encina.load(tmp_path / "edited.json")
    assert edited.explain(mixed()) == builder.tree.explain(mixed())
    assert "Built by hand" in edited.export("html")


def test_a_tree_that_saw_the_rows_kept_back_is_not_scored_on_them():
    memorised = encina.grow(noise(), "y", prune=False, assess=False)
    with pytest.warns(encina.EncinaWarning, match="grown again"):
        builder = encina.Builder(noise(), tree=memorised, hold_out=0.25)
    assert builder.tree.unseen.accuracy < 0.65
    with warnings.catch_warnings(action="error"):
        resumed = encina.Builder(noise(), tree=builder.tree, hold_out=0.25)
    assert resumed.tree.unseen.accuracy == builder.tree.unseen.accuracy


@pytest.mark.parametrize(
    ("node", "question", "cause"),
    [
        (("foggy",), "wind", "no branch 'foggy'.*'overcast'"),
        (("sunny", "yes"), "wind", "is a leaf"),
        (("sunny",), "outlook=sunny", "same side"),
        ((), "play", "defines the target"),
        ((), "humidity", "ignored"),
        ((), "wnd", "Did you mean"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(node, question, cause):
    builder = encina.Builder(TENNIS, "play", ignore="humidity")
    builder.split((), "outlook")
    with pytest.raises(encina.EncinaError, match=cause):
        builder.split(node, question)
    assert builder.tree.n_leaves == 3

"""The order within a leaf."""

import json

import numpy as np
import polars as pl
import pytest
from at_risk import pupils
from sklearn.metrics import roc_auc_score
from terminal import output, record, run

import encina


@pytest.fixture(scope="module")
def stump():
    return encina.grow(pupils(0), "y", flag="fail", max_depth=1)


def test_risk_orders_a_leaf_and_never_overrules_the_tree(stump):
    new = pupils(1, 2000)
    risk, chance = stump.risk(new), stump.predict_proba(new)[:, 0]
    assert (np.diff(chance[np.argsort(risk)]) >= 0).all()
    assert np.abs(risk - chance).max() < 0.005
    fails = new["y"] == "fail"
    assert roc_auc_score(fails, risk) > roc_auc_score(fails, chance) + 0.05
    assert stump.evaluate(new).auc == pytest.approx(roc_auc_score(fails, risk))
    assert stump.unseen.auc == pytest.approx(roc_auc_score(fails, risk), abs=0.03)
    assert stump.risk(new, flag="pass") == pytest.approx(1 - risk)
    assert (
        stump.apply(new).tolist()
        == np.where(new["mark"] >= stump.model.split(0).threshold, 2, 1).tolist()
    )


def test_a_rows_risk_is_its_own_and_survives_saving(stump, tmp_path):
    new = pupils(2, 20).with_columns(
        absences=pl.Series([None, 1e308, float("inf"), *range(17)], strict=False)
    )
    stump.save(tmp_path / "tree.json")
    loaded = encina.load(tmp_path / "tree.json")
    assert np.isfinite(stump.risk(new)).all()
    assert stump.risk(new).tolist() == [loaded.risk(new[row])[0] for row in range(20)]


def test_extra_columns_count_but_are_not_needed_and_none_is_sensitive(stump):
    new = pupils(3, 50)
    assert stump.columns_used == ["mark"]
    assert (stump.risk(new.with_columns(absences=pl.col("absences") + 5)) > stump.risk(new)).all()
    assert stump.risk(new.with_columns(sex=pl.lit("M"))).tolist() == stump.risk(new).tolist()
    alone = stump.risk(new.select("mark"))
    assert (np.diff(alone[np.argsort(new["mark"].to_numpy())]) <= 0).all()
    assert len(set(alone)) == new["mark"].n_unique()


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_matrix_gets_the_risk_of_the_same_frame(order):
    table = pupils(4).select("mark", "absences", "y")
    tree, new = encina.grow(table, "y", assess=False), pupils(5, 70_000).select("mark", "absences")
    assert tree.risk(np.array(new, order=order)) == pytest.approx(tree.risk(new), abs=1e-15)


def test_one_leaf_and_a_number_are_ordered_too():
    table = pupils(6)
    leaf = encina.grow(table, "y", flag="fail", max_leaf_nodes=1)
    assert roc_auc_score(table["y"] == "fail", leaf.risk(table)) > 0.85
    table = table.select("mark", final=pl.col("mark") * 1e9 + 3)
    tree = encina.grow(table, "final", max_depth=2)
    assert (
        np.argsort(tree.risk(table), stable=True).tolist()
        == np.argsort(table["mark"].to_numpy(), stable=True).tolist()
    )


def test_the_saved_score_holds_no_rare_value(tmp_path):
    table = (
        pupils(7)
        .with_row_index()
        .select(
            "mark",
            "y",
            absences=pl.when(pl.col("index") == 0).then(987).otherwise("absences"),
            effort=pl.when(pl.col("index") < 2).then(pl.lit("in hospital")).otherwise("effort"),
        )
    )
    encina.grow(table, "y", max_depth=1, assess=False).save(tmp_path / "tree.json")
    saved = json.loads(text := (tmp_path / "tree.json").read_text())
    assert {term["column"] for term in saved["terms"]} == {"mark", "absences", "effort"}
    assert "hospital" not in text
    assert "987" not in json.dumps([saved["terms"], saved["features"]])


def test_many_classes_need_a_flag():
    table = pupils(8).select("mark", y=(pl.col("mark") // 4).cast(int))
    with pytest.raises(encina.EncinaError, match="flag"):
        encina.grow(table, "y", assess=False).risk(table)
    assert encina.grow(table, "y", flag=2).unseen.auc > 0.99


def test_the_screen_says_how_ties_are_broken(stump, tmp_path):
    stump.save(tree := tmp_path / "tree.json")
    pupils(9, 30).drop("effort").write_csv(new := tmp_path / "new.csv")
    text = " ".join(output("predict", tree, new, "--top", 3, width=100).split())
    assert "those with lower mark and higher absences come first" in text
    assert "would also use effort" in text
    risks = [row["risk"] for row in record("predict", tree, new)]
    assert [row["risk"] for row in record("predict", tree, new, "--top", 5)] == sorted(risks)[
        :-6:-1
    ]


def test_a_rare_event_is_judged_by_its_order_and_the_cut_off_finds_it(tmp_path):
    pupils(10, 4000, rate=-8).drop("sex").write_csv(table := tmp_path / "t.csv")
    verdict = [
        line for line in output("grow", table, "-t", "y").splitlines() if "did not see" in line
    ]
    assert "AUC" in verdict[0]
    assert "riskiest 10% hold" in verdict[0]
    fix = run("grow", table, "-t", "y").stdout.split("grow the tree with ")[1].splitlines()[0]
    plain, keen = (
        record("grow", table, "-t", "y", *options)["unseen"]
        for options in (["--flag", "fail"], fix[:-1].split())
    )
    assert keen["recall"] > plain["recall"] + 0.2
    assert keen["recall"] == pytest.approx(plain["top_recall"], abs=0.2)


def test_a_scale_orders_rows_even_at_a_level_that_training_lacked(tmp_path):
    levels = ["IN", "SU", "BI", "NT", "SB"]
    table = pupils(11).select(
        "y", grade=(pl.col("mark") // 2.51).cast(int).replace_strict(dict(enumerate(levels)))
    )
    encina.grow(table, "y", flag="fail", max_depth=1, shuffle=True).save(tmp_path / "tree.json")
    assert (np.diff(encina.load(tmp_path / "tree.json").risk({"grade": levels})) < 0).all()


@pytest.mark.parametrize(("target", "flag"), [("final<5", "yes"), ("final>=5", "no")])
def test_a_conditions_own_number_teaches_the_order(target, flag):
    """`luck` tells the two who failed better than `mark` does, and nothing else."""
    random, final = np.random.default_rng(0), np.arange(3.5, 19.5)
    luck, mark = [1, 2, *random.permutation(14) + 19.5], final + random.normal(0, 1, 16)
    table = {"luck": luck, "mark": mark, "final": final}
    tree = encina.grow(table, target, flag=flag, max_leaf_nodes=1, assess=False)
    assert np.corrcoef(tree.risk(table), final)[0, 1] < -0.9


def test_a_tree_of_one_question_does_not_claim_to_have_looked_ahead():
    """The cut at 3 gains most, by leaving one side pure. The cut at 2 makes fewer mistakes."""
    fails = [*[True] * 270, *[False] * 70, *[True] * 70, *[False] * 140, *[False] * 350]
    table = {"mark": [1] * 340 + [2] * 210 + [3] * 350, "fails": fails}
    tree = encina.grow(table, "fails", max_depth=1, shuffle=True)
    assert (encina.rank(table, "fails")[0].threshold, tree.model.split(0).threshold) == (3, 2)
    assert "As the only question" in str(tree)
    assert "Looking ahead" not in str(tree)

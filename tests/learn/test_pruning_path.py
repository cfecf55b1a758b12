"""The table of sizes, and the option that gives each of its rows."""

import re

import numpy as np
import pytest
from terminal import output, record, refusal, write_csv

import encina
from encina.learn import pruning


def steps(rows=500):
    """A staircase of four steps in `x`, under noise, beside columns that say nothing."""
    random = np.random.default_rng(0)
    x = random.uniform(0, 4, rows).round(2)
    y = 3 * np.floor(x).clip(0, 3) + random.normal(size=rows)
    return {
        "x": x,
        "z": random.normal(size=rows),
        "town": random.choice(list("abcd"), rows),
        "y": y,
    }


@pytest.mark.parametrize(("target", "options"), [("y", {}), ("y>4", {}), ("y", {"multiway": True})])
def test_each_row_is_the_tree_that_its_option_gives(target, options):
    path = encina.grow(steps(), target, assess=False, **options).pruning_path
    assert path["leaves"][0] == 1 == path["loss"][0] and len(path) > 3
    for leaves in path["leaves"][:: len(path) // 6 + 1]:
        tree = encina.grow(steps(), target, assess=False, leaves=leaves, **options)
        assert tree.n_leaves == leaves and tree.pruning_path.equals(path)
        assert re.search(rf"leaves={leaves} +(lowest, )?this tree", tree.export("sizes"))


def test_the_losses_are_those_of_the_true_steps():
    table = steps()
    path = encina.grow(table, "y", assess=False).pruning_path
    best = path.sort("loss").row(0, named=True)
    # The noise has a variance of one, and half of the staircase leaves 1 + 1.5² to explain.
    assert best["leaves"] == 4 and best["loss"] == pytest.approx(1 / table["y"].var(), rel=0.2)
    assert path["loss"][1] == pytest.approx(3.25 / table["y"].var(), rel=0.15)
    assert path["loss"][-1] > best["loss"] + best["standard_error"]


def test_a_given_size_is_scored_as_that_size():
    small, automatic = (encina.grow(steps(), "y", **given) for given in ({"leaves": 2}, {}))
    assert small.unseen.rmse == pytest.approx(3.25**0.5, rel=0.1)
    assert automatic.unseen.rmse < 1.2 and "Its size was given" in str(small)


def test_weakest_links_close_branches_as_pruning_at_each_alpha_does():
    tree = encina.grow(steps(120), "y", prune=False, assess=False, multiway=True).model.tree
    for alpha, loss in zip(*pruning.weakest_links(tree, tree.nodes["cost"]), strict=True):
        pruned = pruning.at_alpha(tree, tree.nodes["cost"], alpha)
        assert pruned.nodes["cost"][pruned.is_leaf].sum() == pytest.approx(loss, abs=1e-9)


def test_the_command_and_the_report_offer_the_same_options(tmp_path):
    table, saved, page = (
        write_csv(tmp_path / "t.csv", steps()),
        tmp_path / "t.json",
        tmp_path / "t.html",
    )
    screen = output("grow", table, "-t", "y", "--sizes", "-o", saved, "--report", page)
    offered = re.findall(r"--leaves \d+", screen)
    assert len(offered) > 5 and offered == re.findall(r"--leaves \d+", page.read_text())
    assert output("show", saved, "--format", "sizes").strip() in screen
    assert record("grow", table, "-t", "y", *offered[2].split())["leaves"] == int(offered[2][9:])
    assert "--max-leaves 3" in refusal("grow", table, "-t", "y", "--leaves", 3, "--no-prune")
    assert "no sizes to compare" in output("grow", table, "-t", "y", "--no-prune", "--sizes")

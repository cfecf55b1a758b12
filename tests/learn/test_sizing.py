import tracemalloc
from itertools import product

import numpy as np
import oracle
import pictured
import pytest

import encina
from encina.learn import pruning
from encina.learn.preparation import prepare
from encina.options import Options
from encina.runtime.threads import ThreadPool
from encina.table import read


def small_tree(seed):
    random = np.random.default_rng(seed)
    columns = oracle.random_columns(random, 120, categories=3)
    table = read({**columns, "y": oracle.random_answers(random, columns, 3)})
    data = prepare(table, Options("y", multiway=True, max_leaf_nodes=12), ThreadPool())
    return pruning.cut(data.grow(data.dataset.params(penalized=False), {}))


def prunings(nodes, index=0):
    """The (leaves, cost) of every way to prune a subtree."""
    node = nodes[index]
    yield 1, node["cost"]
    children = range(node["first_child"], node["first_child"] + node["branches"])
    for ways in product(*(prunings(nodes, child) for child in children)) if children else ():
        yield sum(way[0] for way in ways), sum(way[1] for way in ways)


def cost_of(tree):
    return tree.nodes["cost"][tree.nodes["branches"] == 0].sum()


@pytest.mark.parametrize("seed", range(8))
def test_pruning_finds_the_best_of_all_subtrees(seed):
    tree = small_tree(seed)
    costs, ways = tree.nodes["cost"].copy(), list(prunings(tree.nodes))
    prices = np.geomspace(0.3, 100, 25)
    levels = pruning.closing_levels(tree, costs, prices, keep_first=False)
    for level, price in enumerate(prices):
        pruned = pruning.cut(tree, levels > level)
        least = min(cost + price * leaves for leaves, cost in ways)
        assert cost_of(pruned) + price * pruned.n_leaves == pytest.approx(least)
    for most in range(1, 13):
        pruned = pruning.within(tree, costs, most)
        assert pruned.n_leaves <= most
        assert cost_of(pruned) == pytest.approx(min(c for leaves, c in ways if leaves <= most))


def test_branches_stay_apart_when_their_risk_differs_though_their_answer_does_not():
    random = np.random.default_rng(0)
    late = random.random(1500) < 0.3
    fails = random.random(1500) < np.where(late, 0.35, 0.08)
    table = {"noise": random.normal(size=1500), "late": late, "y": np.where(fails, "fail", "pass")}
    tree = encina.grow(table, "y", assess=False)
    assert set(tree.predict(table)) == {"pass"}
    risks = tree.predict_proba({"late": [True, False], "noise": [0, 0]})[:, 0]
    assert risks == pytest.approx([0.35, 0.08], abs=0.04)


def test_a_noisy_column_of_many_categories_does_not_come_before_a_real_one():
    for seed in range(10):
        random = np.random.default_rng(seed)
        real = random.random(300) < 0.5
        y = random.random(300) < np.where(real, 0.7, 0.3)
        table = {"noise": [f"n{c}" for c in random.integers(0, 50, 300)], "real": real, "y": y}
        ranking = encina.rank(table, "y")
        assert ranking.recommended.column == "real"
        assert encina.grow(table, "y", assess=False).columns_used[0] == "real"
        assert {q.column: q.by_chance for q in ranking} == {"noise": True, "real": False}


@pytest.mark.parametrize("seed", range(5))
def test_small_leaves_are_uncertain_but_keep_their_own_majority(seed):
    random = np.random.default_rng(seed)
    columns = oracle.random_columns(random, 400)
    model = encina.grow({**columns, "y": oracle.random_answers(random, columns, 3)}, "y").model
    assert ((model.estimates > 0) & (model.estimates < 1)).all()
    assert model.estimates.sum(axis=1) == pytest.approx(1)
    assert (
        model.counts[np.arange(len(model.nodes)), model.answers] == model.counts.max(axis=1)
    ).all()


def pure_leaves(rows=200, cases=100, **options):
    """The rows, chance of a case and answer of each leaf, where two questions are never wrong."""
    mark = np.arange(rows)
    table = {"mark": mark % (rows // 2), "late": mark >= rows // 2}
    table["y"] = 1 * (table["late"] & (table["mark"] < cases))
    model = encina.grow(table, "y=1", assess=False, **options).model
    leaves = model.nodes["branches"] == 0
    return model.counts[leaves], model.estimates[leaves, model.target.flag], model.answers[leaves]


def test_a_chance_is_no_surer_than_half_a_row():
    counts, chances, _answers = pure_leaves(cases=50)
    assert sorted(counts.sum(axis=1)) == [50, 50, 100]
    doubt = np.minimum(chances, 1 - chances)
    assert (doubt * counts.sum(axis=1) > 0.48).all()
    assert doubt.max() < 0.011


def test_doubt_does_not_make_a_clean_leaf_riskier_than_the_whole_table():
    tree = encina.grow({"x": [0] * 12 + [1] * 988, "y": [0] * 990 + [1] * 10}, "y=1", first="x")
    assert 0 < tree.predict_proba({"x": [0]})[0, tree.model.target.flag] < 0.01


def test_doubt_does_not_change_an_answer_however_dear_a_miss_is():
    counts, _chances, answers = pure_leaves(miss_cost=250)
    assert answers.tolist() == counts.argmax(axis=1).tolist()


def noise(seed, kind):
    random = np.random.default_rng(seed)
    table = {f"x{i}": random.normal(size=500) for i in range(4)}
    if kind == "long tail":
        return {**table, "y": random.lognormal(0, 1.5, 500)}, {}
    if kind == "balanced":
        return {**table, "y": random.random(500) < 0.06}, {"class_weight": "balanced"}
    weights = random.lognormal(0, 1.5, 500)
    return {**table, "y": random.random(500) < 0.5, "w": weights}, {"weight": "w"}


@pytest.mark.parametrize("kind", ["long tail", "balanced", "weights"])
def test_weights_and_long_tails_do_not_make_noise_look_real(kind):
    tables = [noise(seed, kind) for seed in range(20)]
    assert sum(encina.rank(table, "y", **more)[0].by_chance for table, more in tables) >= 17
    assert sum(encina.grow(t, "y", assess=False, **more).n_leaves == 1 for t, more in tables) >= 12


def test_the_seed_deals_other_folds_for_a_numeric_target():
    table, _more = noise(0, "long tail")
    assert len({encina.grow(table, "y", seed=seed).unseen.rmse for seed in range(3)}) == 3


def test_many_classes_need_memory_for_one_fold_at_a_time():
    random = np.random.default_rng(0)
    table = {"x": random.normal(size=1500), "y": [f"k{c}" for c in random.integers(0, 150, 1500)]}

    def peak(prune):
        tracemalloc.start()
        encina.grow(table, "y", prune=prune, assess=False, n_jobs=1)
        _now, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(True)  # compile
    assert peak(True) < 3 * peak(False)


def test_nearly_unique_categories_do_not_crowd_out_a_real_question():
    random = np.random.default_rng(0)
    # Pairs share a code and a fate, so the code fits perfectly and says little about new rows.
    family = np.concatenate([np.arange(225), np.arange(75)])
    rich = (random.random(225) < 0.5)[family]
    lived = (random.random(225)[family] < np.where(rich, 0.75, 0.25)).tolist()
    table = {"ticket": [f"t{code}" for code in family], "rich": rich, "lived": lived}
    assert encina.grow(table, "lived", assess=False).columns_used[0] == "rich"


@pytest.mark.parametrize("seed", range(3))
def test_a_lucky_draw_does_not_fill_the_tree_with_stray_rows(seed):
    tree = encina.grow(pictured.pupils(), "final<10", assess=False, seed=seed)
    assert tree.n_leaves <= 8 and set(tree.columns_used) == {"first", "absences"}


def test_shuffled_columns_are_seldom_asked_about():
    def asks_noise(seed):
        random = np.random.default_rng(seed)
        mark = random.normal(11, 3, 400).round()
        table = {f"n{i}": random.integers(0, 2 + i % 4, 400) for i in range(25)}
        table |= {"mark": mark, "fails": mark + random.normal(0, 2.5, 400) < 9.5}
        return encina.grow(table, "fails", assess=False).columns_used != ["mark"]

    assert sum(map(asks_noise, range(30))) <= 4


@pytest.mark.parametrize("flag", [None, "case"])
def test_a_rare_class_is_ranked_by_every_real_sign(flag):
    false, likeness = 0, []
    for seed in range(10):
        random = np.random.default_rng(seed)
        signs = random.random((4, 8000)) < 0.3
        chance = 0.006 * 3.0 ** signs[:3].sum(axis=0)
        table = dict(zip(["a", "b", "c", "noise"], signs, strict=True))
        table["y"] = np.where(random.random(8000) < chance, "case", "well")
        tree = encina.grow(table, "y", flag=flag, assess=False)
        assert {"a", "b", "c"} <= {*tree.columns_used}
        likeness.append(np.corrcoef(tree.predict_proba(table)[:, 0], chance)[0, 1])
        false += "noise" in tree.columns_used
    assert false <= 2
    # One question alone would reach 0.5.
    assert np.mean(likeness) > 0.85


def prices(rows, seed):
    random = np.random.default_rng(seed)
    area, age = random.random((2, rows))
    return {"area": area, "age": age, "y": 100 + 200 * area - 60 * age + random.normal(0, 15, rows)}


@pytest.mark.parametrize("factor", [30, -30, 1e9])
def test_a_mistyped_target_does_local_damage_only(factor):
    table, fresh = prices(600, 0), prices(3000, 1)
    clean = encina.grow(table, "y", assess=False)
    table["y"][0] *= factor
    tree = encina.grow(table, "y", assess=False)
    assert tree.evaluate(fresh).r2 > clean.evaluate(fresh).r2 - 0.08
    assert tree.model.nodes["rows"].min() >= 3
    assert ("capped" in str(tree), "capped" in str(clean)) == (True, False)


def test_a_mistyped_target_does_not_carry_its_own_small_leaf():
    x = np.arange(400.0)
    y = 100 + 30 * np.sin(x / 20)
    y[200] *= 10
    tree = encina.grow({"x": x + np.sin(x) / 9, "y": y}, "y", assess=False)
    assert np.abs(np.delete(tree.predict({"x": x}) - y, 200)).max() < 8


def test_extreme_values_that_a_column_explains_are_not_capped():
    table = prices(1000, 0)
    table["castle"] = np.arange(1000) % 100 == 0
    table["y"] = table["y"] * np.where(table["castle"], 1000, 1)
    tree = encina.grow(table, "y", assess=False)
    assert tree.predict(table)[::100].mean() == pytest.approx(table["y"][::100].mean())
    assert tree.evaluate(table).r2 > 0.97


def test_skewed_amounts_are_estimated_near_their_true_means():
    scores = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        a, b = random.random((2, 4000))
        mean = np.exp(1.5 * a + (b > 0.5))
        table = {"a": a, "b": b, "y": mean * random.lognormal(-1.125, 1.5, 4000)}
        tree = encina.grow(table, "y", assess=False)
        scores.append(1 - np.square(tree.predict(table) - mean).mean() / mean.var())
    assert min(scores) > 0.3
    assert np.median(scores) > 0.55


@pytest.mark.parametrize("criterion", ["entropy", "gini", "gain_ratio"])
def test_a_textbook_table_keeps_its_first_question_with_one_verdict(criterion):
    settings = {"multiway": True, "criterion": criterion}
    first = encina.rank("example:tennis", **settings).recommended
    tree = encina.grow("example:tennis", **settings)
    assert (first.column, first.by_chance) == ("outlook", True)
    assert (tree.model.split(0).column, tree.n_leaves) == ("outlook", 5)
    assert "chance alone could" in " ".join(str(tree).split())


@pytest.mark.parametrize("rows", [12, 25, 80])
def test_a_first_question_that_rank_trusts_is_always_asked(rows):
    trusted = 0
    for seed in range(25):
        random = np.random.default_rng(seed)
        x = random.random(rows) < 0.5
        table = {"x": x, "y": x ^ (random.random(rows) < min(rows / 70, 0.36))}
        if not encina.rank(table, "y")[0].by_chance:
            trusted += 1
            assert encina.grow(table, "y", assess=False).n_leaves == 2
    assert trusted >= 5

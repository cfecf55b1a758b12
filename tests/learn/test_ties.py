import honesty
import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit

import encina
from encina.learn.preparation import prepare
from encina.options import Options
from encina.runtime.threads import ThreadPool
from encina.table import read


def customers(count=200, seed=0):
    """Six rows each. The outcome is tossed once for each, and an income gives each one away."""
    random, who = np.random.default_rng(seed), np.arange(6 * count) // 6
    return {
        "customer": [f"c{number}" for number in who],
        "income": random.normal(size=count)[who],
        "spent": random.normal(size=len(who)),
        "y": (random.random(count) < 0.5)[who],
    }


def plain(rows=400, seed=0):
    table = honesty.independent(honesty.TRUTHS["smooth"], rows, np.random.default_rng(seed))[0]
    return pl.DataFrame(table)


def dated(rows=300):
    random, day = np.random.default_rng(0), np.arange(rows) // 3
    dates = np.datetime64("2025-01-01") + day
    return pl.DataFrame(
        {"date": dates, "x": random.normal(size=rows), "y": day + random.random(rows)}
    )


def folds(table, **options):
    """The table's rows on both sides of every fold, outer and inner."""
    data = prepare(read(table), Options("y", **options), ThreadPool())
    outer = data.folds(data.validator.outer(data.rows))
    inner = [pair for seen, _ in outer for pair in seen.folds(data.validator.inner(seen.rows))]
    assert len(outer) > 1 and inner
    pairs = [*outer, *inner, data.hold_out(0.3)]
    return [[data.table_rows(side.row_numbers) for side in pair] for pair in pairs]


@pytest.mark.parametrize("options", [{}, {"ignore": "customer"}, {"use": "income"}])
def test_a_customer_is_never_on_both_sides(options):
    for seen, held in folds(customers(), **options):
        assert not set(seen // 6) & set(held // 6)


def test_the_score_is_on_new_customers_and_its_interval_counts_them():
    tree = encina.grow(customers(), "y")
    score = tree.unseen
    assert (score.dealing, score.dealt_by, score.groups) == ("groups", "customer", 200)
    assert score.low < 0.5 < score.high and score.high - score.low > 2 * 1.96 * 0.5 / 200**0.5
    assert tree.n_leaves == 1
    assert "On rows whose customer it did not see" in str(tree)
    assert encina.grow(customers(), "y", shuffle=True).unseen.accuracy > 0.8


@pytest.mark.parametrize(("draw", "kept"), [("uniform", False), ("exponential", True)])
def test_a_whole_number_that_is_one_to_a_person_ties_rows_wherever_it_stands(draw, kept):
    table = customers()
    numbers = (getattr(np.random.default_rng(1), draw)(size=200) * 1e5).astype(int).repeat(6)
    del table["customer"]
    tree = encina.grow(table | {"number": numbers}, "y")
    assert tree.unseen.dealt_by == "number" and tree.unseen.accuracy < 0.6
    assert ("number" in [feature.name for feature in tree.model.features]) == kept


def test_places_in_three_class_lists_are_not_people():
    table = plain(180).with_columns(place=np.arange(180) % 60 + 1)
    named = table.with_columns(name=pl.Series([f"n{row}" for row in range(180)]))
    assert [encina.grow(one, "y").unseen.dealing for one in (table, named)] == ["groups", "random"]


def test_a_named_group_is_kept_whole_and_not_asked_about():
    table = plain().with_columns(site=pl.Series([None, "a", "b", "c"] * 100))
    for seen, held in folds(table, group="site"):
        assert not (set(seen % 4) & set(held % 4)) - {0}
    assert [entry.column for entry in encina.rank(table, "y", group="site").set_aside] == ["site"]


@pytest.mark.parametrize("order", ["oldest first", "newest first", "shuffled"])
def test_rows_with_dates_are_judged_on_later_ones(order):
    table, options = dated(), {"time": "date"} if order == "shuffled" else {}
    table = table.reverse() if order == "newest first" else table
    table = table.sample(fraction=1, shuffle=True, seed=0) if options else table
    for seen, held in folds(table, **options):
        assert table["date"][seen].max() < table["date"][held].min()
    tree = encina.grow(table, "y", **options)
    assert tree.unseen.rmse > 5 and "On later rows" in str(tree)
    assert encina.grow(table, "y", shuffle=True).unseen.rmse < 2


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize("rows_a_day", [1, 4])
def test_a_frames_unparsed_dates_are_dates_too(form, rows_a_day):
    days = dated()["date"].gather(np.arange(len(dated())) // rows_a_day)
    table = dated().with_columns(date=days.dt.strftime(form))
    dealt = folds(table)
    assert dealt
    assert all(days[seen].max() < days[held].min() for seen, held in dealt)


def test_dates_in_no_order_and_names_of_terms():
    table = dated().sample(fraction=1, shuffle=True, seed=0)
    assert encina.grow(table, "y").unseen.dealing == "random"
    terms = plain(300).with_columns(term=pl.Series(np.repeat(["winter", "spring", "autumn"], 100)))
    assert all(seen.max() < held.min() for seen, held in folds(terms, time="term")[:2])
    with pytest.raises(encina.EncinaError, match="no known order"):
        encina.grow(terms.sort("x0"), "y", time="term")


@pytest.mark.parametrize("again", [pl.lit(True), pl.col("y")])
def test_a_table_or_a_class_pasted_twice_gives_the_tree_of_the_original(again, caplog):
    table = plain()
    once, twice = encina.grow(table, "y"), encina.grow(pl.concat([table, table.filter(again)]), "y")
    assert twice.unseen == once.unseen and twice.export("python") == once.export("python")
    assert "copies" in caplog.text
    doubled = pl.concat([table, table])
    assert encina.grow(doubled, "y", shuffle=True).model.rows(0) == 800
    assert encina.grow(doubled, "y", prune=False).model.rows(0) == 800


def test_even_likely_rows_were_pasted_if_all_come_in_twos():
    cells = np.indices((6, 6, 6)).reshape(3, -1)
    table = pl.DataFrame(honesty.columns(cells.T) | {"y": cells.sum(axis=0) > 7})
    assert encina.grow(pl.concat([table, table]), "y", assess=False).model.rows(0) == 216


def test_some_copied_rows_stay_with_their_originals():
    table = pl.concat([plain(), plain()[:100]])
    for seen, held in folds(table):
        assert not set(seen % 400) & set(held % 400)
    assert encina.grow(table, "y").unseen.rows == 500


@pytest.mark.parametrize(("columns", "alike"), [(3, 0), (8, 0), (16, 0.85)])
def test_rows_that_repeat_by_nature_are_left_alone(columns, alike):
    random = np.random.default_rng(0)
    party = random.random(600) < 0.5
    votes = np.where(
        random.random((columns, 600)) < alike, party, random.random((columns, 600)) < 0.5
    )
    table = honesty.columns(votes.T) | {"y": party}
    assert encina.grow(table, "y").unseen == encina.grow(table, "y", shuffle=True).unseen


@pytest.mark.parametrize("kind", ["people", "copied", "drift"])
def test_the_score_is_honest_when_rows_are_tied(kind):
    bias, covered = honesty.study("steps", 300, 30, kind, search=False)
    assert abs(bias) < 0.03 and covered >= 0.85


def test_estimators_take_groups_and_cv():
    table = pl.DataFrame(customers())
    x, y, groups = table["income", "spent"].to_numpy(), table["y"], table["customer"]

    def leaves(x=x, groups=None, **settings):
        return encina.TreeClassifier(**settings).fit(x, y, groups=groups).get_n_leaves()

    assert min(leaves(), leaves(table.drop("y"), cv=KFold(shuffle=True, random_state=0))) > 30
    assert leaves(groups=groups) == leaves(groups=groups, cv=3) == leaves(table.drop("y")) == 1
    assert max(leaves(groups=groups, cv=GroupKFold()), leaves(cv=TimeSeriesSplit())) < 5
    assert leaves(cv=[(np.arange(600), np.arange(600, 1200))]) < 5
    for bad in ({"cv": 1}, {"cv": []}, {"groups": groups[1:]}, {"groups": [1] * 1200}):
        with pytest.raises(encina.EncinaError, match=next(iter(bad))):
            leaves(**bad)


COUNTS = pl.DataFrame({"practice": [*"yynnn"], "y": [*"fpfpx"], "pupils": [100, 900, 800, 200, 0]})


def test_counts_give_the_result_of_the_rows_written_out():
    table = COUNTS[:4]
    rows = table[np.arange(4).repeat(table["pupils"])].drop("pupils")
    counted, written = encina.grow(table, "y", count="pupils"), encina.grow(rows, "y")
    assert counted.unseen == written.unseen and counted.unseen.accuracy == 0.85
    assert counted.evaluate(table) == written.evaluate(rows)
    assert encina.grow(COUNTS, "y", count="pupils").unseen.accuracy == 0.85
    assert encina.rank(COUNTS, "y", count="pupils").rows == 2000


@pytest.mark.parametrize(
    ("count", "cause"), [(1e15, "limit"), (0.5, "whole"), (-1, "whole"), (0, "zero")]
)
def test_unsound_counts_are_refused(count, cause):
    with pytest.raises(encina.EncinaError, match=cause):
        encina.grow(COUNTS.with_columns(pupils=count), "y", count="pupils")

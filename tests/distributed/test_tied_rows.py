import honesty
import numpy as np
import polars as pl
import pytest

import encina

dd = pytest.importorskip("dask.dataframe")
pytestmark = pytest.mark.usefixtures("client")


def both(table, target="y", **options):
    frame = pl.DataFrame(table).to_pandas()
    spread = dd.from_pandas(frame, npartitions=3)
    return encina.grow(spread, target, **options), encina.grow(frame, target, **options)


def simulated(kind, rows=3000):
    return honesty.TABLES[kind](honesty.TRUTHS["noise"], rows, np.random.default_rng(0))[0]


@pytest.mark.parametrize(
    ("kind", "dealing"), [("people", "groups"), ("copied", "copies"), ("drift", "time")]
)
def test_ties_are_found_as_in_memory(kind, dealing):
    table = simulated(kind)
    spread, held = both(table, prune=False)
    assert spread.unseen.dealing == held.unseen.dealing == dealing
    assert spread.model.diagnostics.set_aside == held.model.diagnostics.set_aside
    assert spread.unseen.accuracy < 0.62
    if kind != "drift":
        assert both(table, prune=False, shuffle=True)[0].unseen.accuracy > 0.64


def test_named_groups_and_times_are_held_out_whole():
    site = np.random.default_rng(0).integers(5, size=1000)
    table = {"site": site, "x": site + 0.5, "noise": np.arange(1000) % 7, "y": site}
    for options in ({"group": "site"}, {"time": "site"}):
        unseen = both(table, **options)[0].unseen
        assert unseen.accuracy == 0 and unseen.rows in np.bincount(site)
    assert sum(unseen.confusion[4]) == unseen.rows
    with pytest.raises(encina.EncinaError, match="weight='site'"):
        both(table, count="site")


def test_a_total_and_a_long_number_are_set_aside():
    random = np.random.default_rng(0)
    task, exam = random.uniform(0, 10, (2, 300)).round(1)
    number = random.integers(10**6, 10**7, 300)
    table = {"number": number, "task": task, "exam": exam, "total": task + exam}
    spread, held = both(table, "exam<5", assess=False)
    assert spread.model.diagnostics.set_aside == held.model.diagnostics.set_aside
    assert [feature.name for feature in spread.model.features] == ["task"]


def test_rows_of_no_weight_do_not_count_towards_balancing_classes():
    # Without the 80 weightless rows the classes are even, so at x = 0 "a" wins by 12 to 8.
    rows = [(0, "a", 1)] * 12 + [(0, "b", 1)] * 8 + [(1, "a", 1)] * 8 + [(1, "b", 1)] * 12
    table = dict(zip("xyw", zip(*rows, *[(1, "a", 0)] * 80, strict=True), strict=True))
    for tree in both(table, weight="w", class_weight="balanced", prune=False, assess=False):
        assert tree.predict_proba({"x": [0, 1]}).ravel() == pytest.approx([0.6, 0.4, 0.4, 0.6])

import numpy as np
import pytest

from encina.kernels.arrays import CLOCK, DECIMAL, MIDDLE, WHOLE
from encina.kernels.criteria.classes import TwoClasses
from encina.kernels.layout.encoding import sort_by
from encina.kernels.search.thresholds import threshold_between
from encina.learn.encoding import numeric_info
from encina.learn.sorted_index import presort
from encina.runtime.threads import ThreadPool


@pytest.mark.parametrize("layout", ["C", "F"])
def test_rows_are_sorted_by_every_bit_of_their_values(layout):
    random = np.random.default_rng(0)
    rows = 3000
    matrix = np.column_stack(
        [
            1 + random.integers(0, 500, rows) * 2.0**-52,
            -1.5 - random.integers(0, 500, rows) * 2.0**-52,
            random.choice([-np.inf, -0.0, 0.0, 5e-324, np.inf, np.nan, -np.nan, 2.5], rows),
            random.normal(size=rows) * 10.0 ** random.integers(-300, 300, rows),
        ]
    ).copy(layout)
    outcome = TwoClasses(random.integers(0, 2, rows, np.int32), np.empty(0), 2, False)
    sample = presort(matrix, numeric_info(4), outcome, ThreadPool())
    for values, column, line in zip(matrix.T, sample.columns.info, sample.order[1:], strict=True):
        assert np.array_equal(line >> 1, np.argsort(values, stable=True))
        assert np.array_equal(line & 1, outcome.labels[line >> 1])
        assert column["size"] == len(np.unique(values[~np.isnan(values)]))


@pytest.mark.parametrize("count", [*range(12), 40, 41, 200, 1500])
def test_the_shell_sort_orders_by_key_then_item(count):
    random = np.random.default_rng(count)
    keys, items = random.integers(0, 30, count) / 2, random.permutation(count)
    wanted = sorted(zip(keys, items, strict=True))
    sort_by(keys, items, count)
    assert list(zip(keys, items, strict=True)) == wanted


@pytest.mark.parametrize(
    ("below", "above", "style", "threshold"),
    [
        (10, 11, WHOLE, 11),
        (2, 8, WHOLE, 5),
        (83, 126, WHOLE, 100),
        (-5, 8, WHOLE, 0),
        (0.002, 0.004, DECIMAL, 0.003),
        (1.0, 1.1, DECIMAL, 1.05),
        (11.8, 12.3, DECIMAL, 12),
        (2e-9, 8e-9, DECIMAL, 5e-9),
        (-np.inf, 1, WHOLE, 1),
        (-np.inf, np.inf, WHOLE, 0),
        (83, 126, MIDDLE, 105),
        (86_000e6, 90_000e6, CLOCK, 86_400e6),
    ],
)
def test_a_threshold_is_the_shortest_number_near_the_middle(below, above, style, threshold):
    assert threshold_between(float(below), float(above), style) == threshold


def test_a_threshold_always_separates_its_neighbours():
    random = np.random.default_rng(0)
    values = random.normal(size=2000) * 10.0 ** random.integers(-320, 308, 2000)
    values = np.unique([*values, *np.nextafter(values, 0), -np.inf, np.inf, 1.7976931348623157e308])
    for style in (DECIMAL, WHOLE, MIDDLE, CLOCK):
        for below, above in zip(values[:-1].tolist(), values[1:].tolist(), strict=True):
            assert below < threshold_between(below, above, style) <= above

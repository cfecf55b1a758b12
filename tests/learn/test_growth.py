import os
import signal
import threading
from concurrent.futures import CancelledError

import numpy as np
import oracle
import pytest

import encina
from encina.model import saved
from encina.runtime.threads import ThreadPool, thread_count, usable_cpus


def simulated(rows, classes, seed=0):
    random = np.random.default_rng(seed)
    columns = oracle.random_columns(random, rows, categories=30)
    columns |= {f"noise{i}": random.normal(size=rows) for i in range(10)}
    return {
        **columns,
        "y": oracle.random_answers(
            random, {k: columns[k] for k in ("smooth", "text", "tied")}, classes
        ),
    }


@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (2, {"prune": False}),
        (3, {"assess": True}),
        (4, {"prune": False, "multiway": True, "first": "text"}),
        (0, {"prune": False, "min_samples_leaf": 3}),
        (2, {"search": True, "max_depth": 3}),
    ],
    ids=str,
)
def test_the_tree_is_the_same_on_any_number_of_threads(classes, settings):
    table, settings = simulated(30_000, classes), {"assess": False, **settings}
    trees = [encina.grow(table, "y", n_jobs=jobs, **settings) for jobs in (1, 2, 5)]
    assert trees[0].n_leaves > 4
    assert len({saved.dumps(tree.model) for tree in trees}) == 1


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_whole_weights_ask_what_repeated_rows_ask(seed, classes):
    random = np.random.default_rng(seed)
    columns = oracle.random_columns(random, 80)
    columns["y"] = oracle.random_answers(random, columns, classes)
    weights = random.integers(0, 4, 80)
    repeated = {
        name: np.repeat(np.array(values, object), weights).tolist()
        for name, values in columns.items()
    }
    settings = {"prune": False, "assess": False, "task": None if classes else "regression"}
    weighted = encina.grow({**columns, "w": weights}, "y", weight="w", **settings).model
    plain = encina.grow(repeated, "y", **settings).model

    def asked(model):
        # Which side of a grouping is listed depends on rows, so compare the weights that it parts.
        found = ((model.split(node), node) for node in model.walk())
        total = model.nodes["weight"][0]
        return sorted(
            (q.column, q.threshold or 0, round(model.nodes["weight"][node] / total, 9))
            for q, node in found
            if q
        )

    assert asked(weighted) == asked(plain)


def test_a_cost_moves_the_answers_and_leaves_the_probabilities_true():
    table = {"x": [0] * 100 + [1] * 100, "y": ["ill"] * 30 + ["well"] * 165 + ["ill"] * 5}
    tree = encina.grow(table, "y", flag="ill", miss_cost=5, prune=False)
    assert tree.predict({"x": [0, 1]}).tolist() == ["ill", "well"]
    assert tree.predict_proba({"x": [0, 1]})[:, 0].tolist() == [0.3, 0.05]


def test_default_threads_do_not_multiply(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert thread_count(None) == thread_count(-1) == usable_cpus() <= os.cpu_count()
    with ThreadPool(2) as pool:
        assert pool.map(thread_count, [None, 3]) == [usable_cpus(), 3]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count(None) == 1


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_default_threads_respect_affinity():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert thread_count(None) == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs signals")
def test_ctrl_c_stops_every_thread():
    main, stopped = threading.main_thread().ident, []
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it

    def endless(position):
        if position == 1:
            signal.pthread_kill(main, signal.SIGINT)
        with pytest.raises(CancelledError):
            while True:
                pool.alone().check()
        stopped.append(position)

    with pytest.raises(KeyboardInterrupt), ThreadPool(2) as pool:
        pool.map(endless, range(2))
    assert 0 in stopped

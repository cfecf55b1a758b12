import pytest
from spread import assert_same_tree, few_values, in_memory, on_cluster, written

from encina import EncinaError
from encina.distributed import cluster_backend

pytestmark = pytest.mark.usefixtures("client")

LIMITED = {
    "target": "amount",
    "ignore": ("grade", "weight"),
    "monotonic": {"mark": 1, "hours": 1, "day": -1, "wide": 1, "paid": 1},
    "prune": False,
    "assess": False,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return written(few_values(600), tmp_path_factory.mktemp("few"))


@pytest.mark.parametrize("most_sums", [cluster_backend.MOST_SUMS, 5000])
def test_limits_give_the_tree_grown_in_memory(folder, most_sums, monkeypatch):
    monkeypatch.setattr(cluster_backend, "MOST_SUMS", most_sums)
    options = LIMITED | {"weight": "weight", "min_weight_fraction_leaf": 0.02}
    expected = in_memory(folder, **options)
    assert expected.evened
    assert_same_tree(on_cluster(folder, **options), expected)


@pytest.mark.parametrize(("name", "value"), [("max_features", 2), ("splitter", "random")])
def test_random_growth_is_refused_by_name(folder, name, value):
    with pytest.raises(EncinaError, match=f"{name} needs all the rows in memory"):
        on_cluster(folder, **LIMITED, **{name: value})

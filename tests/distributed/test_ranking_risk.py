import dask.dataframe as dd
import pytest
from at_risk import pupils

import encina


@pytest.mark.usefixtures("client")
def test_a_cluster_learns_scores_and_applies_the_order_within_leaves():
    old, new = (pupils(seed, 8000).to_pandas() for seed in (12, 13))
    parts = dd.from_pandas(new, npartitions=3)
    tree = encina.grow(dd.from_pandas(old, npartitions=3), "y", flag="fail", max_depth=1)
    assert tree.risk(parts).compute().tolist() == tree.risk(new).tolist()
    assert tree.evaluate(parts).auc == pytest.approx(tree.evaluate(new).auc)
    assert tree.evaluate(new).auc > 0.92
    assert tree.unseen.auc == pytest.approx(tree.evaluate(new).auc, abs=0.02)
    with pytest.raises(encina.EncinaError, match="top"):
        tree.evaluate(parts, top=8)

"""scikit-learn estimators: thin classes over the same core as `encina.grow`."""

from importlib.util import find_spec

from encina.runtime.language import _

if find_spec("sklearn") is None:
    raise ImportError(
        _(
            "The estimators need scikit-learn. Install it with: pip install scikit-learn. "
            "encina.grow works without it."
        )
    )

from encina.estimators.selection import information_gain
from encina.estimators.trees import TreeClassifier, TreeRegressor

__all__ = ["TreeClassifier", "TreeRegressor", "information_gain"]

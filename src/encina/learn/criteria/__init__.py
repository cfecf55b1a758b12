"""What each kind of target means by sums, a leaf's value, a loss and a score.

The innermost loops of each criterion are in `kernels.criteria`.
"""

from encina.learn.criteria.base import Criterion, Targets
from encina.learn.criteria.classification import Classification
from encina.learn.criteria.regression import Regression
from encina.model.schema import Target

__all__ = ["Criterion", "Regression", "Targets", "criterion_for"]


def criterion_for(target: Target, name: str) -> Criterion:
    """`name` is the user's choice. The criterion comes in the table's own units."""
    return Regression(target, "variance") if target.numeric else Classification(target, name)

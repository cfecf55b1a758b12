"""What each kind of target means by sums, a leaf's value, a loss and a score.

The innermost loops of each criterion are in `kernels`.
"""

from dataclasses import replace

from encina.errors import EncinaError, Option
from encina.learn.criteria.base import Criterion, Targets
from encina.learn.criteria.classification import Classification
from encina.learn.criteria.medians import MedianRegression
from encina.learn.criteria.outputs import MultiOutput
from encina.learn.criteria.poisson import PoissonDeviance
from encina.learn.criteria.regression import Regression
from encina.model.schema import Target
from encina.options import NUMERIC_CRITERIA
from encina.runtime.language import _

__all__ = ["Criterion", "MultiOutput", "Regression", "Targets", "criterion_for", "distributes"]

# Under any other name, a number gets the squared error.
_NUMERIC: dict[str, type[Criterion]] = {
    "poisson": PoissonDeviance,
    "absolute_error": MedianRegression,
}


def criterion_for(
    target: Target | tuple[Target, ...], name: str, *, textbook: bool = False
) -> Criterion:
    """`name` is the user's choice. The criterion comes in the table's own units."""
    if isinstance(target, tuple):
        members = tuple(criterion_for(one, name, textbook=textbook) for one in target)
        return MultiOutput(members[0].target, members[0].name, members=members)
    if target.numeric:
        name = name if name in _NUMERIC else "variance"
        kind = _NUMERIC.get(name, Regression)
        return kind(replace(target, median=kind.median), name, textbook=textbook)
    if name in NUMERIC_CRITERIA:
        message = _("{option} is for a target of numbers, and this one has classes.")
        raise EncinaError(message, option=Option("criterion", name))
    return Classification(target, name)


def distributes(name: str) -> bool:
    """Whether the criterion of this name can run on a cluster."""
    return name not in _NUMERIC

"""How sure a score is."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from encina.model.arrays import Floats

if TYPE_CHECKING:
    from encina.learn.criteria import Targets

TWO_SIDED, ONE_SIDED = 1.96, 1.645  # standard errors in a 95% interval
# Rows scored in time order are compared in this many stretches.
_STRETCHES = 10
_FEWEST_GROUPS, _MOST_EFFECT = 20, 10


def effective_rows(weight: float, squared_weights: float, method: str) -> float:
    """How many independent, equal rows would give as much information."""
    rows = weight * weight / squared_weights
    return rows / refitting_effect(rows) if method != "given" else rows


def refitting_effect(rows: float) -> float:
    """The final tree is none of those scored, and folds share training rows.

    On simulated tables that multiplies the variance by about this much (benchmarks/honesty.py).
    """
    return 1.25 + 55 / rows


def wilson(share: float, rows: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    pull = TWO_SIDED**2 / rows
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * max(1 - share, 0) + pull * pull / 4) / (1 + pull)
    return max(float(middle - reach), 0.0), min(float(middle + reach), 1.0)


def cluster_sums(
    actual: "Targets", predicted: NDArray[Any], clusters: NDArray[Any], count: int = 0
) -> Floats:
    """[cluster, amount]: rows; weight and loss; then the squared weight by each power of loss."""
    classes = actual.values.dtype.kind != "f"
    losses = actual.values != predicted if classes else np.square(actual.values - predicted)
    weights = np.ones(len(losses)) if actual.weights is None else actual.weights
    weighted = weights * losses
    amounts = (None, weights, weighted, weights**2, weights * weighted, weighted**2)
    return np.column_stack([np.bincount(clusters, amount, count) for amount in amounts])


def design_effects(clusters: Floats, *, in_time: bool) -> tuple[float, float]:
    """How many held-out rows are worth one independent row, from their `cluster_sums`.

    The first figure is for the mean over such rows, and the second for the rows that come next.
    Both rest on the variance of the mean loss by cluster, over that by row.
    """
    if in_time:
        starts = np.unique(np.arange(_STRETCHES) * len(clusters) // _STRETCHES)
        clusters = np.add.reduceat(clusters, starts)
    count = len(clusters)
    rows, weight, loss, squared, crossed, squared_loss = clusters.sum(axis=0).tolist()
    mean = loss / weight
    by_row = squared_loss - 2 * mean * crossed + mean * mean * squared
    if count < 2 or by_row <= 1e-12 * squared_loss:
        # With one group or equal losses, likeness cannot be measured: each group counts once.
        effect, doubt = 1.0 if in_time else float(np.square(clusters[:, 0]).sum() / rows), 1.0
    else:
        by_cluster = np.square(clusters[:, 2] - mean * clusters[:, 1]).sum() * count / (count - 1)
        effect, doubt = max(float(by_cluster / by_row), 1.0), (_student(count - 1) / TWO_SIDED) ** 2
    worth = weight * weight / squared / (1 if in_time else effect)
    doubt *= refitting_effect(max(worth, _FEWEST_GROUPS))
    # The next stretch of time may differ from the mean of these as they do from each other, and
    # by a little more: drift as large as the mean's own error would not show between them.
    return effect * doubt, (effect + in_time * ((effect - 1) * count + 1)) * doubt


def _student(freedom: int) -> float:
    """The 97.5% point of Student's t, by its Cornish-Fisher series."""
    return TWO_SIDED + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3


def target_effect(targets: "Targets", groups: NDArray[np.intp]) -> float:
    """How many rows of one group tell as much about the target as one new row does."""
    values, groups = targets.leading, np.unique(groups, return_inverse=True)[1]
    if groups.max() < _FEWEST_GROUPS:
        return 1.0
    line = values if values.dtype.kind == "f" else values == np.bincount(values).argmax()
    deviations = line - line.mean()
    effect = np.square(np.bincount(groups, deviations)).sum() / (deviations @ deviations or 1)
    # Capped, since a column that varies within groups loses less evidence than this says.
    return float(np.clip(effect, 1, _MOST_EFFECT))

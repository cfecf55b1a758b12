"""Score answers against the truth, with an interval, beside always giving the same answer."""

import math

import numpy as np

from encina.learn.pruning import error_costs
from encina.model.arrays import Floats
from encina.model.schema import Target
from encina.model.statistics import Metrics

_TWO_SIDED, _ONE_SIDED = 1.96, 1.645  # standard errors in a 95% interval


def tally(
    target: Target, actual: Floats, predicted: Floats, weights: Floats | None, centre: float = 0.0
) -> Floats:
    """All that a score needs to know of some rows. Tallies of separate rows can be added.

    `centre` is any number near a numeric target's mean, and the same in each of them.
    """
    weights = np.ones(len(actual)) if weights is None else weights
    powers = (weights > 0, weights, weights * weights)
    if target.numeric:
        deviations, squares = actual - centre, (predicted - actual) ** 2
        saved = deviations * deviations - squares
        amounts = (deviations**0, deviations, deviations**2, squares, squares**2, saved**2)
        return np.array([[np.dot(power, amount) for amount in amounts] for power in powers])
    # The last line is for classes that the tree never saw.
    classes = len(target.classes)
    cells = (np.where(actual < 0, classes, actual) * classes + predicted).astype(np.intp)
    sums = [np.bincount(cells, power, (classes + 1) * classes) for power in powers]
    return np.array(sums, np.float64).reshape(3, classes + 1, classes)


def judge(target: Target, tallied: Floats, method: str, scale: float = 1.0) -> Metrics:
    """`scale` turns the numbers that were tallied into the target's own units."""
    if target.numeric:
        return _judge_numbers(tallied, method, scale)
    counts, weights, squared = tallied
    total, flag = weights.sum(), target.flag
    effective = _effective_rows(total, squared.sum(), method)
    accuracy = float(weights.trace() / total)
    present = weights.sum(axis=1)[:-1]

    costs = np.append(error_costs(target), 1.0)[:, None]
    losses = costs * (1 - np.eye(*weights.shape))
    saved = losses[:, [(present * costs[:-1, 0]).argmax()]] - losses
    mean_saved = (weights * saved).sum() / total
    spread = math.sqrt(max((weights * saved * saved).sum() / total - mean_saved**2, 0) / effective)
    return Metrics(
        int(counts.sum()),
        method,
        *_wilson(accuracy, effective),
        baseline=float(present.max() / total),
        beats_baseline=bool(mean_saved > _ONE_SIDED * spread),
        baseline_class=int(present.argmax()),
        accuracy=accuracy,
        confusion=tuple(map(tuple, counts[:-1].astype(int).tolist())),
        recall=None if flag is None else _share(weights[flag, flag], weights[flag].sum()),
        precision=None if flag is None else _share(weights[flag, flag], weights[:, flag].sum()),
    )


def _effective_rows(weight: float, squared_weights: float, method: str) -> float:
    """How many independent, equal rows would give as much information."""
    rows = weight * weight / squared_weights
    # The final tree is none of those scored, and folds share training rows. On simulated tables
    # that multiplies the variance by about this much (benchmarks/honesty.py).
    return rows / (1.25 + 55 / rows) if method != "given" else rows


def _share(part: float, total: float) -> float | None:
    return float(part / total) if total else None


def _wilson(share: float, rows: float) -> tuple[float, float]:
    pull = _TWO_SIDED**2 / rows
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * max(1 - share, 0) + pull * pull / 4) / (1 + pull)
    return max(float(middle - reach), 0.0), min(float(middle + reach), 1.0)


def _judge_numbers(tallied: Floats, method: str, scale: float) -> Metrics:
    total = tallied[1, 0]
    effective = _effective_rows(total, tallied[2, 0], method)
    _one, offset, spread, error, error_squares, saved_squares = (tallied[1] / total).tolist()
    variance = max(spread - offset * offset, 0.0)
    reach = _TWO_SIDED * math.sqrt(max(error_squares - error * error, 0) / effective)
    # A mean of squares is skewed, so its interval is taken on the log scale.
    factor = math.exp(min(reach / error / 2, 20)) if error else 1.0
    doubt = math.sqrt(max(saved_squares - (spread - error) ** 2, 0) / effective)
    rmse = math.sqrt(error) * scale
    return Metrics(
        int(tallied[0, 0]),
        method,
        low=rmse / factor,
        high=rmse * factor,
        baseline=math.sqrt(variance) * scale,
        beats_baseline=variance - error > _ONE_SIDED * doubt,
        rmse=rmse,
        r2=1 - error / variance if variance else float(not error),
    )

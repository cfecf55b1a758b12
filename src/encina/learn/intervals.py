"""How sure a score is."""

import math

TWO_SIDED, ONE_SIDED = 1.96, 1.645  # standard errors in a 95% interval


def effective_rows(weight: float, squared_weights: float, method: str) -> float:
    """How many independent, equal rows would give as much information."""
    rows = weight * weight / squared_weights
    # The final tree is none of those scored, and folds share training rows. On simulated tables
    # that multiplies the variance by about this much (benchmarks/honesty.py).
    return rows / (1.25 + 55 / rows) if method != "given" else rows


def wilson(share: float, rows: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    pull = TWO_SIDED**2 / rows
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * max(1 - share, 0) + pull * pull / 4) / (1 + pull)
    return max(float(middle - reach), 0.0), min(float(middle + reach), 1.0)

"""Simulated pupils, whose odds of failing add up over their columns."""

import numpy as np
import polars as pl


def pupils(seed, rows=600, rate=0.0):
    random = np.random.default_rng(seed)
    mark, absences = random.uniform(0, 10, rows).round(2), random.exponential(5, rows).round()
    effort, sex = random.choice(["low", "high"], rows), random.choice(["F", "M"], rows)
    odds = 4 + rate - mark + 0.15 * absences + (effort == "low") + (sex == "M")
    fails = odds + random.logistic(size=rows) > 0
    columns = {"mark": mark, "absences": absences, "effort": effort, "sex": sex}
    return pl.DataFrame(columns | {"y": np.where(fails, "fail", "pass")})

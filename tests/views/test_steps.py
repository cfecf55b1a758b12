"""Every line of the working must be true arithmetic."""

import math
import re

import numpy as np
import pytest

import encina
from encina.views.summaries.steps import arithmetic


def value_of(expression):
    for sign, python in (("−", "-"), ("×", "*"), ("²", "**2")):
        expression = expression.replace(sign, python)
    return eval(expression, {"log2": math.log2})


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize(
    ("target", "criterion"),
    [("y", "entropy"), ("y", "gini"), ("y", "gain_ratio"), ("n", "entropy")],
)
def test_each_sum_adds_up(target, criterion, weight):
    random = np.random.default_rng(1)
    table = {
        "x": np.where(random.random(50) < 0.2, np.nan, random.normal(size=50)),
        "c": random.choice(list("pqr"), 50),
        "w": random.integers(1, 4, 50),
        "y": random.choice(list("abc"), 50),
        "n": random.normal(size=50),
    }
    options = {"use": ["x", "c"], "criterion": criterion, "weight": weight, "multiway": True}
    ranked = encina.rank(table, target, **options).ranked
    for scored in ranked.questions:
        lines = arithmetic(ranked.everyone, scored, ranked.target, ranked.criterion)
        sums = re.findall(r"(?:[:;=]) +([-−(\d][^=;a-kmnp-z\n]*) = ([-\d.e]+)", "\n".join(lines))
        assert len(sums) >= 2
        for expression, result in sums:
            assert value_of(expression) == pytest.approx(float(result), abs=0.002), expression
        assert float(sums[-1][1]) == pytest.approx(scored.score, abs=0.0005)


def test_the_lesson_working():
    ranked = encina.rank("example:lesson").ranked
    lines = arithmetic(ranked.everyone, ranked.questions[1], ranked.target, ranked.criterion)
    assert lines[:4] == [
        "Before asking: 10 rows",
        "  aprueba: 6/10 = 0.600;  −(6/10) × log2(6/10) = 0.442",
        "  suspende: 4/10 = 0.400;  −(4/10) × log2(4/10) = 0.529",
        "  entropy = 0.442 + 0.529 = 0.971",
    ]
    assert lines[-1] == "Gain = 0.971 − 0.846 = 0.125"

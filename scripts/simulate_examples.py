"""Write the simulated example tables. No row of them describes a real pupil or a real day.

Run `python scripts/simulate_examples.py`. The same seed always gives the same files.
"""

import math
from bisect import bisect
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import NormalDist

FOLDER = Path(__file__).resolve().parents[1] / "src" / "encina" / "examples"
SEED = 1
PUPILS = 360
BUSY_DAYS, BUSY_HIRES = 131, 300
PUPILS_IN_ENGLISH = {
    "código": "code", "grupo": "group", "nota_parcial": "midterm", "faltas": "absences",
    "prácticas": "practicals", "completas": "complete", "incompletas": "incomplete",
    "horas_estudio": "study_hours", "repite": "repeating", "sí": "yes",
    "transporte": "transport", "a pie": "on foot", "autobús": "bus", "coche": "car",
    "resultado": "result", "suspende": "fail", "aprueba": "pass",
}  # fmt: skip
BIKES_IN_SPANISH = {
    "hires": "alquileres", "temp_c": "temperatura",
    "weather": "tiempo", "sunny": "soleado", "cloudy": "nublado", "rainy": "lluvioso",
}  # fmt: skip


class Dice:
    """Draws made from `Random.random` alone, the one sequence that Python promises to keep."""

    def __init__(self, seed):
        self.uniform = Random(seed).random

    def normal(self, mean=0.0, spread=1.0):
        return NormalDist(mean, spread).inv_cdf(self.uniform())

    def happens(self, chance):
        return self.uniform() < chance

    def pick(self, chances):
        return list(chances)[bisect(list(accumulate(chances.values())), self.uniform())]


def within(value, low, high):
    return min(max(value, low), high)


def chance_of_failing(mark, absences, practicals):
    """A low first mark can be mended by the practicals; a fair one is lost by missing class."""
    if mark < 5:
        return 0.35 if practicals == "completas" else 0.9
    if mark < 7:
        return 0.7 if absences >= 8 else 0.13
    return 0.02


def pupil(number, dice):
    effort = dice.normal()
    mark = round(within(dice.normal(5.8 + 0.6 * effort, 1.7), 0, 10), 1)
    absences = round(within(math.exp(dice.normal(1.8 - 0.2 * effort, 0.6)) - 1, 0, 30))
    hours = round(within(dice.normal(6 + 1.5 * effort, 2.5), 0, 20))
    practicals = "completas" if dice.normal(0.4 * effort) > -0.15 else "incompletas"
    fails = dice.happens(chance_of_failing(mark, absences, practicals))
    return {
        "código": f"A{number:03}",
        "grupo": dice.pick({"A": 0.25, "B": 0.25, "C": 0.25, "D": 0.25}),
        "nota_parcial": mark,
        "faltas": absences,
        "prácticas": practicals,
        "horas_estudio": "" if dice.happens(0.04) else hours,
        "repite": "sí" if dice.normal(0.4 * effort) < -1.2 else "no",
        "transporte": dice.pick({"a pie": 0.45, "autobús": 0.35, "coche": 0.18, "": 0.02}),
        "resultado": "suspende" if fails else "aprueba",
    }


def students():
    dice = Dice(SEED)
    return [pupil(number, dice) for number in range(1, PUPILS + 1)]


def day(number, dice):
    """A day's weather, its temperature, and its demand for bikes on no particular scale."""
    season = -math.cos(2 * math.pi * (number - 15) / 365)
    weather = dice.pick({"sunny": 0.42, "cloudy": 0.36, "rainy": 0.22})
    temperature = round(dice.normal(12 + 7 * season, 2.8), 1)
    appeal = {"sunny": 0.14, "cloudy": 0.0, "rainy": -0.26}[weather]
    return weather, temperature, math.exp(dice.normal(appeal + 0.04 * temperature, 0.2))


def bikes():
    dice = Dice(SEED)
    days = [day(number, dice) for number in range(365)]
    # Scale demand so that the line between busy and quiet falls just after the last busy day.
    demands = sorted((demand for *_rest, demand in days), reverse=True)
    line = (demands[BUSY_DAYS - 1] + demands[BUSY_DAYS]) / 2
    return [
        {"hires": math.floor(BUSY_HIRES * demand / line), "weather": weather, "temp_c": degrees}
        for weather, degrees, demand in days
    ]


def translated(rows, words):
    return [{words[name]: words.get(cell, cell) for name, cell in row.items()} for row in rows]


def csv_text(rows):
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def files():
    """Map each simulated file's name to its text."""
    tables = {"students.csv": students(), "bikes.csv": bikes()}
    tables["pupils.csv"] = translated(students(), PUPILS_IN_ENGLISH)
    tables["bicis.csv"] = translated(bikes(), BIKES_IN_SPANISH)
    return {name: csv_text(rows) for name, rows in tables.items()}


if __name__ == "__main__":
    for name, text in files().items():
        (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")

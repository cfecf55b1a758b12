"""Refuse options that make no sense, before any work is done."""

import math
from numbers import Integral, Real

from encina.errors import EncinaError
from encina.language import _, listing
from encina.options import CRITERIA, TASKS, WORD_RULES, Options

_DEFAULTS = Options()
_CHOICES = {"criterion": CRITERIA, "task": TASKS, "words": WORD_RULES}
_SMALLEST_COUNTS = {
    "max_depth": 1,
    "max_leaf_nodes": 1,
    "min_samples_leaf": 1,
    "min_samples_split": 2,
    "seed": 0,
}
_AMOUNTS = ("min_impurity_decrease", "ccp_alpha", "miss_cost")


def check_options(options: Options) -> None:
    for name, value in vars(options).items():
        if value is getattr(_DEFAULTS, name):
            continue
        if name in _CHOICES and value not in _CHOICES[name]:
            _refuse(name, value, listing(_CHOICES[name], either=True))
        if name in _SMALLEST_COUNTS:
            least = _SMALLEST_COUNTS[name]
            if not isinstance(value, int | Integral) or int(value) < least:
                _refuse(name, value, _("a whole number from {least} up").format(least=least))
        if name in _AMOUNTS:
            amount = float(value) if isinstance(value, float | Real) else math.nan
            if not 0 <= amount < math.inf or (name == "miss_cost" and not amount):
                _refuse(name, value, _("a positive number"))
        if name in ("target", "first", "weight") and not isinstance(value, str):
            _refuse(name, value, _("text"))
        if isinstance(getattr(_DEFAULTS, name), bool) and value not in (True, False):
            _refuse(name, value, listing(["True", "False"], either=True))
        if name == "n_jobs" and (not isinstance(value, Integral) or not value):
            _refuse(name, value, _("a number of threads, or -1 for all"))


def _refuse(name: str, value: object, wanted: str) -> None:
    message = _("{option} must be {wanted}, not {value}.")
    raise EncinaError(message.format(option=name, wanted=wanted, value=repr(value)))

"""Everything that a user can choose, as two frozen bundles that check themselves when made."""

import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cache
from numbers import Integral, Rational, Real
from typing import Any

from encina.errors import EncinaError, Option
from encina.model.schema import Label
from encina.runtime.language import _, listing

NUMERIC_CRITERIA = ("squared_error", "poisson", "absolute_error")
CRITERIA = ("entropy", "gain_ratio", "gini", *NUMERIC_CRITERIA)
TASKS = ("classification", "regression")
WORD_RULES = ("yes", "no", "skip")
_SPANISH_RULES = {"sí": "yes", "si": "yes", "omitir": "skip"}
ROW_RULES = ("keep", "skip")
DATE_ORDERS = ("dmy", "mdy", "ymd")
_DIRECTIONS = {
    **dict.fromkeys(("up", "1", "+1", "+", "sube", "arriba", "creciente"), 1),
    **dict.fromkeys(("down", "-1", "-", "baja", "abajo", "decreciente"), -1),
    "0": 0,
}
_SHARES = {"sqrt": math.sqrt, "log2": math.log2}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class Reading:
    """How to read a file, where the file itself does not settle it."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # "dmy", "mdy" or "ymd"
    header_row: int | None = None  # counted from one; zero if there is none
    sheet: tuple[str, ...] = ()  # names, numbers from one, or "all"
    exact_text: bool = False
    odd_rows: str | None = None  # "keep" or "skip" a row that may not be a case
    where: tuple[str, ...] = ()  # conditions that a row must meet

    def __post_init__(self) -> None:
        if named := _SEPARATOR_NAMES.get(str(self.separator).lower()):
            object.__setattr__(self, "separator", named)
        _settle(self)
        for name in ("sheet", "where"):
            object.__setattr__(self, name, tuple(map(str, getattr(self, name))))


@dataclass(frozen=True)
class Options:
    """What to learn and how."""

    # What to answer
    target: str | None = None
    flag: Label | None = None
    labels: tuple[str, ...] = ()  # a condition's names for (yes, no)
    task: str | None = None
    words: str | None = None  # what words among a condition's numbers count as
    # What to ask about
    ignore: tuple[str, ...] = ()
    use: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    order: Mapping[str, Sequence[Label]] | None = None  # each column's categories, lowest first
    for_table: Any = None  # only the columns that are filled in this table are asked about
    # How much each row matters
    weight: str | None = None  # a column; a number for each row moves to `sample_weight`
    sample_weight: Any = None
    class_weight: Mapping[Label, float] | str | None = None
    miss_cost: float = 1.0
    count: str | None = None  # the column that says how many cases each row stands for
    # Which rows to hold out together
    group: str | None = None
    time: str | None = None
    shuffle: bool = False  # deal rows at random, whatever ties them
    # How to grow
    criterion: str = "entropy"
    multiway: bool = False
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    # Rows; or a float up to 1, which is a share of them until `for_rows`.
    min_samples_leaf: int | float = 1
    min_samples_split: int | float = 2
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    max_features: int | float | str | None = None  # a count, a share, "sqrt" or "log2"
    splitter: str = "best"
    # 1 if the risk may only rise with a column, -1 if only fall. Words are taken too.
    monotonic: Mapping[str, Any] | None = None
    ccp_alpha: float = 0.0
    prune: bool = True
    leaves: int | None = None  # the size to prune to, whatever held-out rows say
    first: str | None = None
    search: bool | str = "auto"
    assess: bool = True
    # How to run
    seed: int = 0
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.words, str):
            typed = unicodedata.normalize("NFC", self.words).lower()
            object.__setattr__(self, "words", _SPANISH_RULES.get(typed, typed))
        if (
            self.sample_weight is None
            and isinstance(self.weight, Sized)
            and not isinstance(self.weight, str)
        ):
            object.__setattr__(self, "sample_weight", self.weight)
            object.__setattr__(self, "weight", None)
        _settle(self)
        if self.weight is not None and self.sample_weight is not None:
            raise either_of("weight", "sample_weight")
        if self.leaves and not self.prune:
            message = _("{leaves} prunes the tree. With {unpruned}, use {most}.")
            unpruned, most = Option("prune", False), Option("max_leaf_nodes", self.leaves)
            raise EncinaError(message, leaves=Option("leaves"), unpruned=unpruned, most=most)
        if self.criterion in NUMERIC_CRITERIA and self.task is None:
            object.__setattr__(self, "task", "regression")
        if self.monotonic:
            ways = {str(name): _direction(way) for name, way in self.monotonic.items()}
            object.__setattr__(self, "monotonic", {name: way for name, way in ways.items() if way})
        if self.shuffle and (self.group or self.time):
            message = _("{shuffle} deals rows at random, so it cannot go with {other}.")
            other = Option("group" if self.group else "time")
            raise EncinaError(message, shuffle=Option("shuffle"), other=other)

    @property
    def looks_ahead(self) -> bool:
        """Unless it is asked for, the textbook tree stays greedy, and a random one random."""
        random = self.max_features is not None or self.splitter == "random"
        wanted = self.prune and not random if self.search == "auto" else self.search
        return bool(wanted) and not self.leaves  # a given size is a step of the pruning path

    def for_rows(self, rows: int) -> Options:
        """With each share of the rows turned into a count."""
        counts: dict[str, Any] = {
            name: max(math.ceil(share * rows), _SMALLEST_COUNTS[name])
            for name in _ROW_SHARES
            if isinstance(share := getattr(self, name), float)
        }
        return replace(self, **counts) if counts else self

    def columns_drawn(self, columns: int) -> int:
        """How many of them `max_features` comes to."""
        most = self.max_features
        if most is None or isinstance(most, Integral):
            return int(most or columns)
        if isinstance(most, str):
            return max(int(_SHARES[most](columns or 1)), 1)
        return max(int(most * columns), 1)


def either_of(one: str, other: str) -> EncinaError:
    message = _("Use either {one} or {other}, not both.")
    return EncinaError(message, one=Option(one), other=Option(other))


def seed_of(random_state: Any) -> int:
    """From scikit-learn's `random_state`: None, a whole number, or a NumPy generator."""
    if draw := getattr(random_state, "randint", None) or getattr(random_state, "integers", None):
        return int(draw(2**31))
    seed = _plain("seed", 0 if random_state is None else random_state)
    check_option("random_state", seed, _unmet("seed", seed, 0))
    return int(seed)


def _direction(way: object) -> int | None:
    if isinstance(way, str):
        return _DIRECTIONS.get(way.strip().lower())
    return int(float(way)) if isinstance(way, Real) and way in (-1, 0, 1) else None


def _settle(bundle: Options | Reading) -> None:
    """Make tuples of the fields that are lists, and refuse a value that an option cannot take."""
    kind: type = type(bundle)
    defaults = _defaults(kind)
    for name, value in [one for one in vars(bundle).items() if one[1] is not defaults[one[0]]]:
        if type(value) is type(default := defaults[name]) and value == default:
            continue
        if default == ():
            object.__setattr__(bundle, name, as_tuple(value))
        else:
            object.__setattr__(bundle, name, plain := _plain(name, value))
            check_option(name, plain, _unmet(name, plain, default))


def check_option(name: str, value: Any, wanted: str | None) -> None:
    if wanted:
        message = _("{option} must be {wanted}, not {value}.")
        raise EncinaError(message, option=Option(name), wanted=wanted, value=repr(value))


def _plain(name: str, value: Any) -> Any:
    """A NumPy float as Python's, by its short decimal. A count may be written as 3.0."""
    if isinstance(value, (int, str, Rational)) or not isinstance(value, Real):
        return value
    number = float(str(value))
    counted = name in _SMALLEST_COUNTS and number.is_integer()
    return int(number) if counted and not (name in _ROW_SHARES and number == 1) else number


_CHOICES = {
    "criterion": CRITERIA,
    "task": TASKS,
    "words": WORD_RULES,
    "decimal": (".", ","),
    "date_order": DATE_ORDERS,
    "odd_rows": ROW_RULES,
    "splitter": ("best", "random"),
}
_SMALLEST_COUNTS = {
    "max_depth": 1,
    "max_leaf_nodes": 1,
    "leaves": 1,
    "min_samples_leaf": 1,
    "min_samples_split": 2,
    "seed": 0,
    "header_row": 0,
}
_WHOLE = (int, Integral)  # the abstract class alone is slow to check
_ROW_SHARES = ("min_samples_leaf", "min_samples_split")
_AMOUNTS = ("min_impurity_decrease", "ccp_alpha", "miss_cost")
_TEXTS = ("first", "weight", "count", "group", "time")
# The options that shape a tree, and so mean nothing to a ranking.
GROWING = (
    *("max_depth", "max_leaf_nodes", "min_samples_split", "min_impurity_decrease", "ccp_alpha"),
    *("prune", "leaves", "first", "search", "assess", "miss_cost", "time", "shuffle"),
    *("min_weight_fraction_leaf", "max_features", "splitter", "monotonic"),
)


def _unmet(name: str, value: Any, default: object) -> str | None:
    """What an option must be, in words, if `value` is not that."""
    if name in _CHOICES:
        if value in _CHOICES[name]:
            return None
        return listing((c if c[0].isalpha() else f'"{c}"' for c in _CHOICES[name]), either=True)
    if isinstance(default, bool):
        return None if value in (True, False) else listing(["True", "False"], either=True)
    if name in _ROW_SHARES and isinstance(value, float):
        return None if 0 < value <= 1 else _("a whole number of rows, or a share up to 1")
    if name in _SMALLEST_COUNTS:
        least = _SMALLEST_COUNTS[name]
        if isinstance(value, _WHOLE) and int(value) >= least:
            return None
        return _("a whole number from {least} up").format(least=least)
    if name in _AMOUNTS:
        amount = float(value) if isinstance(value, float | Real) else math.nan
        if not 0 <= amount < math.inf or (name == "miss_cost" and not amount):
            return _("a positive number")
    if name == "min_weight_fraction_leaf" and not (
        isinstance(value, float | Real) and 0 <= float(value) <= 0.5
    ):
        return _("a share from 0 to 0.5")
    if name == "max_features" and not _is_part(value):
        return _('a number of columns, a share of them, "sqrt" or "log2"')
    if name == "monotonic" and not (
        isinstance(value, Mapping) and None not in map(_direction, value.values())
    ):
        example = Option("monotonic", {_("absences"): _("up"), _("mark"): _("down")})
        return _("a direction for each column, as in {example}").format(example=example)
    if name == "target" and not isinstance(value, str):
        return _('the name of a column, or a condition such as "G3<10"')
    if name in _TEXTS and not isinstance(value, str):
        return _("text")
    if name == "search" and value not in (True, False, "auto"):
        return listing(["True", "False", '"auto"'], either=True)
    if name == "order" and not (
        isinstance(value, Mapping) and all(len(as_tuple(levels)) > 1 for levels in value.values())
    ):
        return _("the categories of each column, lowest first, as in {example}").format(
            example=Option("order", {"mark": ["IN", "SU", "BI"]})
        )
    if name == "n_jobs" and (not isinstance(value, _WHOLE) or not value):
        return _("a number of threads, or -1 for all")
    if name == "separator" and (len(str(value).encode()) != 1 or str(value) in '"\r\n'):
        return _('one plain character, such as ";", or tab')
    if name == "encoding":
        with suppress(LookupError, TypeError):
            "a".encode(value)
            return None
        return _("the name of an encoding, such as utf-8, cp1252 or utf-16")
    return None


def _is_part(value: Any) -> bool:
    if isinstance(value, str):
        return value in _SHARES
    most = math.inf if isinstance(value, Integral) else 1
    return isinstance(value, Real) and 0 < float(value) <= most


@cache
def _defaults(bundle: Any) -> dict[str, Any]:
    return {field.name: field.default for field in fields(bundle)}


def as_tuple(items: Any) -> tuple[Any, ...]:
    """One name or number stands for a list of one."""
    if items is None:
        return ()
    return tuple(items) if isinstance(items, Iterable) and not isinstance(items, str) else (items,)


def _refuse_unknown(keywords: Iterable[str], known: list[str]) -> None:
    for name in keywords:
        if name not in known:
            from difflib import get_close_matches

            options = listing(get_close_matches(name, known) or known, either=True)
            message = _("There is no option {name}. Use {options}.")
            raise EncinaError(message, name=Option(name), options=options)


def reading_of(keywords: Mapping[str, Any]) -> Reading:
    _refuse_unknown(keywords, [*_defaults(Reading)])
    return Reading(**keywords)


def settings_of(
    keywords: Mapping[str, Any], without: Iterable[str] = ()
) -> tuple[Options, Reading]:
    """From a call's keywords. The options in `without` are refused."""
    if "random_state" in keywords:
        if "seed" in keywords:
            raise either_of("seed", "random_state")
        keywords = dict(keywords)
        keywords["seed"] = seed_of(keywords.pop("random_state"))
    learning = [name for name in _defaults(Options) if name not in without]
    _refuse_unknown(keywords, [*learning, *_defaults(Reading)])
    options = {name: value for name, value in keywords.items() if name in learning}
    reading = {name: value for name, value in keywords.items() if name not in options}
    return Options(**options), Reading(**reading)

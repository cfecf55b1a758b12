"""Questions, classes and leaves in words. Every view words them through here.

The results hold users' text as it is: each medium escapes it in its own way.
"""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta

from encina.model.diagnostics import Why
from encina.model.model import Model
from encina.model.schema import OTHER, DType, Label, Target
from encina.model.splits import YES, Form, Split
from encina.runtime.language import (
    _,
    exact,
    fixed,
    listing,
    ngettext,
    percent,
    rounded,
    whole,
)
from encina.views.summaries.impurities import NUMERIC_WORDS

MOST_CATEGORIES = 5  # named in a sentence or a table's cell
_MOST_NAMES = 8
_EPOCH = datetime(1970, 1, 1)
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}


def value_text(value: float | str, dtype: DType, zoned: bool = False) -> str:
    """A threshold or a category, exactly. Dates are ISO, which reads the same everywhere."""
    if value == OTHER:
        return _("(any other)")
    if isinstance(value, str):
        if dtype is DType.BOOLEAN:
            return _("true") if value == "true" else _("false")
        return value or '""'
    if dtype is DType.DATE:
        return (_EPOCH + timedelta(days=value)).date().isoformat()
    if dtype is DType.MOMENT:
        return (_EPOCH + timedelta(microseconds=value)).isoformat(" ") + " UTC" * zoned
    if dtype in (DType.TIME, DType.DURATION):
        return _time_text(round(value), of_day=dtype is DType.TIME)
    return exact(value)


def _time_text(microseconds: int, *, of_day: bool) -> str:
    """08:30, or 1 h 5 min 2 s."""
    minutes, rest = divmod(abs(microseconds), 60_000_000)
    hours, minutes = divmod(minutes, 60)
    sign, seconds = "-" * (microseconds < 0), fixed(rest / 1e6, 6).rstrip("0").rstrip(".,")
    if of_day:
        return f"{sign}{hours:02}:{minutes:02}" + f":{'0' * (rest < 10**7)}{seconds}" * bool(rest)
    parts = ((hours, f"{hours} h"), (minutes, f"{minutes} min"), (rest, f"{seconds} s"))
    return sign + (" ".join(text for amount, text in parts if amount) or "0 s")


def categories_text(categories: tuple[str, ...], dtype: DType, most: int | None = None) -> str:
    """ "a, b or c". Past `most` categories, the rest are counted instead of named."""
    names = [value_text(category, dtype) for category in categories]
    names = [f'"{name}"' if "," in name or name != name.strip() else name for name in names]
    if most is not None and len(names) > most + 1:
        names[most:] = [_("{count} more").format(count=whole(len(names) - most))]
    return listing(names, either=True)


def statement(question: Split, most: int | None = None) -> str:
    """What holds on a question's yes branch: "G1 >= 11". For `Form.EACH`, the column."""
    if question.form is Form.EACH:
        return question.column
    if question.form is Form.BLANK:
        return _("{column} is blank").format(column=question.column)
    if question.threshold is not None:
        return (
            f"{question.column} >= {value_text(question.threshold, question.dtype, question.zoned)}"
        )
    if question.ordinal and len(question.categories) > 1:
        return f"{question.column} >= {question.categories[0]}"
    return f"{question.column} = {categories_text(question.categories, question.dtype, most)}"


def question_text(question: Split, most: int | None = None) -> str:
    return _("{statement}?").format(statement=statement(question, most))


def branch_text(question: Split, branch: int) -> str:
    """The answer that leads down a branch: "yes", "no, or blank", or a category."""
    if question.form is Form.EACH:
        if branch == len(question.categories):
            return _("(blank)")
        return value_text(question.categories[branch], question.dtype)
    answer = _("yes") if branch == YES else _("no")
    if question.blanks_seen and question.blank_branch == branch and question.form is not Form.BLANK:
        return _("{answer}, or blank").format(answer=answer)
    return answer


def label_text(label: Label) -> str:
    """A class exactly as `predict` gives it."""
    return str(label).lower() if isinstance(label, bool) else str(label)


def outcome_text(target: Target, position: int) -> str:
    """A class as something that can be true of a row: "G3 < 10", "resultado = suspende"."""
    name, condition = target.feature.name, target.condition
    if condition is None:
        return f"{name} = {label_text(target.classes[position])}"
    operator = condition.operator if position == YES else OPPOSITE[condition.operator]
    value = value_text(condition.value, target.feature.dtype, target.feature.zoned)
    return f"{name} {operator} {value}"


def is_labelled(target: Target) -> bool:
    """Whether the user named a condition's yes and no."""
    return target.condition is not None and target.classes != ("no", "yes")


def class_text(target: Target, position: int) -> str:
    """A class's short name. A condition's bare yes and no would be confused with branches."""
    if target.condition is not None and not is_labelled(target):
        return outcome_text(target, position)
    return label_text(target.classes[position])


def subject_text(target: Target, position: int) -> str:
    """A class in a heading. "suspende" can stand alone, but "yes" or "1" needs its column."""
    name = label_text(target.classes[position])
    telling = len(name) > 3 and name[0].isalpha() and name.lower() not in ("true", "false")
    return name if telling or is_labelled(target) else outcome_text(target, position)


def is_warned(target: Target, position: int) -> bool:
    """Whether the user asked to look out for this class, by flagging it or as a condition."""
    return position == target.flag and (target.flag_chosen or target.condition is not None)


def chance_heading(model: Model, target: Target) -> str:
    """What to call the probability of `target`'s flagged class, or else of each answer."""
    weighted = model.method.weighted  # then it is not how often such rows turn out so
    if target.flag is None:
        return _("Weighted share") if weighted else _("Chance")
    line = _("Weighted share of {outcome}") if weighted else _("Chance of {outcome}")
    return line.format(outcome=subject_text(target, target.flag))


def chance_text(model: Model, percent: str) -> str:
    """A node's probability under the same name, to follow its answer."""
    target, weighted = model.target, model.method.weighted
    if target.flag is None:
        line = _("weighted share {share}") if weighted else _("chance {share}")
        return line.format(share=percent)
    line = (
        _("weighted share of {outcome}: {share}") if weighted else _("chance of {outcome}: {share}")
    )
    return line.format(outcome=subject_text(target, target.flag), share=percent)


def measure_text(value: float, criterion: str) -> str:
    """An entropy, a Gini impurity, a number's impurity or a fall in one of them."""
    return rounded(value) if criterion in NUMERIC_WORDS else fixed(value)


def measure_name(criterion: str) -> str:
    """What a criterion scores a question by."""
    if criterion in NUMERIC_WORDS:
        return _(NUMERIC_WORDS[criterion].fall)
    return {
        "entropy": _("Gain (bits)"),
        "gain_ratio": _("Gain ratio"),
        "gini": _("Fall in Gini"),
    }[criterion]


def target_text(target: Target) -> str:
    return target.feature.name if target.condition is None else outcome_text(target, YES)


def share_text(count: int, rows: int) -> str:
    return _("{count} of {rows}").format(count=whole(count), rows=whole(rows))


def estimate_text(value: float, spread: float) -> str:
    """A mean, with figures enough to tell it from others that lie about `spread` apart."""
    ratio = min(abs(value) / spread, 1e12) if spread > 0 else 1e6
    return rounded(value, 2 + math.ceil(math.log10(ratio)) if ratio > 100 else 4)


def answer_text(model: Model, node: int) -> str:
    """What a node answers: its class, or its number."""
    if model.target.numeric:
        return estimate_text(float(model.estimates[node, 0]), model.spread(0))
    return class_text(model.target, int(model.answers[node]))


def support_text(model: Model, node: int) -> str:
    """The training rows behind a node's answer: "56 of 62", or "± 3.1 · 62 rows"."""
    if model.target.numeric:
        text = f"± {rounded(model.spread(node), 3)} · {rows_text(model.rows(node))}"
    else:
        text = share_text(int(model.counts[node, model.answers[node]]), model.rows(node))
    return _("{rows}, evened out").format(rows=text) if node in model.evened else text


def rows_text(rows: int) -> str:
    return ngettext("{rows} row", "{rows} rows", rows).format(rows=whole(rows))


def why_text(why: Why) -> str:
    return {
        Why.TARGET: _("it defines the target"),
        Why.IGNORED: _("ignored"),
        Why.UNUSED: _("not among the columns to use"),
        Why.UNKNOWN: _("not known yet"),
        Why.WEIGHT: _("it weighs the rows"),
        Why.IDENTIFIER: _("nearly every row has a different value"),
        Why.REPEATED_IDENTIFIER: _("it identifies who or what the rows are about"),
        Why.COUNT: _("it says how many each row stands for"),
        Why.DERIVED: _("it is computed from the target"),
        Why.COUNTER: _("it only counts the rows"),
        Why.EMPTY: _("it is empty"),
        Why.CONSTANT: _("every row has the same value"),
        Why.CROWDED: _("it has too many categories"),
    }[why]


def share_percent(share: float, digits: int = 0) -> str:
    """A percentage with enough decimals that nearly all is not told as all, nor few as none."""
    margin = min(share, 1 - share)
    if 0 < margin <= 0.0005:
        return f"<{percent(0.001, 1)}" if share < 0.5 else f">{percent(0.999, 1)}"
    return percent(share, 1 if 0 < margin <= 0.005 else digits)


def names_text(names: Sequence[str]) -> str:
    """Some names in a sentence, with the rest of a long list counted."""
    if len(names) > _MOST_NAMES + 1:
        rest = _("{count} more").format(count=whole(len(names) - _MOST_NAMES))
        names = [*names[:_MOST_NAMES], rest]
    return listing(names)

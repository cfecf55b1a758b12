"""Work out what the tree answers, and each row's true answer."""

import math
import operator
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.learn.column_options import ordered
from encina.model.schema import OTHER, Condition, DType, Feature, Label, Scale, Target
from encina.model.splits import NO, YES
from encina.options import NUMERIC_CRITERIA, Options
from encina.runtime import notices
from encina.runtime.language import _, listing, whole
from encina.table import Table, scales
from encina.table.building import in_seconds
from encina.table.column import BLANK_CODE, Column
from encina.table.conditions import read_expression
from encina.table.spelling import folded

MOST_CLASSES = 1_000
# A numeric target with more distinct values than this means regression.
MOST_NUMERIC_CLASSES = 10
# In rows read for a saved tree, a class that training never saw.
UNKNOWN_CLASS = -2

_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}


def with_example(options: Options, table: Table) -> Options:
    """Examples know their own target and flag."""
    example = table.example
    if example is None or options.target not in (None, example.target):
        return options
    labels = options.labels or example.labels
    flag = example.flag if options.flag is None else options.flag
    return replace(options, target=example.target, labels=labels, flag=flag)


def read_target(table: Table, options: Options) -> tuple[Target, NDArray[Any]]:
    """The target, and each row's class position (-1 if blank) or number (NaN if blank)."""
    options = with_example(options, table)
    if options.target is None:
        raise no_target()
    expression = read_expression(options.target, table)
    column = table.column(expression.column)
    if expression.operator is None:
        target, column = _plain_target(table, column, options)
    else:
        if expression.operator not in ("=", "!="):
            column = table.column(
                column.name, column.name in map(table.require, options.order or ())
            )
            [column] = ordered([column], table, replace(options, multiway=False))
        value = table.parse(column.name, expression.value)
        if column.ranked and expression.operator not in ("=", "!="):
            value = scales.level(column.ranked, column.name, expression.value, expression.operator)
        condition = Condition(expression.operator, value)
        target = _condition_target(column, condition, options)
    if options.weight is not None:
        target = replace(target, weight=table.require(options.weight))
    return with_flag(target, options), answers_of(target, column)


def no_target() -> EncinaError:
    return EncinaError(_("Say which column to answer with {option}."), option=Option("target"))


def with_flag(target: Target, options: Options) -> Target:
    if options.flag is not None:
        target = replace(target, flag=class_position(target, options.flag), flag_chosen=True)
    if options.miss_cost != 1 and target.flag is None:
        raise EncinaError(
            _("{cost} needs a flagged class. Name it with {flag}."),
            cost=Option("miss_cost"),
            flag=Option("flag"),
        )
    return target if options.miss_cost == 1 else replace(target, miss_cost=float(options.miss_cost))


def class_position(target: Target, label: Label) -> int:
    """Find a class by its label, whatever the case, padding or accent form."""
    if target.numeric:
        message = _("{column} is a number, so it has no class to flag. Try a condition as target.")
        raise EncinaError(message.format(column=target.feature.name))
    if label in target.classes:
        return target.classes.index(label)
    label = target.feature.spellings.get(str(label), label)
    names = [_loosely(name) for name in target.classes]
    if names.count(_loosely(label)) == 1:
        return names.index(_loosely(label))
    shown = [str(name) for name in target.classes[:12]] + ["…"] * (len(names) > 12)
    message = _('"{label}" is not a class of the target. Choose {classes}.')
    raise EncinaError(message.format(label=label, classes=listing(shown, either=True)))


def _loosely(label: Label) -> str:
    return unicodedata.normalize("NFC", str(label)).strip().casefold()


def feature_of(column: Column) -> Feature:
    ordinal = bool(column.ranked) and column.categories[-len(column.ranked) :] == column.ranked
    common = [word for word, rows in column.words.items() if len(rows) > 2]
    return Feature(
        column.name,
        column.dtype,
        column.categories,
        column.spellings,
        column.loose,
        notation=column.notation,
        zoned=column.zoned,
        decimal32=column.dtype in (DType.NUMBER, DType.CODE),
        signs=column.signs,
        heading=column.heading,
        scale=Scale.ORDINAL if ordinal else Scale.CONTINUOUS,
        unranked=len(column.categories) - len(column.ranked) if ordinal else 0,
        words=tuple(sorted(map(folded, common))) if common else (),
    )


def _plain_target(table: Table, column: Column, options: Options) -> tuple[Target, Column]:
    name = column.name
    if options.labels:
        raise EncinaError(
            _('{option} names the answers of a condition, such as "mark<5".'),
            option=Option("labels"),
        )
    if column.dtype is DType.DURATION:
        column = in_seconds(column)
    if column.dtype is DType.TIME:
        message = _('{column} holds times of day. Use a condition, such as "{column}>=9:00".')
        raise EncinaError(message, column=name)
    if column.dtype in (DType.DATE, DType.MOMENT):
        message = _('{column} holds dates. Use a condition, such as "{column}>=2026-01-01".')
        raise EncinaError(message.format(column=name))
    if column.dtype is DType.NUMBER and options.task != "classification":
        coded = name in map(table.find, options.categorical)
        if options.task == "regression" or (not coded and _many_values(column)):
            return Target(feature_of(column)), column
    elif options.task == "regression":
        message = _("Regression needs a target of numbers, and {column} is not one.")
        raise EncinaError(message.format(column=name))
    if column.dtype is DType.NUMBER:
        column = table.column(name, categorical=True)
    check_classes(name, len(column.categories), int(np.count_nonzero(~column.is_blank())))
    return Target(feature_of(column), _labels_of(column)), column


def _many_values(column: Column) -> bool:
    values = column.values[~column.is_blank()]
    return any(len(np.unique(part)) > MOST_NUMERIC_CLASSES for part in (values[:1000], values))


def check_classes(name: str, classes: int, rows: int) -> None:
    if not rows:
        raise all_blank(name)
    if classes == rows > 3:
        message = _(
            "{column} is different in every row, so there is nothing to learn. "
            "Choose a target whose values repeat."
        )
        raise EncinaError(message.format(column=name))
    if classes > MOST_CLASSES:
        raise too_many_classes(name, classes)


def all_blank(name: str) -> EncinaError:
    return EncinaError(_("{column} is blank on every row.").format(column=name))


def too_many_classes(name: str, classes: int) -> EncinaError:
    message = _("{column} has {count} classes, and the limit is {limit}. Merge the rare ones.")
    return EncinaError(message.format(column=name, count=whole(classes), limit=whole(MOST_CLASSES)))


def _labels_of(column: Column) -> tuple[Label, ...]:
    if column.dtype is DType.BOOLEAN:
        return tuple(name == "true" for name in column.categories)
    if column.dtype is not DType.CODE:
        return column.categories
    integers = all(name.lstrip("-").isdecimal() for name in column.categories)
    return tuple(map(int if integers else float, column.categories))


def _condition_target(column: Column, condition: Condition, options: Options) -> Target:
    name = column.name
    if options.task == "regression":
        cause = "criterion" if options.criterion in NUMERIC_CRITERIA else "task"
        message = _("A condition is answered yes or no, and {option} is for numbers.")
        raise EncinaError(message, option=Option(cause, getattr(options, cause)))
    comparing = condition.operator not in ("=", "!=")
    if not column.dtype.numeric:
        if comparing and not column.ranked:
            raise unordered(name, column.categories, condition.operator)
        category_code(column.name, column.categories, str(condition.value))
    yes, no = options.labels if len(options.labels) == 2 else ("yes", "no")
    if len(options.labels) not in (0, 2) or yes == no:
        raise EncinaError(
            _("{option} takes two different names: the one for yes, then for no."),
            option=Option("labels"),
        )
    feature = feature_of(column)
    if not column.dtype.numeric:
        # Other categories are rows' own text, and the condition has no need of them.
        kept = column.ranked if comparing else (str(condition.value),)
        spellings = {raw: name for raw, name in column.spellings.items() if name in kept}
        feature = feature.replace(categories=kept, spellings=spellings, unranked=0)
    return Target(feature, (no, yes), condition, flag=YES, words=options.words)


def unordered(column: str, categories: tuple[str, ...], operator: str) -> EncinaError:
    message = _(
        "{column} holds text, so compare it with = or !=, not {operator}; or list its values "
        "from the lowest up, as in {fix}."
    )
    fix = Option("order", {column: list(categories[:8])})
    return EncinaError(message, column=column, operator=operator, fix=fix)


def category_code(column: str, categories: tuple[str, ...], value: str) -> int:
    if value in categories:
        return categories.index(value)
    if OTHER in categories:
        message = _(
            'Fewer than three rows have "{value}" in {column}, so it cannot be asked about.'
        )
        raise EncinaError(message, value=value, column=column)
    shown = [*categories[:8], *["…"] * (len(categories) > 8)]
    message = _('No row has "{value}" in {column}. It holds {values}.')
    raise EncinaError(message.format(value=value, column=column, values=listing(shown)))


def answers_of(target: Target, column: Column) -> NDArray[Any]:
    """Each row's answer, from the target's column in this table or in another."""
    if target.condition is not None:
        return _condition_answers(target, target.condition, column)
    if target.numeric:
        numbers = np.where(column.is_blank(), math.nan, column.values)
        if np.isinf(numbers).any():
            message = _("{column} holds an infinite value, which has no mean. Mend or blank it.")
            raise EncinaError(message.format(column=column.name))
        return numbers
    known = [
        UNKNOWN_CLASS if code < 0 else code for code in target.feature.codes(column.categories)
    ]
    answers: NDArray[np.int32] = np.array([*known, BLANK_CODE], np.int32)[column.values]
    return answers


def _condition_answers(target: Target, condition: Condition, column: Column) -> NDArray[np.int32]:
    compare = _COMPARE[condition.operator]
    if column.dtype.numeric:
        holds = compare(column.values, condition.value)
    elif condition.operator not in ("=", "!="):
        ranks = np.array([*target.feature.codes(column.categories), 0])
        holds = compare(ranks, target.feature.categories.index(str(condition.value)))[column.values]
        # A category that is off the scale is like a word among numbers.
        off = np.flatnonzero(ranks < 0)
        words = {column.categories[code]: np.flatnonzero(column.values == code) for code in off}
        column = replace(column, words=words, blank=column.is_blank() | (ranks < 0)[column.values])
    else:
        by_code = [compare(name, condition.value) for name in column.categories]
        holds = np.array([*by_code, False])[column.values]
    answers = np.where(column.is_blank(), BLANK_CODE, holds).astype(np.int32)
    if column.words and target.words is None:
        found = [f"{word} ({whole(len(rows))})" for word, rows in column.words.items()]
        message = _(
            "{column} holds words among its numbers: {words}. Say how they count in the "
            "condition with {yes}, {no} or {skip}."
        )
        typed = {"yes": _("yes"), "no": _("no"), "skip": _("skip")}
        fixes = {rule: Option("words", word) for rule, word in typed.items()}
        raise EncinaError(message, column=column.name, words=listing(found[:6]), **fixes)
    if column.words and target.words in ("yes", "no"):
        message = _("For the condition on {column}, though, its words count as {answer}.")
        answer = _("yes") if target.words == "yes" else _("no")
        notices.note(message.format(column=column.name, answer=answer))
        for rows in column.words.values():
            answers[rows] = YES if target.words == "yes" else NO
    return answers

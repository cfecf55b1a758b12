"""Why each row gets its answer.

Rows that reach one leaf with the same surprises (blanks, new categories) share a reason, so each
distinct reason is worded once, however many rows there are.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.model.arrays import Ints
from encina.model.model import Model
from encina.model.schema import DType
from encina.model.splits import Form
from encina.runtime.language import _, ngettext, rounded, whole
from encina.table.column import Column
from encina.views.summaries.rules import Limit, Rulebook, all_of, sends_new_to_smaller
from encina.views.summaries.wording import MOST_CATEGORIES, estimate_text, outcome_text, value_text


class Reasons(NamedTuple):
    texts: list[str]
    picks: NDArray[np.intp]  # each row's position in `texts`


# A leaf, and by column what the row holds that the leaf's rule may not: a category, or None for
# a blank.
Story = tuple[int, dict[str, str | None]]
# Among a story's columns: what made the row stop short of a leaf.
_STOPPER = "\0"


def reasons(model: Model, leaves: Ints, columns: Mapping[int, Column], flag: int | None) -> Reasons:
    """`columns` holds the rows' values by position in `model.features`."""
    reached, picks = _renumbered(leaves, len(model.nodes))
    stories: list[Story] = [(leaf, {}) for leaf in reached]
    stopped = np.flatnonzero(~model.tree.is_leaf[leaves])
    for position, column in columns.items():
        if len(rows := stopped[model.splits["column"][leaves[stopped]] == position]):
            picks[rows] = _add_surprises(stories, picks[rows], _STOPPER, _worded(column), rows)
        rows = np.flatnonzero(_surprising(model, position, column))
        if len(rows):
            rows = rows[_asked_on_the_way(model, position)[leaves[rows]]]
            name = model.features[position].name
            picks[rows] = _add_surprises(stories, picks[rows], name, column, rows)
    told, picks = _renumbered(picks, len(stories))
    rulebook = Rulebook(model, MOST_CATEGORIES)
    return Reasons([_reason_text(model, rulebook, stories[at], flag) for at in told], picks)


def _worded(column: Column) -> Column:
    """As categories, among which are the words that were read as blanks."""
    numeric, words = column.dtype.numeric, tuple(column.words)
    codes = np.full(len(column.values), -1, np.int32) if numeric else column.values.copy()
    for code, word in enumerate(words, len(column.categories)):
        codes[column.words[word]] = code
    return Column(column.name, DType.TEXT, codes, categories=column.categories + words)


def _renumbered(numbers: NDArray[np.integer], size: int) -> tuple[list[int], NDArray[np.intp]]:
    """The distinct numbers and each one's position among them, without sorting."""
    present = np.zeros(size, np.bool_)
    present[numbers] = True
    return np.flatnonzero(present).tolist(), (np.cumsum(present, dtype=np.intp) - 1)[numbers]


def _surprising(model: Model, position: int, column: Column) -> NDArray[np.bool_]:
    if column.dtype.numeric:
        return column.is_blank()
    asking = (model.splits["column"] == position) & (model.nodes["branches"] > 0)
    # A question with one branch per category may lack a branch for one that is known elsewhere.
    multiway = Form.EACH in model.splits["form"][asking]
    known = set() if multiway else set(model.features[position].categories)
    # The extra entry is where a blank's code, -1, points.
    odd = np.array([*(category not in known for category in column.categories), True])
    found: NDArray[np.bool_] = odd[column.values]
    return found


def _asked_on_the_way(model: Model, position: int) -> NDArray[np.bool_]:
    """For each node, whether a question above it is about this column."""
    above = model.nodes["parent"].copy()
    above[0] = 0
    asked: NDArray[np.bool_] = model.splits["column"][above] == position
    asked[0] = False
    # Each round looks twice as far up.
    for _round in range(model.depth.bit_length()):
        asked |= asked[above]
        above = above[above]
    return asked


def _add_surprises(
    stories: list[Story], picks: NDArray[np.intp], name: str, column: Column, rows: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Extend the stories of `rows` with what they hold in `column`; return their new stories."""
    values = [None, *column.categories]
    codes = 0 if column.dtype.numeric else column.values[rows] + 1
    pairs, new_picks = np.unique(picks * len(values) + codes, return_inverse=True)
    first = len(stories)
    for pair in pairs.tolist():
        leaf, surprises = stories[pair // len(values)]
        stories.append((leaf, surprises | {name: values[pair % len(values)]}))
    return new_picks + first


def _reason_text(model: Model, rulebook: Rulebook, story: Story, flag: int | None) -> str:
    leaf, surprises = story
    limits = rulebook.limits(leaf)
    parts = []
    for limit in limits:
        name = limit.feature.name
        text = None
        if name in surprises:
            smaller = limit is limits[0] and sends_new_to_smaller(model)
            text = _surprise_text(limit, surprises[name], smaller)
        if text is None:
            text = limit.values_text or _("{column} is not blank").format(column=name)
            if len(limits) > 1 and limit.has_choices(blanks=False):
                text = f"({text})"
        parts.append(text)
    record = _record_text(model, leaf, flag)
    if leaf in model.evened:
        record = _("{rows}, evened out").format(rows=record)
    if question := model.split(leaf):
        stop = stop_text(question.column, surprises[_STOPPER])
        known = f"{all_of(parts)}: " if parts else ""
        return _("{stop} Up to there, {reason}").format(stop=stop, reason=known + record)
    start = all_of(parts) if parts else _("The tree asks nothing")
    return f"{start}: {record}"


def stop_text(column: str, value: str | None) -> str:
    """Why a row got no further than a question about `column`."""
    if value is None:
        return _("{column} is blank, which the tree never saw at that question.").format(
            column=column
        )
    line = _("{column} = {value}, which the tree never saw at that question.")
    return line.format(column=column, value=value)


def _surprise_text(limit: Limit, value: str | None, to_smaller: bool) -> str | None:
    """What the row holds and where that led it; None if the rule is true of it as it stands."""
    name, group = limit.feature.name, limit.values_text
    if value is None:
        if group is None:
            return _("{column} is blank").format(column=name)
        if limit.blanks_seen:
            return _("{column} is blank (blanks go with {group})").format(column=name, group=group)
        line = _("{column} is blank (unforeseen, so it takes the larger branch: {group})")
        return line.format(column=name, group=group)
    if limit.among is None and not limit.except_for:
        return None  # it was only asked whether it is blank
    if limit.feature.pooled and value not in limit.feature.categories:
        line = _("{column} = {value} ({value} is rare or new, so it counts as any other)")
    elif value not in limit.feature.categories and to_smaller:
        line = _("{column} = {value} ({value} is new, so it answers no to the first question)")
    elif value not in limit.feature.categories:
        line = _("{column} = {value} ({value} is new, so it takes the larger branch)")
    elif limit.among is not None and value not in limit.among:
        line = _(
            "{column} = {value} ({value} is new at this question, so it takes the larger branch)"
        )
    else:
        return None
    return line.format(
        column=name, value=value_text(value, limit.feature.dtype, limit.feature.zoned)
    )


def _record_text(model: Model, leaf: int, flag: int | None) -> str:
    """What happened to the training rows of this leaf."""
    target, rows = model.target, model.rows(leaf)
    if target.numeric:
        line = ngettext(
            "{rows} such row had {column} = {mean}",
            "in {rows} such rows {column} averaged {mean} ± {spread}",
            rows,
        )
        if target.median and rows > 1:
            line = _("in {rows} such rows {column} had a median of {mean} ± {spread}")
        return line.format(
            rows=whole(rows),
            column=target.feature.name,
            mean=estimate_text(float(model.nodes["mean"][leaf]), model.spread(0)),
            spread=rounded(model.spread(leaf), 3),
        )
    watched = int(model.answers[leaf]) if flag is None else flag
    return ngettext(
        "{count} of {rows} such row had {outcome}",
        "{count} of {rows} such rows had {outcome}",
        rows,
    ).format(
        count=whole(int(model.counts[leaf, watched])),
        rows=whole(rows),
        outcome=outcome_text(target, watched),
    )

"""Rules and results in sentences that can be read aloud: no signs, and the user's own noun."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from encina.model.model import Model
from encina.model.schema import DType, Feature, Scale, Target
from encina.model.splits import YES
from encina.runtime.language import _, listing, ngettext, whole
from encina.table.spelling import bare
from encina.views.summaries import wording
from encina.views.summaries.rules import Limit

# A label such as "failed" or "suspendieron" ends a sentence by itself.
_PAST_TENSE = re.compile(r"[a-z]{3,}(ed|aron|eron)( .+)?")
# Moodle heads a mark "Quiz:First term (Real)".
_GRADEBOOK = re.compile(r"[^\d:]+: ?(.+) \((?:Real|Percentage|Porcentaje|Letter|Letra)\)")
_MOST_SIGNS = 4


class Verb(NamedTuple):
    past: str  # "failed"
    noun: str  # "failing", to follow "risk of"


def verb_for(label: str, count: int = 2) -> Verb | None:
    """For the usual labels of a school, in the reader's language."""
    verbs = {
        _("fail|fails|failed"): Verb(ngettext("failed", "failed", count), _("failing")),
        _("pass|passes|passed"): Verb(ngettext("passed", "passed", count), _("passing")),
        _("dropout|drops out|dropped out"): Verb(
            ngettext("dropped out", "dropped out", count), _("dropping out")
        ),
    }
    return next((verb for labels, verb in verbs.items() if bare(label) in labels.split("|")), None)


def noun_for(model: Model, heading: str | None) -> str:
    """What to call the rows, going by the heading of the column that names them."""
    if _GRADEBOOK.fullmatch(model.target.feature.name):
        return _("students")
    nouns = {
        r"alumn|pupil": _("pupils"),
        r"estudiant|student": _("students"),
        r"client|customer": _("customers"),
        r"pa[ct]ient": _("patients"),
        r"nombre|apellido|name": _("people"),
    }
    found = (noun for pattern, noun in nouns.items() if re.search(pattern, bare(heading or "")))
    return next(found, _("cases"))


def comparison_words(feature: Feature, operator: str, value: float | str) -> str:
    phrases = {
        "<": _("{column} below {value}"),
        "<=": _("{column} of {value} or less"),
        ">": _("{column} above {value}"),
        ">=": _("{column} of {value} or more"),
    }
    if feature.dtype in (DType.DATE, DType.MOMENT):
        phrases = {"<": _("{column} before {value}"), ">=": _("{column} from {value} on")}
    line = phrases.get(operator, f"{{column}} {operator} {{value}}")
    return line.format(
        column=feature.name, value=wording.value_text(value, feature.dtype, feature.zoned)
    )


def limit_words(limit: Limit, *, blank: bool = False) -> str:
    """`blank` says that some of the rows in question have no value there."""
    feature, name, text = limit.feature, limit.feature.name, limit.values_text
    if text is None:
        line = _("{column} left blank") if limit.takes_blanks else _("a value in {column}")
        return line.format(column=name)
    operator, _space, level = text.removeprefix(f"{name} ").partition(" ")
    if limit.low is not None and limit.high is not None:
        low, high = (
            wording.value_text(end, feature.dtype, feature.zoned) for end in (limit.low, limit.high)
        )
        text = _("{column} from {low} to under {high}").format(column=name, low=low, high=high)
    elif limit.listed is None and limit.except_for:
        others = wording.categories_text(limit.except_for, feature.dtype, limit.most)
        text = _("{column} other than {categories}").format(column=name, categories=others)
    elif operator in ("<", ">="):
        text = comparison_words(feature, operator, level)
    return _("{condition} or blank").format(condition=text) if blank else text


def outcome_words(target: Target, position: int, count: int = 2) -> str:
    """What some rows did, to follow them in a sentence: "ended with G3 below 10"."""
    label, condition = wording.label_text(target.classes[position]), target.condition
    if verb := verb_for(label, count):
        return verb.past
    if _PAST_TENSE.fullmatch(label) and (count != 1 or "ron" not in label):
        return label
    if condition is None or wording.is_labelled(target):
        return ngettext('ended as "{label}"', 'ended as "{label}"', count).format(
            label=wording.subject_text(target, position)
        )
    operator = condition.operator if position == YES else wording.OPPOSITE[condition.operator]
    feature = target.feature
    outcome = comparison_words(feature, operator, condition.value)
    return ngettext("ended with {outcome}", "ended with {outcome}", count).format(outcome=outcome)


@dataclass(frozen=True)
class Speaker:
    """`target` is the model's, or that with another class flagged."""

    model: Model
    target: Target
    noun: str

    @cached_property
    def _short_names(self) -> dict[str, str]:
        names = [one.name for one in (*self.model.features, self.target.feature)]
        short = {
            name: found[1] if (found := _GRADEBOOK.fullmatch(name)) else name for name in names
        }
        uses = Counter(short.values())
        return {name: one for name, one in short.items() if one != name and uses[one] == 1}

    def plain(self, text: str) -> str:
        """With a gradebook's headings cut down to the names that the teacher gave."""
        for name, short in self._short_names.items():
            text = text.replace(name, short)
        return text

    @property
    def title(self) -> str:
        target, column = self.target, self.target.feature.name
        if target.flag is None:
            line = _("Estimates of {column}") if target.numeric else _("Answers for {column}")
            return line.format(column=column)
        outcome = wording.subject_text(target, target.flag)
        if verb := verb_for(outcome):
            return _("Who is most at risk of {doing}?").format(doing=verb.noun)
        return _("Who is most at risk of {outcome}?").format(outcome=outcome)

    @property
    def figure_heading(self) -> str:
        """What to call a row's chance or estimate."""
        target = self.target
        if target.numeric:
            return _("Estimate")
        verb = target.flag is not None and verb_for(wording.subject_text(target, target.flag))
        if verb and not self.model.method.weighted:
            return _("Chance of {outcome}").format(outcome=verb.noun)
        return wording.chance_heading(self.model, target)

    def counted(self, node: int, beside: int | None = None) -> int:
        """The class to count at a node: the flagged one, or else the answer at `beside`."""
        flag = self.target.flag
        return int(self.model.answers[node if beside is None else beside]) if flag is None else flag

    def record(self, node: int, *, beside: int | None = None, everyone: bool = False) -> str:
        """What became of a node's training rows, without a full stop."""
        model, target = self.model, self.target
        fields = {"rows": whole(model.rows(node)), "noun": self.noun}
        if target.numeric:
            line = _("{column} averaged {mean} among {rows} {noun} like this")
            if everyone:
                line = _("{column} averaged {mean} among all {rows} earlier {noun}")
            if target.median and everyone:
                line = _("{column} had a median of {mean} among all {rows} earlier {noun}")
            elif target.median:
                line = _("{column} had a median of {mean} among {rows} {noun} like this")
            return line.format(
                column=target.feature.name, mean=wording.answer_text(model, node), **fields
            )
        position = self.counted(node, beside)
        line = _("{count} of {rows} {noun} like this {outcome}")
        if everyone:
            line = _("Of all {rows} earlier {noun}, {count} {outcome}")
        count = int(model.counts[node, position])
        return line.format(
            count=whole(count), outcome=outcome_words(target, position, count), **fields
        )


def order_text(model: Model, present: set[str], *, reverse: bool = False) -> str:
    """How ties are broken, by the strongest of the terms whose columns are `present`."""
    features, parts, sign = {one.name: one for one in model.features}, [], -1 if reverse else 1
    for term in (term for term in model.terms if term.column in present):
        name, points = term.column, {key: sign * one for key, one in term.points.items()}
        feature, rise = features[name], sign * term.weight
        if feature.scale is Scale.ORDINAL and (ranked := feature.categories[feature.unranked :]):
            rise = points.get(ranked[-1], 0.0) - points.get(ranked[0], 0.0)
        if rise:
            line = _("higher {column}") if rise > 0 else _("lower {column}")
            parts.append(line.format(column=name))
        elif points and max(points.values()) >= sign * term.blank:
            first = wording.value_text(max(points, key=points.__getitem__), feature.dtype)
            parts.append(f"{name} = {first}")
        else:
            line = _("{column} left blank") if sign * term.blank > 0 else _("a value in {column}")
            parts.append(line.format(column=name))
    line = _("Within a group, those with {signs} come first.")
    return line.format(signs=listing(parts[:_MOST_SIGNS])) if parts else ""

"""Rules and results in sentences that can be read aloud: no signs, and the user's own noun."""

import re
from dataclasses import dataclass

from encina.model.model import Model
from encina.model.schema import DType, Feature, Scale, Target
from encina.model.splits import YES
from encina.runtime.language import _, listing, ngettext, whole
from encina.table.spelling import bare
from encina.views.summaries import wording
from encina.views.summaries.rules import Limit

# A label such as "failed" or "suspendieron" ends a sentence by itself.
_PAST_TENSE = re.compile(r"[a-z]{3,}(ed|aron|eron)( .+)?")
_MOST_SIGNS = 4


def noun_for(heading: str | None) -> str:
    """What to call the rows, going by the heading of the column that names them."""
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
    """`blank` says that the row in question has no value there."""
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
    elif operator in ("<", ">="):
        text = comparison_words(feature, operator, level)
    return _("{condition} or blank").format(condition=text) if blank else text


def outcome_words(target: Target, position: int, count: int = 2) -> str:
    """What some rows did, to follow them in a sentence: "ended with G3 below 10"."""
    label, condition = wording.label_text(target.classes[position]), target.condition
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

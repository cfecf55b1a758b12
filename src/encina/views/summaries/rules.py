"""The conditions that lead to a node, merged column by column: `8 <= G1 < 11`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from encina.model.model import Model
from encina.model.schema import DType, Feature, Scale
from encina.model.splits import NO, YES, Form, Split
from encina.model.stops import STOP
from encina.runtime.language import _
from encina.views.summaries.wording import categories_text, value_text


@dataclass(frozen=True)
class Limit:
    """What a path's questions leave of one column."""

    feature: Feature
    most: int | None = None  # how many categories to name before counting the rest
    low: int | float | None = None
    high: int | float | None = None
    among: tuple[str, ...] | None = None
    except_for: tuple[str, ...] = ()
    takes_values: bool = True
    takes_blanks: bool = True
    blanks_seen: bool = True  # training had blanks at every one of the questions

    def narrowed(self, question: Split, branch: int) -> Limit:
        """What is left after one more answer."""
        limit = replace(
            self,
            takes_blanks=self.takes_blanks and question.blank_branch == branch,
            blanks_seen=self.blanks_seen and question.blanks_seen,
        )
        if question.form is Form.BLANK:
            return replace(limit, takes_values=self.takes_values and branch != YES)
        if question.threshold is not None:
            # A deeper question splits rows that passed the earlier ones, so it is the tighter.
            if branch == YES:
                return replace(limit, low=question.threshold)
            return replace(limit, high=question.threshold)
        if question.form is Form.EACH:
            among = question.categories[branch : branch + 1]
            return replace(limit, among=among, takes_values=bool(among))
        if question.ordinal and self.among is None:
            # The top of a scale may hold categories that an earlier question ruled out.
            limit = self = replace(limit, among=_without(self.feature.categories, self.except_for))
        if branch == YES:
            passing = self.among if question.ordinal and self.among else question.categories
            return replace(limit, among=_without(passing, _without(passing, question.categories)))
        if self.among is not None:
            return replace(limit, among=_without(self.among, question.categories))
        return replace(limit, except_for=self.except_for + question.categories)

    @cached_property
    def listed(self) -> tuple[str, ...] | None:
        """The categories that pass, unless naming those that fail is shorter."""
        if not self.except_for or self.among is not None:
            return self.among
        if self.feature.pooled or len(self.feature.categories) > 2 * len(self.except_for):
            return None
        return _without(self.feature.categories, self.except_for)

    @cached_property
    def values_text(self) -> str | None:
        """The condition on a value that is there; None if any value passes, or none does."""
        name, dtype, zoned = self.feature.name, self.feature.dtype, self.feature.zoned
        if not self.takes_values or self.listed == ():
            return None
        if self.listed and (stretch := _stretch_text(self.feature, self.listed)):
            return stretch
        if self.listed:
            return f"{name} = {categories_text(self.listed, dtype, self.most)}"
        if self.except_for:
            return _exclusion_text(name, self.except_for, dtype, self.most)
        if self.high is None:
            return None if self.low is None else f"{name} >= {value_text(self.low, dtype, zoned)}"
        below = f"{name} < {value_text(self.high, dtype, zoned)}"
        return below if self.low is None else f"{value_text(self.low, dtype, zoned)} <= {below}"

    @property
    def names_blanks(self) -> bool:
        """Whether the text says "or blank". For a column that had none, a footnote does."""
        return self.takes_blanks and (self.blanks_seen or self.feature.blanks > 0)

    @cached_property
    def text(self) -> str:
        if self.values_text is None:
            pattern = _("{column} is blank") if self.takes_blanks else _("{column} is not blank")
            return pattern.format(column=self.feature.name)
        if self.names_blanks and self.listed is None and self.except_for:
            return _("{column} is blank or other than {categories}").format(
                column=self.feature.name,
                categories=categories_text(self.except_for, self.feature.dtype, self.most),
            )
        if self.names_blanks:
            return _("{condition} or blank").format(condition=self.values_text)
        return self.values_text

    def has_choices(self, *, blanks: bool) -> bool:
        """Whether the text holds an "or", which needs brackets beside an "and"."""
        named = (
            1
            if _stretch_text(self.feature, self.listed or ())
            else len(self.listed or self.except_for)
        )
        return self.values_text is not None and (named > 1 or (blanks and self.names_blanks))


def _stretch_text(feature: Feature, listed: tuple[str, ...]) -> str | None:
    """Several neighbours at one end of a scale, as a comparison."""
    if feature.scale is not Scale.ORDINAL or len(listed) < 2:
        return None
    ranked = feature.categories[feature.unranked :]
    if listed == ranked[-len(listed) :]:
        return f"{feature.name} >= {listed[0]}"
    return f"{feature.name} < {ranked[len(listed)]}" if listed == ranked[: len(listed)] else None


def _without(categories: tuple[str, ...], others: tuple[str, ...]) -> tuple[str, ...]:
    unwanted = set(others)
    return tuple(category for category in categories if category not in unwanted)


def _exclusion_text(name: str, categories: tuple[str, ...], dtype: DType, most: int | None) -> str:
    if len(categories) == 1:
        return f"{name} != {categories_text(categories, dtype)}"
    return _("{column} is other than {categories}").format(
        column=name, categories=categories_text(categories, dtype, most)
    )


def sends_new_to_smaller(model: Model) -> bool:
    """A given first question stays as it was typed, so its "no" may be the smaller branch."""
    if not model.method.forced_first or model.splits["form"][0] != Form.AMONG or not model.depth:
        return False
    sizes = model.nodes["weight"][list(model.children(0))]
    return bool(sizes[YES] > sizes[NO])


def unforeseen_text(model: Model) -> str:
    """The footnote on where a value goes that no branch names."""
    if model.method.stops:
        return _(
            "A blank that no branch mentions, or a value that a question never saw, stops there: "
            "the row takes the answer of that question's rows, and is marked to be checked."
        )
    if not sends_new_to_smaller(model):
        return _("A blank that no branch mentions, or a new category, takes the larger branch.")
    line = _(
        "A new category of {column} answers no to the first question. Otherwise a new category, "
        "or a blank that no branch mentions, takes the larger branch."
    )
    return line.format(column=model.features[model.splits["column"][0]].name)


def all_of(parts: Sequence[str]) -> str:
    return _(" and ").join(parts) or _("every row")


class Rulebook:
    """The rules of many nodes. Each node's is built from its parent's, so depth costs nothing."""

    def __init__(self, model: Model, most: int | None = None) -> None:
        self._model = model
        self._most = most
        self._limits: dict[int, dict[str, Limit]] = {0: {}}
        self._features = {model.features[at].name: model.features[at] for at in model.used}

    def limits(self, node: int) -> list[Limit]:
        """One limit for each column on the way to `node`, in the order first asked."""
        parents = self._model.nodes["parent"]
        unknown = []
        ancestor = node
        while ancestor not in self._limits:
            ancestor = int(parents[ancestor])
            unknown.append(ancestor)
        for parent in reversed(unknown):
            self._branch_out(parent)
        return list(self._limits[node].values())

    def _branch_out(self, node: int) -> None:
        question = self._model.split(node)
        assert question is not None
        known, name = self._limits[node], question.column
        limit = known.get(name) or Limit(self._features[name], self._most)
        if self._model.stops_blanks(node):
            question = replace(question, blank_branch=STOP)
        unseen = self._model.unseen_categories(node) if question.form is Form.AMONG else ()
        for branch, child in enumerate(self._model.children(node)):
            excluded = question.categories + (unseen if branch == NO else ())
            narrowed = limit.narrowed(replace(question, categories=excluded), branch)
            self._limits[child] = known | {name: narrowed}

    def parts(self, node: int) -> list[str]:
        """The conditions, with brackets where they need them beside an "and"."""
        limits = self.limits(node)
        return [
            f"({limit.text})" if len(limits) > 1 and limit.has_choices(blanks=True) else limit.text
            for limit in limits
        ]

    def rule_text(self, node: int) -> str:
        return all_of(self.parts(node))


def rule_text(model: Model, node: int) -> str:
    return Rulebook(model).rule_text(node)

"""What exported code returns at each node."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from encina.errors import EncinaError, Option
from encina.model.model import Model
from encina.model.risk import Bands, Term
from encina.model.schema import Feature, Label
from encina.runtime.language import _


@dataclass(frozen=True)
class Results:
    """A row gets its node's value, plus its node's reach times the sum of the terms' points."""

    model: Model
    name: str  # one of `rendering.RETURNS`
    values: Sequence[Label]
    reaches: Sequence[float] = ()
    terms: Sequence[Term] = ()

    @property
    def features(self) -> list[Feature]:
        """Those that the tree asks about, then any that only a term reads."""
        model, scored = self.model, {term.column for term in self.terms}
        extra = [at for at, feature in enumerate(model.features) if feature.name in scored]
        return [model.features[at] for at in dict.fromkeys((*model.used, *extra))]

    @property
    def advice(self) -> str | None:
        """What to say when the questions change only the chance, as with a rare event."""
        if self.name != "prediction" or not self.model.depth or len(set(self.values)) > 1:
            return None
        message = _(
            "This tree gives every row the same answer. To rank the rows, export with {fix}."
        )
        return message.format(fix=Option("returns", _ranking_key(self.model)))


def results_of(model: Model, name: str) -> Results:
    """What `predict` puts under the key `name`; or, for "leaf", what `apply` gives."""
    target, nodes = model.target, range(len(model.nodes))
    if name == "leaf":
        return Results(model, name, nodes)
    if name == "needs_review":
        stopping = replace(model, method=replace(model.method, stops=True))
        return Results(stopping, name, (~model.tree.is_leaf).tolist())
    if name == "risk":
        return _risks(model)
    if target.numeric and name == "probability":
        message = _("A tree for a number has no probabilities. Use {fix}.")
        raise EncinaError(message, fix=Option("returns", "prediction"))
    if target.numeric:
        return Results(model, name, model.estimates[:, 0].tolist())
    if name == "prediction":
        return Results(model, name, [target.classes[answer] for answer in model.answers])
    watched = model.answers if target.flag is None else target.flag
    return Results(model, name, model.estimates[nodes, watched].tolist())


def _ranking_key(model: Model) -> str:
    return "risk" if model.target.numeric or model.target.watched is not None else "probability"


def _risks(model: Model) -> Results:
    if _ranking_key(model) != "risk":
        message = _("Risk is of one label, and this tree has several. Grow it with {flag}.")
        raise EncinaError(message, flag=Option("flag"))
    values = model.estimates[:, model.target.watched or 0]
    if not model.terms:
        return Results(model, "risk", values.tolist())
    centre, reach = Bands.around(values, chances=not model.target.numeric)
    return Results(model, "risk", centre.tolist(), reach.tolist(), model.terms)

"""What exported code returns at each node."""

from encina.errors import EncinaError, Option
from encina.model.model import Model
from encina.model.schema import Label
from encina.runtime.language import _


def results_of(model: Model, returns: str) -> list[Label]:
    """For each node, what `predict` puts under the key `returns` for a row that ends there."""
    target = model.target
    if returns == "leaf":
        return list(range(len(model.nodes)))
    if returns == "needs_review":
        return [not leaf for leaf in model.tree.is_leaf.tolist()]
    if target.numeric and returns == "probability":
        message = _("A tree for a number has no probabilities. Use {fix}.")
        raise EncinaError(message, fix=Option("returns", "prediction"))
    if target.numeric:
        return list(model.estimates[:, 0].tolist())
    if returns == "prediction":
        return [target.classes[answer] for answer in model.answers]
    watched = model.answers if target.flag is None else target.flag
    return list(model.estimates[range(len(model.nodes)), watched].tolist())


def advice_for(model: Model, returns: str) -> str | None:
    """What to say when the questions change only the chance, as with a rare event."""
    if returns != "prediction" or not model.depth or len(set(results_of(model, returns))) > 1:
        return None
    message = _("This tree gives every row the same answer. To rank the rows, export with {fix}.")
    return message.format(fix=Option("returns", "risk"))

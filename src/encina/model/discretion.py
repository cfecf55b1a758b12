"""What a tree's working leaves out, so that it can be shared."""

from dataclasses import replace

from encina.model.model import Model
from encina.model.sensitive import sensitive_names


def sensitive_asked(model: Model) -> tuple[str, ...]:
    """The sensitive columns that a tree asks about."""
    return sensitive_names([model.features[at] for at in model.used])


def discreet(model: Model) -> Model:
    """Without any counts by a sensitive column that the tree does not ask about."""
    working = model.diagnostics
    shown = {one.column for found in working.competitors.values() for one in found}
    shown |= {one.column for one in working.sweeps}
    if not shown:
        return model
    shown -= {model.features[at].name for at in model.used}
    if not (hidden := sensitive_names([one for one in model.features if one.name in shown])):
        return model
    competitors = {
        node: tuple(
            # `tied` speaks of the question before it.
            replace(one, tied=False) if at and found[at - 1].column in hidden else one
            for at, one in enumerate(found)
            if one.column not in hidden
        )
        for node, found in working.competitors.items()
    }
    working = replace(
        working,
        competitors={node: found for node, found in competitors.items() if found},
        sweeps=tuple(one for one in working.sweeps if one.column not in hidden),
    )
    return replace(model, diagnostics=working)

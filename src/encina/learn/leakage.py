"""Columns that give the answer away."""

from encina.model.model import Model


def leaking_column(model: Model) -> str | None:
    """The column that, nearly alone, removes nearly all of the baseline's mistakes."""
    unseen = model.diagnostics.unseen
    if unseen is None or model.importances.max(initial=0) < 0.9:
        return None
    if unseen.accuracy is None:
        removed = unseen.r2 or 0.0
    else:
        removed = (unseen.accuracy - unseen.baseline) / (1 - unseen.baseline or 1.0)
    return model.features[int(model.importances.argmax())].name if removed >= 0.95 else None

"""Sentences for when a tree ranks people: sensitive columns, and the verdict on a rare event."""

import math

import numpy as np

from encina.errors import Option
from encina.model.discretion import sensitive_asked
from encina.model.model import Model
from encina.model.statistics import TOP_SHARE, Metrics
from encina.runtime.language import _, fixed, ngettext, percent, rounded
from encina.views.summaries import wording

# Below this share of the rows, always answering "no" is right so often that accuracy says little.
_RARE = 0.15


def sensitive_lines(model: Model) -> list[str]:
    if not (names := sensitive_asked(model)):
        return []
    line = ngettext(
        "The tree asks about {columns}, which is sensitive if the rows are people; "
        "{fix} leaves it out.",
        "The tree asks about {columns}, which are sensitive if the rows are people; "
        "{fix} leaves them out.",
        len(names),
    ).format(columns=wording.names_text(names), fix=Option("ignore", list(names)))
    own, other = model.diagnostics.unseen, model.diagnostics.unseen_without_sensitive
    if own is None or other is None:
        return [line]
    if own.accuracy is None or other.accuracy is None:
        price = _("Its typical error is then {without}, against {now} now.")
        now, without = (rounded(score.error, 3) for score in (own, other))
    else:
        price = _("It is then right {without} of the time, against {now} now.")
        digits = int(abs(own.accuracy - other.accuracy) < 0.02)
        now, without = (
            wording.share_percent(one, digits) for one in (own.accuracy, other.accuracy)
        )
    return [f"{line} {price.format(without=without, now=now)}"]


def rare_class(score: Metrics, model: Model) -> int | None:
    """The class that is sought, if it is rare and the risk was scored."""
    sought = score.sought(model.target)
    if sought is None or score.auc is None or score.too_small:
        return None
    return sought if sum(score.confusion[sought]) < _RARE * score.rows else None


def ranks_clearly(score: Metrics, sought: int) -> bool:
    """Whether its AUC is beyond what a random order of so many cases would reach."""
    cases = sum(score.confusion[sought])
    doubt = math.sqrt((score.rows + 1) / (12 * max(cases * (score.rows - cases), 1)))
    return (score.auc or 0.0) > 0.5 + 1.645 * doubt


def ranking_text(score: Metrics, model: Model, sought: int, where: str) -> str:
    line = _(
        "{where} its AUC is {auc} (0.5 is luck, 1 is perfect): "
        "the riskiest {share} hold {found} of the cases of {outcome}."
    )
    return line.format(
        where=where,
        auc=fixed(score.auc or 0.0, 2),
        share=percent(TOP_SHARE),
        found=wording.share_percent(score.top_recall or 0.0),
        outcome=wording.subject_text(model.target, sought),
    )


def auc_text(auc: float) -> str:
    return _("Its order of risk has an AUC of {auc} (0.5 is luck, 1 is perfect).").format(
        auc=fixed(auc, 2)
    )


def ranking_cautions(score: Metrics, sought: int) -> list[str]:
    line = _("The tree does not clearly order the rows better than luck would.")
    return [] if ranks_clearly(score, sought) else [line]


def cutoff_lines(score: Metrics, model: Model, sought: int) -> list[str]:
    """The chance from which the tree's leaves make up about the riskiest `TOP_SHARE`."""
    leaves = np.flatnonzero(model.tree.is_leaf)
    chances, picks = np.unique(-model.estimates[leaves, sought], return_inverse=True)
    if len(chances) < 2 or model.target.miss_cost != 1 or not ranks_clearly(score, sought):
        return []
    shares = np.bincount(picks, model.nodes["rows"][leaves]).cumsum() / model.rows(0)
    last = int(np.abs(np.log(shares[:-1] / TOP_SHARE)).argmin())
    between = float(-chances[last] - chances[last + 1]) / 2
    cost = float(f"{(1 - between) / max(between, 1e-9):.2g}")
    if cost <= 1.5:
        return []
    fixes = [Option("miss_cost", int(cost) if cost % 1 == 0 else cost)]
    if model.target.flag is None:
        fixes.insert(0, Option("flag", model.target.classes[sought]))
    line = _("To find them, warn from a chance of {chance} up: grow the tree with {fix}.")
    return [
        line.format(chance=wording.share_percent(1 / (1 + cost)), fix=" ".join(map(str, fixes)))
    ]

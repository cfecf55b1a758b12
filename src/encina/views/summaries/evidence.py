"""The figures behind a tree, for whoever checks it. One without data is left out."""

from encina.model.model import Model
from encina.runtime.language import _, whole
from encina.views.summaries.comparison import threshold_sections
from encina.views.summaries.parts import Bar, Chart, Section, Series
from encina.views.summaries.sizes import sizes_sections
from encina.views.summaries.wording import share_percent, share_text

_MOST_BARS = 12


def evidence_sections(model: Model) -> list[Section]:
    return [
        *_stability(model),
        *_importances(model),
        *threshold_sections(model.diagnostics.sweeps, model.target),
        *_depth(model),
        *sizes_sections(model),
    ]


def _stability(model: Model) -> list[Section]:
    wins, folds = model.diagnostics.first_wins, model.diagnostics.folds
    bars = [
        Bar(column, wins[column] / folds, share_text(wins[column], folds))
        for column in sorted(wins, key=lambda column: -wins[column])
    ]
    about = _(
        "The tree was grown again on different parts of the table (folds). "
        "This is how often each column came first."
    )
    return [Section("stability", _("Does it always come first?"), about, bars=bars)] if bars else []


def importance_bars(model: Model) -> list[Bar]:
    shares = model.importances.tolist()
    return [
        Bar(model.features[at].name, shares[at], share_percent(shares[at]))
        for at in sorted(model.used, key=lambda at: -shares[at])
    ]


def _importances(model: Model) -> list[Section]:
    if len(model.used) < 2:
        return []
    about = _("The leading columns’ shares of all that the tree’s questions gain.")
    bars = importance_bars(model)[:_MOST_BARS]
    return [Section("importances", _("Which columns matter?"), about, bars=bars)]


def _depth(model: Model) -> list[Section]:
    curve, unseen = model.diagnostics.depth_curve, model.diagnostics.unseen
    if curve is None or not curve.seen:
        return []
    numeric = model.target.numeric
    own = (unseen.r2 if numeric else unseen.accuracy) if unseen else None
    measure = "R²" if numeric else _("Accuracy")
    if model.target.median:
        measure = _("Share of the error removed")
        own = 1 - unseen.error / unseen.baseline if unseen and unseen.baseline else None
    chart = Chart(
        name=_("Score on seen and unseen rows at each depth"),
        caption=_("An unpruned tree, cut at each depth"),
        x_name=_("Depth"),
        y_name=measure,
        series=[
            Series(range(len(curve.seen)), curve.seen, _("Rows it has seen"), dashed=True),
            Series(range(len(curve.unseen)), curve.unseen, _("Rows it has not seen")),
        ],
        mark=(model.depth, own),
        mark_name=_("this tree: depth {depth}").format(depth=whole(model.depth)),
        percent=not numeric,
    )
    about = _(
        "A deeper tree always does better on the rows that it has seen. What counts is the rows "
        "that it has not: once that line stops rising, more questions only memorise."
    )
    return [Section("depth", _("Learning or memorising?"), about, charts=[chart])]

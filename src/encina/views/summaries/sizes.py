"""The pruning path: size against loss on held-out rows, and the option that gives each size."""

from typing import Any, NamedTuple

import numpy as np

from encina.errors import Option
from encina.model.diagnostics import PruningPath
from encina.model.model import Model
from encina.runtime.language import _, fixed, ngettext, whole
from encina.views.summaries.parts import Chart, Section, Series, Span, TextTable, Tone

_MOST_ROWS = 14


class SizesSummary(NamedTuple):
    section: Section
    shares: list[float]  # each row's loss, as a share of the highest


def path_records(model: Model) -> list[dict[str, Any]]:
    path = model.diagnostics.pruning_path or PruningPath((), (), ())
    rows = zip(path.leaves, path.losses, path.errors, strict=True)
    return [dict(zip(("leaves", "loss", "standard_error"), row, strict=True)) for row in rows]


def sizes_sections(model: Model) -> list[Section]:
    return [summarise_sizes(model).section] if model.diagnostics.pruning_path else []


def no_path_text() -> str:
    return _(
        "This tree has no sizes to compare: it was not pruned on held-out rows, "
        "or it had no question to prune."
    )


def summarise_sizes(model: Model) -> SizesSummary:
    title = _("How many leaves?")
    if (path := model.diagnostics.pruning_path) is None:
        return SizesSummary(Section("sizes", title, no_path_text()), [])
    lowest, own = int(np.argmin(path.losses)), model.n_leaves
    listed = path.has_tree and own in path.leaves
    # Far past the best size, the rest would squeeze the part that matters.
    near = int(np.searchsorted(path.leaves, max(3 * own, 2 * path.leaves[lowest], 12))) + 1
    shown = _spread(path, near, {lowest, min(int(np.searchsorted(path.leaves, own)), near - 1)})
    rows = []
    for at in shown:
        leaves = path.leaves[at]
        marks = [_("lowest")] * (at == lowest) + [_("this tree")] * (listed and leaves == own)
        tone: Tone = "strong" if marks else ""
        loss = f"{fixed(path.losses[at], 3)} ± {fixed(path.errors[at], 3)}"
        cells = whole(leaves), loss, str(Option("leaves", leaves)), ", ".join(marks)
        rows.append([Span(cell, tone) for cell in cells])
    size = ngettext("this tree: {leaves} leaf", "this tree: {leaves} leaves", own)
    chart = Chart(
        name=_("Loss on held-out rows at each size"),
        caption=_("The greedy tree, pruned to each size"),
        x_name=_("Leaves"),
        y_name=_("Loss"),
        series=[Series(path.leaves[:near], path.losses[:near])],
        mark=(own, path.losses[path.leaves.index(own)] if listed else None),
        mark_name=size.format(leaves=whole(own)),
    )
    about = _(
        "The loss on held-out rows at each size, as a share of the smallest tree’s, ± its "
        "standard error. Sizes within that margin do about as well. To overrule the choice, grow "
        "the tree again with a row’s option."
    )
    grid = TextTable([_("Leaves"), _("Loss"), _("Option"), _("Note")], rows, (0, 1))
    section = Section(
        "sizes",
        title,
        about,
        [] if listed else _lines(model),
        (),
        grid,
        [chart],
        pages_only=True,
    )
    highest = max(path.losses[at] for at in shown) or 1
    return SizesSummary(section, [path.losses[at] / highest for at in shown])


def _spread(path: PruningPath, near: int, wanted: set[int]) -> list[int]:
    """The rows to list: some of the first `near`, closer together at small sizes, and the last."""
    sizes, last = path.leaves[:near], len(path.leaves) - 1
    steps = np.searchsorted(sizes, np.geomspace(sizes[0], sizes[-1], _MOST_ROWS).round()).tolist()
    some = range(len(sizes)) if len(sizes) <= _MOST_ROWS else steps
    return sorted({min(at, last) for at in (*some, *wanted, last)})


def _lines(model: Model) -> list[str]:
    line = ngettext(
        "This tree has {leaves} leaf.", "This tree has {leaves} leaves.", model.n_leaves
    )
    note = _("The options do not look ahead, so one of the same size may ask other questions.")
    return [" ".join([line.format(leaves=whole(model.n_leaves)), *[note] * model.method.searched])]

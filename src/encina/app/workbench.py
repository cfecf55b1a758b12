"""The screen where a tree is built by hand. It needs only a `Builder`, and fits under any path."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from encina.app.adjusting import Adjuster, group_of
from encina.app.diagram import NodeAddress, diagram
from encina.app.jobs import Worker
from encina.app.pages import Call, get, link, page, post, redirect, unusable
from encina.app.preview import cells_of
from encina.builder import Builder
from encina.errors import EncinaError
from encina.model.model import Model
from encina.model.splits import Form
from encina.model.statistics import Metrics, ScoredSplit
from encina.runtime.language import _, ngettext, rounded, whole
from encina.views.summaries import wording
from encina.views.summaries.comparison import compare
from encina.views.summaries.evidence import evidence_sections
from encina.views.summaries.parts import Section

_USUAL_QUESTIONS, _MOST_QUESTIONS, _MOST_ROWS = 8, 200, 50


@dataclass(eq=False)
class Workbench:
    builder: Builder
    address: str  # where its routes are mounted, with no slash at the end
    show_unseen: bool = True  # if not, no page tells anything of the rows kept back
    automatic: bool = True  # whether Encina may be asked to grow or resize the tree
    template: str = "workbench.html"  # or one that extends it
    values: dict[str, Any] = field(default_factory=dict)  # more for the template
    edited: Callable[[], object] = lambda: None  # called after each edit
    revision: int = 0  # counts edits, so that one made from an outdated page is noticed

    def __post_init__(self) -> None:
        self.worker = Worker(f"{self.address}/cancel")

    def prepare(self) -> None:
        """Do now the slow work that its first page needs."""
        if self.judges:
            _ready = self.builder.automatic, self.builder.depth_curve

    @property
    def judges(self) -> bool:
        unseen = self.builder.model.diagnostics.unseen
        return self.show_unseen and unseen is not None and not unseen.too_small


def workbench_routes(prefix: str, find: Callable[[Call], Workbench]) -> list[Route]:
    """`find` gives the visitor's workbench, or raises `Detour`."""

    def at_bench(handler: Callable[[Call, Workbench], Response]) -> Callable[[Call], Response]:
        def handle(call: Call) -> Response:
            bench = find(call)
            with bench.worker.lock:
                bench.worker.settle(call)
                return handler(call, bench)

        return handle

    def cancel(call: Call) -> Response:
        bench = find(call)
        return bench.worker.cancel(bench.address)

    return [
        get(prefix, at_bench(_show)),
        get(f"{prefix}/try", at_bench(_try)),
        post(f"{prefix}/edit", at_bench(_edit)),
        post(f"{prefix}/cancel", cancel),
    ]


def _score_text(score: Metrics) -> str:
    if score.accuracy is None:
        return f"± {rounded(score.error, 3)}"
    return wording.share_percent(score.accuracy, int(score.rows >= 2_000))


def _leaves_text(model: Model) -> str:
    line = ngettext("{count} leaf", "{count} leaves", model.n_leaves)
    return line.format(count=whole(model.n_leaves))


def _figures(bench: Workbench) -> list[tuple[str, str]]:
    """Each score, and what it is of."""
    builder, model = bench.builder, bench.builder.model
    seen, unseen = _("right on {rows} it has seen"), _("right on {rows} it has not seen")
    if model.target.numeric:
        seen, unseen = _("error on {rows} it has seen"), _("error on {rows} it has not seen")
    figures = [(_score_text(builder.seen), seen.format(rows=wording.rows_text(model.rows(0))))]
    if bench.judges:
        own, other = model.diagnostics.unseen, builder.automatic
        assert own is not None and other.unseen is not None
        beside = _("Encina’s tree on those, with {leaves}").format(leaves=_leaves_text(other.model))
        figures += [
            (_score_text(own), unseen.format(rows=wording.rows_text(own.rows))),
            (_score_text(other.unseen), beside),
        ]
    return figures


def _sizes(bench: Workbench) -> Section | None:
    if not (bench.judges and bench.automatic):
        return None
    model = bench.builder.model
    diagnostics = replace(model.diagnostics, depth_curve=bench.builder.depth_curve)
    sections = evidence_sections(replace(model, diagnostics=diagnostics))
    return next(section for section in sections if section.key == "depth")


def _adjuster(call: Call, bench: Workbench, node: int) -> tuple[list[ScoredSplit], Adjuster | None]:
    """The node's questions, and the one that is open: that asked for, its own, or the best."""
    builder, model = bench.builder, bench.builder.model
    path, own = model.node_path(node), model.split(node)
    ranking = builder.rank(path)
    questions = list(ranking)
    starts = {one.column: one.split for one in questions}
    if own is not None and own.form is not Form.EACH:
        starts[own.column] = own
    first = own or ranking.recommended or next(iter(questions), None)
    start = starts.get(call.fields.get("column", first.column if first else ""))
    return questions, Adjuster(builder, path, start, call) if start else None


def _show(call: Call, bench: Workbench) -> Response:
    builder, model = bench.builder, bench.builder.model
    place = NodeAddress.asked(call, model)
    node = place.node(model)
    questions, adjuster = _adjuster(call, bench, node)
    most = _MOST_QUESTIONS if "all" in call.query else _USUAL_QUESTIONS
    opened = adjuster.column if adjuster else None
    listed = [one for at, one in enumerate(questions) if at < most or one.column == opened]
    comparison = compare(listed, model.split(node), model.target, model.method.criterion)
    rows = builder.rows(model.node_path(node), _MOST_ROWS) if "rows" in call.query else None
    return page(
        call,
        bench.template,
        **bench.values,
        bench=bench,
        problem=bench.worker.problem,
        model=model,
        place=place.query,
        diagram=diagram(call, model, place, bench.address),
        size=_leaves_text(model),
        figures=_figures(bench),
        sizes=_sizes(bench),
        here=group_of("", model.stats(node), model.target),
        asked=model.split(node),
        mixed=model.impurity(node) > 0,
        questions=list(zip(listed, comparison.rows, strict=True)),
        measure=wording.measure_name(model.method.criterion),
        notes=comparison.notes,
        unlisted=len(questions) - len(listed),
        every=call.query.get("all"),
        adjuster=adjuster,
        rows=None if rows is None else cells_of(rows),
    )


def _try(call: Call, bench: Workbench) -> Response:
    model = bench.builder.model
    node = NodeAddress.asked(call, model).node(model)
    adjuster = _adjuster(call, bench, node)[1]
    if adjuster is None:
        raise unusable()
    return page(call, "trial.html", adjuster=adjuster, asked=model.split(node))


def _edit(call: Call, bench: Workbench) -> Response:
    builder, model, worker = bench.builder, bench.builder.model, bench.worker
    place, action = NodeAddress.asked(call, model), call.fields.get("action", "")
    node = place.node(model)
    path, back = model.node_path(node), link(bench.address, **place.query)
    if call.number("revision") != bench.revision:
        worker.problem = _("The tree had changed in another tab. This is how it stands now.")
        return redirect(back)
    adjuster = _adjuster(call, bench, node)[1] if action in ("split", "fan") else None
    edits: dict[str, Callable[[], None]] = {
        "prune": lambda: builder.prune(path),
        "undo": builder.undo,
        "redo": builder.redo,
    }
    if bench.automatic:
        edits["grow"] = lambda: builder.grow(path)
        edits["resize"] = lambda: builder.resize(call.number("depth"))
    if adjuster is not None:
        edits["split"] = lambda: builder.split(path, adjuster.split)
        edits["fan"] = lambda: builder.split(path, adjuster.column)
    if action not in edits:
        raise unusable()

    def edit(_job: object = None) -> None:
        edits[action]()
        bench.revision += 1
        bench.edited()

    worker.problem = None
    if action in ("grow", "resize"):
        worker.start(_("Growing the tree"), edit, back)
    else:
        try:
            edit()
        except EncinaError as error:
            worker.problem = str(error)
    return redirect(back)

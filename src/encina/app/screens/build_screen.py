"""The workbench, as a step of a project."""

from starlette.responses import Response

from encina.app.jobs import Job
from encina.app.pages import Call, Detour, redirect
from encina.app.project import Project
from encina.app.screens.saving import script_of
from encina.app.workbench import Workbench
from encina.builder import Builder
from encina.runtime.language import _

# The fewest rows, and the share kept back: at least the 30 rows that a score needs.
_SHARES = ((120, 0.25), (90, 1 / 3))


def bench_of(call: Call, project: Project) -> Workbench:
    """It opens on the automatic tree, grown without the rows kept back. Undo gives one leaf."""
    table, result, back = project.table(call), project.result(call), f"{project.address}/goal"
    rows = len(project.survey(call).answers)

    def work(_job: Job) -> None:
        result.hold_out = next((share for fewest, share in _SHARES if rows >= fewest), 0.0)
        builder = Builder(table, hold_out=result.hold_out, **result.options)
        builder.grow(())
        bench = Workbench(builder, f"{project.address}/build", template="building.html")
        bench.values = {"project": project, "step": "build", "script": script}
        bench.prepare()
        result.bench = bench

    def script() -> str:
        return script_of(project, result, result.bench.builder.steps if result.bench else [])

    if result.bench is None:
        project.worker.run(call, _("Keeping rows back, and growing without them"), work, back)
    if result.bench is None:
        raise Detour(redirect(back))
    return result.bench


def use(call: Call, project: Project) -> Response:
    """From here on, the list and the saved files come from the tree built by hand."""
    bench, result = bench_of(call, project), project.result(call)

    def work(_job: Job) -> None:
        with bench.worker.lock:
            result.by_hand, result.steps = bench.builder.tree.model, bench.builder.steps

    bench.worker.settle(call)
    project.worker.start(_("Finishing the tree"), work, bench.address)
    return redirect(f"{project.address}/tree")

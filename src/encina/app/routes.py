"""Every address of the app, and the handler that answers it."""

from collections.abc import Callable
from functools import partial

from starlette.responses import Response
from starlette.routing import BaseRoute

from encina.app.pages import Call, get, post, redirect, shell_routes
from encina.app.project import Project, Projects
from encina.app.screens import (
    build_screen,
    goal_screen,
    list_screen,
    review_screen,
    saving,
    start_screen,
    table_screen,
    teaching,
    tree_screen,
)
from encina.app.workbench import Workbench, workbench_routes
from encina.errors import EncinaError

_WORK = "/work/{number:int}"


def routes(projects: Projects) -> list[BaseRoute]:
    def within(handler: Callable[[Call, Project], Response]) -> Callable[[Call], Response]:
        def handle(call: Call) -> Response:
            project = projects.find(call)
            with project.worker.lock:
                project.worker.settle(call)
                if call.request.method != "POST":
                    return handler(call, project)
                project.worker.problem = None
                try:
                    return handler(call, project)
                except EncinaError as error:
                    project.worker.problem = str(error)
                    return project.back(call)

        return handle

    def bench(call: Call) -> Workbench:
        project = projects.find(call)
        with project.worker.lock:
            project.worker.settle(call)
            return build_screen.bench_of(call, project)

    def cancel(call: Call) -> Response:
        project = projects.find(call)
        return project.worker.cancel(f"{project.address}/table")

    return [
        *shell_routes(),
        get("/", partial(start_screen.show, projects=projects)),
        post("/files", partial(start_screen.take_files, projects=projects)),
        post("/cells", partial(start_screen.take_cells, projects=projects)),
        post("/example", partial(start_screen.take_example, projects=projects)),
        post(f"{_WORK}/close", partial(start_screen.close, projects=projects)),
        post(f"{_WORK}/cancel", cancel),
        get(_WORK, within(lambda _call, project: redirect(f"{project.address}/{project.step}"))),
        get(f"{_WORK}/table", within(table_screen.show)),
        post(f"{_WORK}/reading", within(table_screen.set_reading)),
        post(f"{_WORK}/kinds", within(table_screen.set_kinds)),
        post(f"{_WORK}/files", within(table_screen.take_later)),
        post(f"{_WORK}/fix", within(table_screen.fix)),
        get(f"{_WORK}/goal", within(goal_screen.show)),
        post(f"{_WORK}/goal", within(goal_screen.choose)),
        get(f"{_WORK}/tree", within(tree_screen.show)),
        post(f"{_WORK}/use-grown", within(tree_screen.use_grown)),
        post(f"{_WORK}/use-built", within(build_screen.use)),
        get(f"{_WORK}/teach", within(teaching.show)),
        post(f"{_WORK}/teach", within(teaching.begin)),
        get(f"{_WORK}/worksheets", within(teaching.save)),
        *workbench_routes(f"{_WORK}/build", bench),
        get(f"{_WORK}/list", within(list_screen.show)),
        get(f"{_WORK}/list/{{row:int}}", within(list_screen.show_row)),
        get(f"{_WORK}/list/save/{{form}}", within(list_screen.save)),
        post(f"{_WORK}/arrange", within(list_screen.arrange)),
        post(f"{_WORK}/own-rows", within(list_screen.use_own_rows)),
        get(f"{_WORK}/review", within(review_screen.show)),
        get(f"{_WORK}/save/{{form}}", within(saving.save)),
    ]

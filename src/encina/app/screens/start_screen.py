"""The first screen: give a table or a saved tree, or go back to work that is open."""

import re

from starlette.responses import Response

from encina import examples
from encina.app.pages import Call, page, redirect
from encina.app.project import Projects, Result
from encina.app.uploads import MOST_BYTES, Upload, files_in
from encina.errors import EncinaError
from encina.model import saved
from encina.runtime.language import _
from encina.table import NamedBytes

_SAVED_TREE = re.compile(rb'"encina"\s*:\s*"tree"')


def show(call: Call, projects: Projects, problem: str | None = None) -> Response:
    about = {
        "pupils": (_("Who will fail?"), _("360 simulated pupils")),
        "bikes": (_("Which days are busy?"), _("A simulated year of bike hire")),
        "lesson": (_("Small enough to check by hand"), _("Ten invented pupils")),
        "tennis": (_("Shall we play tennis?"), _("Quinlan’s fourteen days")),
    }
    return page(
        call,
        "start.html",
        400 if problem else 200,
        problem=problem,
        examples={examples.find(name).translated.name: words for name, words in about.items()},
        open=[*projects.open.values()][::-1],
        most_bytes=MOST_BYTES,
    )


def take_files(call: Call, projects: Projects) -> Response:
    try:
        files = files_in(call)
        if len(files) == 1 and _SAVED_TREE.search(files[0].data[:200]):
            model = saved.loads(files[0].data, files[0].name)
            project = projects.add(files[0].name)
            project.opened = Result({}, model)
            return redirect(f"{project.address}/tree")
    except EncinaError as error:
        return show(call, projects, str(error))
    return _begin(projects, files)


def take_cells(call: Call, projects: Projects) -> Response:
    return _begin(projects, [NamedBytes(_("pasted cells"), call.fields.get("cells", "").encode())])


def take_example(call: Call, projects: Projects) -> Response:
    return _begin(projects, f"example:{examples.find(call.fields.get('name', '')).name}")


def _begin(projects: Projects, source: list[NamedBytes] | str) -> Response:
    return redirect(f"{projects.of_table(Upload('table', source)).address}/table")


def close(call: Call, projects: Projects) -> Response:
    if project := projects.open.pop(call.request.path_params["number"], None):
        project.worker.cancel("/")
    return redirect("/")

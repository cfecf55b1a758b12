"""Downloads: the tree, its report, its picture and its code."""

from pathlib import PurePath
from typing import Any

from starlette.responses import Response

from encina.app import controls
from encina.app.pages import Call, download, unusable
from encina.app.project import Project, Result
from encina.errors import options_worded_by
from encina.model import saved
from encina.runtime.language import _
from encina.views.rendering import FORMATS, render


def stem_of(name: str) -> str:
    return PurePath(name).stem.removeprefix("example:")


def save(call: Call, project: Project) -> Response:
    result, form = project.grown(call), call.request.path_params["form"]
    name = stem_of(project.title)
    if upload := project.uploads.get("table"):
        name = _("{name}-tree").format(name=stem_of(upload.names[0]))
    if form == "json":
        return download(saved.dumps(result.model), f"{name}.json")
    if not FORMATS.get(form):
        raise unusable()
    with options_worded_by(controls.as_quotation):
        return download(render(result.model, form, whole=form == "svg"), f"{name}{FORMATS[form]}")


def script_of(project: Project, result: Result, steps: list[str] | None = None) -> str:
    """The Python that makes the tree in use, or the one that `steps` lead to."""
    if (upload := project.uploads.get("table")) is None:
        return f"import encina\n\ntree = encina.load({project.title!r})\nprint(tree)"
    steps = result.steps if steps is None and result.by_hand else steps
    keywords: dict[str, Any] = result.options | upload.reading
    if steps is not None and result.hold_out:
        keywords["hold_out"] = result.hold_out
    arguments = [repr(upload.names[0] if len(upload.names) == 1 else upload.names)]
    arguments += [f"{name}={value!r}" for name, value in keywords.items()]
    call = "(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"
    if steps is None:
        return f"import encina\n\ntree = encina.grow{call}\nprint(tree)"
    lines = [f"builder = encina.Builder{call}", *steps, "tree = builder.tree", "print(tree)"]
    return "import encina\n\n" + "\n".join(lines)

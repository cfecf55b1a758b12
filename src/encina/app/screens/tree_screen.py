"""The tree, how well it does, and why it asks what it asks."""

from starlette.responses import Response

from encina.app.adjusting import group_of
from encina.app.diagram import NodeAddress, diagram
from encina.app.pages import Call, redirect
from encina.app.project import Project
from encina.app.screens.saving import script_of
from encina.views.summaries import wording
from encina.views.summaries.node_summary import node_answer, node_working
from encina.views.summaries.tree_summary import summarise_tree


def show(call: Call, project: Project) -> Response:
    result = project.grown(call)
    model, address = result.model, f"{project.address}/tree"
    place = NodeAddress.asked(call, model) if "at" in call.query else None
    node = place.node(model) if place else 0
    split = model.split(node)
    return project.page(
        call,
        "tree.html",
        "tree",
        result=result,
        summary=summarise_tree(model),
        diagram=diagram(call, model, place, address),
        chosen=place is not None,
        question=split and wording.question_text(split, wording.MOST_CATEGORIES),
        here=group_of("", model.stats(node), model.target),
        answer=node_answer(model, node),
        working=node_working(model, node),
        first=node_working(model, 0),
        script=script_of(project, result),
    )


def use_grown(call: Call, project: Project) -> Response:
    project.result(call).by_hand = None
    return redirect(f"{project.address}/tree")

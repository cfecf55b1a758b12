"""Reports: single HTML files that work offline, about a tree or a ranking."""

from markupsafe import Markup

from encina.model.diagnostics import RankedSplits
from encina.model.discretion import discreet
from encina.model.model import Model
from encina.views.html.templating import render
from encina.views.summaries.listings import outline, rule_list, walk
from encina.views.summaries.ranking_summary import summarise_ranking
from encina.views.summaries.tree_summary import summarise_tree
from encina.views.svg.picture import Picture

# Shrunk to the space left on an A4 page, a whole tree of this size has text of about 7 points.
_WHOLE_ROOM = (1010, 860)
_TOP_ROOM = (960, 740)
_BRANCH_ROOM = (930, 1100)
# What a page opens to. A browser nests the outline's lists only so deep.
_MOST_NODES, _DEEPEST = 10_000, 100
_PICTURE_CATEGORIES = 6
_MOST_QUESTIONS, _MOST_WORKED = 200, 20


def tree_page(model: Model) -> str:
    """A summary that prints on one page, and then the evidence behind it."""
    model = discreet(model)  # a tree saved in format 1 holds all of its working
    picture = Picture(model, most=_PICTURE_CATEGORIES)
    plan = picture.fitted(_WHOLE_ROOM, _TOP_ROOM)
    branches = picture.branches(plan, _BRANCH_ROOM, _MOST_NODES, _DEEPEST)
    return render(
        "tree.html",
        summary=summarise_tree(model),
        picture=Markup(picture.draw(plan, role="group")),
        branches={top: Markup(picture.draw(part, role="group")) for top, part in branches.items()},
        outline=outline(
            model, (node for part in (plan, *branches.values()) for node in part.nodes)
        ),
        rules=rule_list(model),
        walk=walk(model),
    )


def ranking_page(ranked: RankedSplits) -> str:
    return render("ranking.html", summary=summarise_ranking(ranked, _MOST_QUESTIONS, _MOST_WORKED))


def ranking_fragment(ranked: RankedSplits) -> str:
    """A ranking for a notebook's cell: no script, and styles that reach nothing else."""
    return render("ranking-fragment.html", summary=summarise_ranking(ranked))

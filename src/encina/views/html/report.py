"""Reports: single HTML files that work offline, about a tree or a ranking."""

from markupsafe import Markup

from encina.model.diagnostics import RankedSplits
from encina.model.model import Model
from encina.views.html.templating import render
from encina.views.summaries import node_summary as explorer
from encina.views.summaries import notes as verdict
from encina.views.summaries import ranking_summary as advice
from encina.views.summaries import steps, wording
from encina.views.summaries import tree_summary as findings
from encina.views.summaries.comparison import compare, sweep_figures
from encina.views.summaries.rules import unforeseen_text
from encina.views.svg import charts
from encina.views.svg.picture import Picture

# Shrunk to the space left on an A4 page, a whole tree of this size has text of about 7 points.
_WHOLE_ROOM = (1010, 860)
_TOP_ROOM = (960, 740)
_PICTURE_CATEGORIES = 6
_MOST_QUESTIONS = 200
_MOST_IN_NOTEBOOK = 15
_MOST_WORKED = 20
_LONGEST_WORKING = 1000  # lines


def tree_page(model: Model) -> str:
    """A summary that prints on one page, and then the evidence behind it."""
    picture = Picture(model, most=_PICTURE_CATEGORIES)
    plan = picture.fitted(_WHOLE_ROOM, _TOP_ROOM)
    entries = explorer.outline(model, [item.node for item in plan.items if not item.others])
    curve = model.diagnostics.depth_curve
    return render(
        "tree.html",
        model=model,
        findings=findings,
        unforeseen_text=unforeseen_text,
        verdict=verdict,
        wording=wording,
        steps=steps,
        picture=Markup(picture.draw(plan, role="group")),
        entries=entries,
        walk=explorer.walk(model),
        sweeps=sweep_figures(model.diagnostics.sweeps, model.target),
        depth_chart=Markup(charts.depth_svg(model, curve)) if curve and curve.seen else None,
    )


def _listed(ranked: RankedSplits, most: int) -> list[int]:
    """The positions of the first questions, and of the recommended one wherever it is."""
    positions = range(len(ranked.questions))
    return [position for position in positions if position < most or position == ranked.recommended]


def _ranking_values(ranked: RankedSplits, most: int) -> dict[str, object]:
    positions = _listed(ranked, most)
    questions = [ranked.questions[position] for position in positions]
    chosen = None if ranked.recommended is None else ranked.questions[ranked.recommended].split
    return {
        "opening": advice.opening(ranked.everyone, ranked.target, ranked.criterion),
        "recommendation": advice.recommendation(ranked),
        "doubts": advice.doubts(ranked),
        "comparison": compare(questions, chosen, ranked.target, ranked.criterion),
        "unlisted": len(ranked.questions) - len(positions),
        "notes": [
            *advice.notes(ranked, positions),
            *verdict.left_out(ranked.set_aside, ranked.blank_targets),
            *verdict.data_cautions(ranked.binned, ranked.simulated),
        ],
    }


def ranking_page(ranked: RankedSplits) -> str:
    worked = []
    for position in _listed(ranked, _MOST_WORKED):
        scored = ranked.questions[position]
        lines = steps.arithmetic(ranked.everyone, scored, ranked.target, ranked.criterion)
        if len(lines) <= _LONGEST_WORKING:
            asked = advice.question_line(scored.split)
            worked.append((asked, lines, position == ranked.recommended))
    return render(
        "ranking.html",
        target=wording.target_text(ranked.target),
        simulated=ranked.simulated,
        sweeps=sweep_figures(ranked.sweeps, ranked.target),
        worked=worked,
        rounding_note=steps.rounding_note(),
        **_ranking_values(ranked, _MOST_QUESTIONS),
    )


def ranking_fragment(ranked: RankedSplits) -> str:
    """A ranking for a notebook's cell: no script, and styles that reach nothing else."""
    return render("ranking-fragment.html", **_ranking_values(ranked, _MOST_IN_NOTEBOOK))

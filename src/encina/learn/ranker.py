"""Which question separates the rows best?"""

from collections.abc import Sequence
from dataclasses import replace

from encina.errors import EncinaError
from encina.learn import significance, sweeps
from encina.learn.dataset import GROUPING_CHARGE, pose
from encina.learn.expressions import Typed, read_typed
from encina.learn.growth import Asked
from encina.learn.node_data import Place, SortedPlace
from encina.learn.pins import cannot_divide, read_request, resolve
from encina.model import impurity
from encina.model.diagnostics import RankedSplits
from encina.model.splits import Form
from encina.model.statistics import NodeStats, ScoredSplit
from encina.options import Options
from encina.runtime.language import _
from encina.runtime.threads import ThreadPool
from encina.table import Table


def rank(
    table: Table,
    options: Options,
    ask: Sequence[str] = (),
    column: str | None = None,
    thresholds: Sequence[str | float] = (),
) -> RankedSplits:
    """Each column's best question; or the questions in `ask`; or thresholds along `column`."""
    typed = typed_questions(table, ask, column, thresholds)
    wanted = [question.column for question in typed]
    with ThreadPool.for_work(table.rows * len(table.names), options.n_jobs) as pool:
        problem = pose(table, replace(options, use=tuple(wanted) or options.use), pool, wanted)
        place = SortedPlace(problem, pool, problem.sample)
        return rank_at(place, table, typed, along=column is not None)


def typed_questions(
    table: Table, ask: Sequence[str], column: str | None, thresholds: Sequence[str | float]
) -> list[Typed]:
    if ask and column is not None:
        raise EncinaError(_("Use either --ask or --column, not both."))
    if len(thresholds) and column is None:
        raise EncinaError(_("--thresholds needs --column to say which column they are for."))
    if column is None:
        return [read_typed(text, table) for text in ask]
    name = table.require(column)
    return [Typed(name, ">=", str(value)) for value in thresholds] or [Typed(name)]


def rank_at(place: Place, table: Table, typed: Sequence[Typed], *, along: bool) -> RankedSplits:
    """`table` is only for reading the values in `typed`."""
    problem, everyone = place.problem, place.everyone()
    ranked = RankedSplits(
        problem.target,
        problem.criterion,
        everyone,
        questions=(),
        recommended=None,
        set_aside=() if typed else problem.candidates.set_aside,
        blank_targets=problem.blank_targets,
        simulated=table.example is not None and table.example.simulated,
    )
    if along:
        return _along_column(ranked, place, table, typed)
    if typed:
        questions = [_score_typed(place, table, one, everyone) for one in typed]
        return _recommending(ranked, [questions[i] for i in significance.in_order(questions)])
    return _every_column(ranked, place)


def _every_column(ranked: RankedSplits, place: Place) -> RankedSplits:
    best = place.rate(place.problem.rules(wary=True))

    def score_best(asked: Asked) -> ScoredSplit:
        choices = int(asked.trial["choices"])
        return significance.with_chance(place.score(asked), ranked.everyone, choices, len(best))

    questions = place.pool.map(score_best, best)
    order, merits = significance.in_order(questions), [asked.trial["merit"] for asked in best]
    gains = any(question.gain for question in questions)
    return replace(
        ranked,
        questions=significance.with_ties([questions[i] for i in order]),
        recommended=order.index(merits.index(max(merits))) if gains else None,
        sweeps=sweeps.top_sweeps(place, [best[i].trial for i in order]),
    )


def _score_typed(place: Place, table: Table, typed: Typed, everyone: NodeStats) -> ScoredSplit:
    request = read_request(typed, table, place.problem)
    asked = resolve(request, place)
    if asked is None:
        raise cannot_divide(typed.column)
    scored = place.score(asked)
    if request.position in place.problem.candidates.wide and request.threshold is not None:
        scored = replace(scored, split=replace(scored.split, threshold=request.threshold))
    return significance.with_chance(scored, everyone, int(asked.trial["choices"]), 1)


def _along_column(
    ranked: RankedSplits, place: Place, table: Table, typed: Sequence[Typed]
) -> RankedSplits:
    name = typed[0].column
    request = read_request(Typed(name), table, place.problem)
    if not place.problem.candidates.features[request.position].dtype.numeric:
        message = _("{column} holds categories, so it has no thresholds. Try --ask {column}.")
        raise EncinaError(message.format(column=name))
    best = resolve(request, place)
    questions = sweeps.along(place, best.trial) if best else []
    if not best or not questions:
        raise cannot_divide(name)
    ranked = replace(ranked, sweeps=(sweeps.sweep_of(questions),))
    if typed[0].operator is None:
        choices = int(best.trial["choices"])
        questions = [
            significance.with_chance(one, ranked.everyone, choices, 1) for one in questions
        ]
    else:
        questions = [_score_typed(place, table, one, ranked.everyone) for one in typed]
    return _recommending(ranked, questions)


def _recommending(ranked: RankedSplits, questions: Sequence[ScoredSplit]) -> RankedSplits:
    """Recommend among questions that were given, where only extra branches win by chance."""
    everyone = ranked.everyone

    def discounted(scored: ScoredSplit) -> ScoredSplit:
        if scored.split.form is not Form.EACH or not scored.gain:
            return scored
        luck = impurity.chance_bits(len(scored.groups), False, True, len(everyone.counts))
        real = 1 - GROUPING_CHARGE * luck / (significance.evidence_bits(scored, everyone) or 1.0)
        return replace(scored, score=scored.score * max(real, 0.0))

    best = significance.in_order([discounted(scored) for scored in questions])[0]
    gains = any(question.gain for question in questions)
    return replace(
        ranked, questions=significance.with_ties(questions), recommended=best if gains else None
    )

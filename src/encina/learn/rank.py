"""Which question separates the rows best?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from encina import impurity
from encina.errors import EncinaError
from encina.evidence import Group, Ranked, Scored
from encina.language import _
from encina.learn import growth, scoring, sweeps
from encina.learn.asking import cannot_divide, read_request, resolve, score_asked
from encina.learn.growth import Asked
from encina.learn.problem import GROUPING_CHARGE, Problem, pose
from encina.learn.typed import Typed, read_typed
from encina.nodes import Form
from encina.options import Options
from encina.table import Table
from encina.threads import Crew


def rank(
    table: Table,
    options: Options,
    ask: Sequence[str] = (),
    column: str | None = None,
    thresholds: Sequence[str | float] = (),
) -> Ranked:
    """Each column's best question; or the questions in `ask`; or thresholds along `column`."""
    if ask and column is not None:
        raise EncinaError(_("Use either --ask or --column, not both."))
    if len(thresholds) and column is None:
        raise EncinaError(_("--thresholds needs --column to say which column they are for."))
    typed = [read_typed(text, table) for text in ask]
    if column is not None:
        name = table.require(column)
        typed = [Typed(name, ">=", str(value)) for value in thresholds] or [Typed(name)]
    wanted = [question.column for question in typed]
    with Crew.for_work(table.rows * len(table.names), options.n_jobs) as crew:
        problem = pose(table, replace(options, use=tuple(wanted) or options.use), crew, wanted)
        everyone = everyone_in(problem)
        ranked = Ranked(
            problem.target,
            problem.criterion,
            everyone,
            questions=(),
            recommended=None,
            set_aside=() if typed else problem.candidates.set_aside,
            blank_targets=problem.blank_targets,
            simulated=table.example is not None and table.example.simulated,
        )
        if column is not None:
            return _along_column(ranked, problem, table, typed, crew)
        if typed:
            questions = [_score_typed(problem, table, one, everyone, crew) for one in typed]
            return _recommending(ranked, [questions[i] for i in scoring.in_order(questions)])
        return _every_column(ranked, problem, crew)


def everyone_in(problem: Problem) -> Group:
    rows = problem.sample.row_numbers()
    return problem.truth.group(problem.truth.totals(rows, np.zeros(len(rows), np.int32), 1)[0])


def _every_column(ranked: Ranked, problem: Problem, crew: Crew) -> Ranked:
    sample = problem.sample
    root = growth.describe(sample, growth.root_of(sample), crew)
    rated = growth.rate(sample, root, 0, problem.rules(wary=True), crew, every=True)
    trials, rows = rated.trials[rated.trials["merit"] > -np.inf], sample.row_numbers()

    def score_trial(trial: np.void) -> Scored:
        scored = score_asked(problem, rows, Asked(trial, rated.members))
        return scoring.with_chance(scored, ranked.everyone, int(trial["choices"]), len(trials))

    questions = crew.map(score_trial, trials)
    order = scoring.in_order(questions)
    gains = any(question.gain for question in questions)
    return replace(
        ranked,
        questions=scoring.with_ties([questions[i] for i in order]),
        recommended=order.index(int(trials["merit"].argmax())) if gains else None,
        sweeps=sweeps.top_sweeps(problem, [trials[i] for i in order], crew),
    )


def _score_typed(
    problem: Problem, table: Table, typed: Typed, everyone: Group, crew: Crew
) -> Scored:
    request = read_request(typed, table, problem)
    asked = resolve(request, problem, problem.sample, crew)
    if asked is None:
        raise cannot_divide(typed.column)
    scored = score_asked(problem, problem.sample.row_numbers(), asked)
    if request.position in problem.candidates.wide and request.threshold is not None:
        scored = replace(scored, question=replace(scored.question, threshold=request.threshold))
    return scoring.with_chance(scored, everyone, int(asked.trial["choices"]), 1)


def _along_column(
    ranked: Ranked, problem: Problem, table: Table, typed: Sequence[Typed], crew: Crew
) -> Ranked:
    name = typed[0].column
    request = read_request(Typed(name), table, problem)
    if not problem.candidates.features[request.position].kind.ordered:
        message = _("{column} holds categories, so it has no thresholds. Try --ask {column}.")
        raise EncinaError(message.format(column=name))
    best = resolve(request, problem, problem.sample, crew)
    questions = sweeps.along(problem, best.trial) if best else []
    if not best or not questions:
        raise cannot_divide(name)
    ranked = replace(ranked, sweeps=(sweeps.sweep_of(questions),))
    if typed[0].operator is None:
        choices = int(best.trial["choices"])
        questions = [scoring.with_chance(one, ranked.everyone, choices, 1) for one in questions]
    else:
        questions = [_score_typed(problem, table, one, ranked.everyone, crew) for one in typed]
    return _recommending(ranked, questions)


def _recommending(ranked: Ranked, questions: Sequence[Scored]) -> Ranked:
    """Recommend among questions that were given, where only extra branches win by chance."""
    everyone = ranked.everyone

    def discounted(scored: Scored) -> Scored:
        if scored.question.form is not Form.EACH or not scored.gain:
            return scored
        luck = impurity.chance_bits(len(scored.groups), False, True, len(everyone.counts))
        real = 1 - GROUPING_CHARGE * luck / (scoring.evidence_bits(scored, everyone) or 1.0)
        return replace(scored, score=scored.score * max(real, 0.0))

    best = scoring.in_order([discounted(scored) for scored in questions])[0]
    gains = any(question.gain for question in questions)
    return replace(
        ranked, questions=scoring.with_ties(questions), recommended=best if gains else None
    )

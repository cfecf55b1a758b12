"""Score a hand-built tree, on the rows that it is built from and on those kept back."""

from dataclasses import replace

from encina.learn.competitors import with_competitors
from encina.learn.evaluation import metrics_of, score_held
from encina.learn.fit import diagnostics_of, finish, with_terms
from encina.learn.memory import MemoryBackend
from encina.learn.training import Training
from encina.model.arrays import TreeArrays
from encina.model.model import Model
from encina.model.statistics import Metrics


def finished(
    data: MemoryBackend, held: MemoryBackend | None, training: Training, *, competitors: bool
) -> Model:
    """A model whose unseen score comes from `held` alone."""
    diagnostics = diagnostics_of(data)
    if held is not None:
        scored = score_held(data, held, training, ranked=competitors)
        unseen = metrics_of(held, [scored], "holdout")
        diagnostics = replace(diagnostics, unseen=unseen)
    if competitors:
        diagnostics = with_competitors(diagnostics, training.tree, data)
    model = finish(data, training, diagnostics)
    return with_terms(model, data, training) if competitors else model


def seen_score(rows: MemoryBackend, tree: TreeArrays, shrinkage: float) -> Metrics:
    criterion = rows.dataset.criterion
    answers = criterion.answers(rows.dataset.estimates(tree, shrinkage))
    return rows.validator.metrics(criterion, rows.tally(tree, answers), "given", [])

"""Results as JSON. Only the `reason` texts change with the language."""

import json
import math
from collections.abc import Sequence
from typing import Any

from encina.model.diagnostics import RankedSplits, SetAside
from encina.model.model import Model
from encina.model.schema import DType, Target
from encina.model.splits import Form, Split
from encina.model.statistics import Metrics, NodeStats, ScoredSplit
from encina.runtime.language import speaking
from encina.views.summaries.impurities import words_for
from encina.views.summaries.sizes import path_records
from encina.views.summaries.wording import question_text, target_text, value_text, why_text

Record = dict[str, Any]


def dumps(record: Record) -> str:
    # Escaping everything beyond ASCII keeps terminal controls and direction marks as text.
    return json.dumps(_finite(record), indent=2, allow_nan=False)


def _finite(value: Any) -> Any:
    """JSON has no infinities, and the variance of huge numbers can be one."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _target_record(target: Target) -> Record:
    with speaking("en"):
        return {
            "target": target_text(target),
            "task": "regression" if target.numeric else "classification",
            "classes": list(target.classes),
            "flag": None if target.flag is None else target.classes[target.flag],
        }


def _left_out_record(set_aside: Sequence[SetAside], blank_targets: int) -> Record:
    return {
        "set_aside": [
            {"column": entry.column, "reason": why_text(entry.why), "code": entry.why.value}
            for entry in set_aside
        ],
        "blank_targets": blank_targets,
    }


def _group_record(group: NodeStats, criterion: str) -> Record:
    if group.counts:
        return {"rows": group.rows, "counts": list(group.counts), "entropy": group.entropy}
    answer = "median" if criterion == "absolute_error" else "mean"
    return {"rows": group.rows, answer: group.mean, words_for(criterion).key: group.entropy}


def _branch_names(question: Split) -> list[str | None]:
    if question.form is Form.EACH:
        return [*question.categories, *[None] * question.blanks_seen]
    return ["no", "yes"]


def question_record(scored: ScoredSplit, criterion: str) -> Record:
    question, names = scored.split, _branch_names(scored.split)
    with speaking("en"):
        record: Record = {"column": scored.column, "question": question_text(question)}
    if question.threshold is not None:
        is_number = question.dtype is DType.NUMBER
        record["threshold"] = (
            question.threshold if is_number else value_text(question.threshold, question.dtype)
        )
    if question.categories:
        record["categories"] = list(question.categories)
    return record | {
        "gain": scored.gain,
        "entropy_after": scored.entropy_after,
        "score": scored.score,
        "by_chance": scored.by_chance,
        "tied": scored.tied,
        "blanks_go_to": names[question.blank_branch],
        "groups": [
            {"answer": name} | _group_record(group, criterion)
            for name, group in zip(names, scored.groups, strict=True)
        ],
    }


def ranking_record(ranked: RankedSplits) -> Record:
    best = ranked.recommended
    return {
        **_target_record(ranked.target),
        **_group_record(ranked.everyone, ranked.criterion),
        "entropy": ranked.everyone.entropy,
        "criterion": ranked.criterion,
        "recommended": None if best is None else ranked.questions[best].column,
        "recommended_position": best,
        "questions": [question_record(scored, ranked.criterion) for scored in ranked.questions],
        **_left_out_record(ranked.set_aside, ranked.blank_targets),
        "binned": list(ranked.binned),
        "simulated": ranked.simulated,
    }


def score_record(score: Metrics, target: Target) -> Record:
    record: Record = {"rows": score.rows, "method": score.method}
    if target.numeric:
        record |= {"rmse": score.rmse, "r2": score.r2}
        record |= {"mae": score.mae} if target.median else {}
    else:
        record |= {
            "accuracy": score.accuracy,
            "recall": score.recall,
            "precision": score.precision,
            "auc": score.auc,
            "top_recall": score.top_recall,
            "classes": list(target.classes),
            "confusion": [list(row) for row in score.confusion],
        }
    return record | {
        "interval": [score.low, score.high],
        "baseline": score.baseline,
        "beats_baseline": score.beats_baseline,
        "too_small": score.too_small,
        "dealing": score.dealing.value,
        "dealt_by": score.dealt_by,
        "groups": score.groups,
    }


def tree_record(model: Model) -> Record:
    diagnostics, names = model.diagnostics, [model.features[at].name for at in model.used]
    return {
        **_target_record(model.target),
        "rows": model.rows(0),
        "leaves": model.n_leaves,
        "depth": model.depth,
        "columns_used": names,
        "importances": dict(zip(names, model.importances[list(model.used)].tolist(), strict=True)),
        "unseen": diagnostics.unseen and score_record(diagnostics.unseen, model.target),
        "pruning_path": path_records(model),
        "giveaway": diagnostics.leakage,
        "computed_from": list(diagnostics.computed_from),
        "copies": diagnostics.copies,
        "looked_ahead": list(diagnostics.looked_ahead),
        "monotonic": dict(model.method.monotonic),
        **_left_out_record(diagnostics.set_aside, diagnostics.blank_targets),
        "binned": list(diagnostics.binned),
        "simulated": diagnostics.simulated,
    }

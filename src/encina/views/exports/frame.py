"""A tree's nodes as a data frame."""

from typing import TYPE_CHECKING

import numpy as np

from encina.model.model import Model
from encina.views.exports.results import results_of
from encina.views.summaries import wording

if TYPE_CHECKING:
    import polars as pl


def nodes_frame(model: Model) -> "pl.DataFrame":
    """One row for each node, level by level. `node` is the number that `apply` gives."""
    import polars as pl

    nodes, every = model.nodes, range(len(model.nodes))
    asked = [model.split(node) for node in every]
    branches: list[str | None] = [None] * len(nodes)
    for node, question in enumerate(asked):
        for branch, child in enumerate(model.children(node)):
            branches[child] = wording.branch_text(question, branch) if question else None
    inner = nodes["branches"] > 0
    columns = [
        pl.Series("node", np.arange(len(nodes))),
        pl.Series("parent", [None, *nodes["parent"][1:].tolist()], pl.Int64),
        pl.Series("branch", branches, pl.String),
        pl.Series("depth", nodes["depth"], pl.Int64),
        pl.Series("leaf", ~inner),
        pl.Series("question", [q and wording.question_text(q) for q in asked], pl.String),
        pl.Series("column", [q and q.column for q in asked], pl.String),
        pl.Series("threshold", [q and q.threshold for q in asked], pl.Float64),
        pl.Series(
            "categories", [(q and list(q.categories)) or None for q in asked], pl.List(pl.String)
        ),
        pl.Series("rows", nodes["rows"]),
        pl.Series("weight", nodes["weight"]),
        pl.Series("impurity", nodes["cost"] / nodes["weight"]),
        pl.Series(
            "gain",
            np.where(inner, model.splits["gain"] / nodes["weight"], np.nan),
            nan_to_null=True,
        ),
        pl.Series("prediction", results_of(model, "prediction").values, strict=False),
    ]
    for position, label in enumerate(model.target.classes):
        name = wording.label_text(label)
        columns.append(pl.Series(f"rows_{name}", model.counts[:, position]))
        columns.append(pl.Series(f"probability_{name}", model.estimates[:, position]))
    return pl.DataFrame(columns)

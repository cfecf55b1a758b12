"""The functions that Python users call.

A `table` is a path or a list of them, `"example:NAME"`, a Polars, pandas, Arrow or Dask frame, or
a dict of columns.
"""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from encina.errors import EncinaError
from encina.model import impurity
from encina.options import GROWING, as_tuple, settings_of
from encina.runtime.language import _
from encina.tree import Tree

if TYPE_CHECKING:
    from encina.ranking import Ranking


def entropy(labels: Iterable[Any]) -> float:
    """The entropy of some labels, in bits. Blanks are left out."""
    import numpy as np

    from encina import table as tables

    if isinstance(labels, Mapping) or not isinstance(labels, Iterable):
        raise EncinaError(_('entropy takes one label for each row, such as ["a", "a", "b"].'))
    values = labels if hasattr(labels, "__array__") else list(labels)
    if not len(values):  # type: ignore[arg-type]
        return 0.0
    codes = tables.read({"labels": values}).column("labels", categorical=True).values
    return impurity.entropy(np.bincount(codes[codes >= 0]).tolist())


def rank(
    table: Any,
    target: str | None = None,
    *,
    ask: str | Iterable[str] = (),
    column: str | None = None,
    thresholds: Iterable[str | int | float] = (),
    **options: Any,
) -> "Ranking":
    """Which question separates the rows best? Each column's best question, best first.

    `target` is a column, or a condition on one such as `"G3<10"`. `ask` scores just those
    questions (`"weather"`, `"temp_c>=12"`, `"weather=sunny"`). `column` scores one column at
    `thresholds`, or all along it.

    Other options:

    - What to answer: `flag`, `labels`, `task`, `words`.
    - What to ask about: `ignore`, `use`, `categorical`, `multiway`.
    - How to score: `criterion`, `weight`, `count`, `group`,
      `class_weight`, `min_samples_leaf`, `n_jobs`.
    - How to read a file: `encoding`, `separator`, `decimal`, `date_order`, `header_row`,
      `sheet`, `exact_text`, `odd_rows`, `where`.
    """
    from encina.ranking import Ranking
    from encina.sources import open_source

    chosen, reading = settings_of(options | {"target": target}, without=GROWING)
    source = open_source(table, reading)
    return Ranking(source.rank(chosen, as_tuple(ask), column, as_tuple(thresholds)))


def grow(
    table: Any,
    target: str | None = None,
    *,
    max_depth: int | None = None,
    max_leaf_nodes: int | None = None,
    min_samples_leaf: int | float = 1,
    prune: bool = True,
    multiway: bool = False,
    search: bool | str = "auto",
    assess: bool = True,
    task: str | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Tree:
    """Grow a tree, choose its size by cross-validation, and score it on unseen rows.

    `target` is a column, or a condition on one such as `"G3<10"`. `prune=False` gives the
    textbook tree, and `assess=False` skips the score. A pruned tree looks ahead for better
    questions: `search=True` works harder at that, and `search=False` grows greedily.

    `leaves` overrules the size, with a row of `Tree.pruning_path`. `min_samples_leaf` may be a
    share of the rows, and `weight` a column or a number for each row.

    It also takes `rank`'s other options, and `first`, `miss_cost`, `min_samples_split`,
    `min_impurity_decrease`, `ccp_alpha`, and `seed` or `random_state`. `group` names a column whose
    rows are held out together, `time` judges on later rows, and `shuffle=True` deals rows at
    random regardless.
    """
    from encina.sources import open_source
    from encina.table import files_of

    named = {
        "target": target,
        "max_depth": max_depth,
        "max_leaf_nodes": max_leaf_nodes,
        "min_samples_leaf": min_samples_leaf,
        "prune": prune,
        "multiway": multiway,
        "search": search,
        "assess": assess,
        "task": task,
        "n_jobs": n_jobs,
    }
    chosen, reading = settings_of(options | named)
    inputs = files_of(table)
    return Tree(open_source(table, reading).fit(chosen), inputs=inputs)


def load(path: str | PathLike[str]) -> Tree:
    """Read a tree that `Tree.save` or `encina grow -o` wrote."""
    from encina.model import saved

    return Tree(saved.load(Path(path)))

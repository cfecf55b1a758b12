"""The public `Builder`: a tree made by hand, one node at a time."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from encina.builder.arguments import (
    Node,
    find_node,
    pin_of,
    require_feature,
    spelt,
    target_options,
    with_limits_of,
)
from encina.builder.judging import finished, seen_score
from encina.errors import EncinaError, EncinaWarning, Option
from encina.learn import pruning, ranker
from encina.learn.criteria.classification import SHRINKAGES
from encina.learn.editing import Editor, Subset, without_branches
from encina.learn.evaluation import depth_curve, losses_by_depth
from encina.learn.memory import MemoryBackend
from encina.learn.pins import cannot_divide, check_pin, resolve
from encina.learn.sizing import Size
from encina.learn.training import Training, train
from encina.model.arrays import TreeArrays
from encina.model.diagnostics import DepthCurve
from encina.model.model import Model
from encina.model.splits import NodePath, Split
from encina.model.statistics import Metrics, ScoredSplit
from encina.options import NUMERIC_CRITERIA, Options, as_tuple, settings_of
from encina.ranking import Ranking
from encina.runtime.language import _
from encina.runtime.threads import ThreadPool
from encina.sources import InMemory, open_source
from encina.table import Table, files_of
from encina.table.conditions import asked_expressions, read_expression
from encina.tree import Tree

if TYPE_CHECKING:
    import polars as pl

# Less than one row's worth, so a leaf's answer is always that of most of its rows.
_SHRINKAGE = 0.5
_DEEPEST = 20


@dataclass(frozen=True, eq=False)
class _Draft:
    tree: TreeArrays
    shrinkage: float
    call: str = ""  # the Python that made it from the draft before


class Builder:
    """Build a tree by hand. It takes `grow`'s options, and starts as one leaf or from `tree`.

    A node is its path of branch names, such as `()` or `("sunny", "yes")`. `hold_out` is the
    share of rows to keep back. Nothing is learnt from those, and only they score the tree.
    """

    _drafts: list[_Draft]
    _editor: Editor
    _inputs: list[Path]
    _options: Options
    _shrinkage: float
    _table: Table

    def __init__(
        self,
        table: Any,
        target: str | None = None,
        *,
        tree: Tree | None = None,
        hold_out: float = 0.0,
        **options: Any,
    ) -> None:
        if not isinstance(hold_out, Real) or not 0 <= hold_out <= 0.5:
            message = _("{option} must be a share from 0 to 0.5, not {value}.")
            raise EncinaError(message, option=Option("hold_out"), value=repr(hold_out))
        given = options | {"target": target}
        if tree is not None and target is None:
            given = target_options(tree.model.target) | options
        inherits = tree if "monotonic" not in given else None
        if inherits:
            given["monotonic"] = inherits.model.method.monotonic
        if tree is not None and tree.model.method.criterion in NUMERIC_CRITERIA:
            given.setdefault("criterion", tree.model.method.criterion)
        chosen, reading = settings_of(given)
        source, self._inputs = open_source(table, reading), files_of(table)
        if not isinstance(source, InMemory):
            raise EncinaError(_("Builder needs the table in memory, not on Dask. Use a sample."))
        names = tree.columns_used if tree else []
        asked = [read_expression(text, source.table) for text in (*names, *as_tuple(chosen.first))]
        with source.prepared(chosen, asked) as prepared:
            backend, self._table = prepared
        assert isinstance(backend, MemoryBackend)
        if inherits:
            backend = with_limits_of(inherits.model, backend)
        data = replace(backend, pool=ThreadPool(backend.pool.size))
        seen, held = (data.hold_out(hold_out) if hold_out else None) or (data, None)
        self._held: MemoryBackend | None = held
        self._editor = Editor(seen)
        self._options = seen.dataset.options
        self._shrinkage = _SHRINKAGE if chosen.prune else 0.0
        self._models: dict[tuple[_Draft, bool], Model] = {}
        self._undone: list[_Draft] = []
        self._drafts = [_Draft(self._editor.pinned({}), self._shrinkage)]
        if tree is not None:
            self._drafts = [self._starting(tree.model, data.rows)]
        elif chosen.first is not None:
            self.split((), chosen.first)
            del self._drafts[0]

    def _starting(self, model: Model, rows: int) -> _Draft:
        if self._held is not None and model.rows(0) == rows:
            return self._grown_again(model)
        splits = ((node, model.split(node)) for node in range(len(model.nodes)))
        arrays = self._editor.pinned({model.node_path(at): one for at, one in splits if one})
        dataset = self._editor.data.dataset

        def distance(shrinkage: float) -> float:
            estimates = dataset.estimates(arrays, shrinkage)
            alike = estimates.shape == model.estimates.shape
            return float(np.abs(estimates - model.estimates).sum()) if alike else 0.0

        # Until it is edited, a tree keeps the chances that it gave.
        return _Draft(arrays, min((self._shrinkage, 0.0, *SHRINKAGES), key=distance))

    def _grown_again(self, model: Model) -> _Draft:
        """A tree that has seen the rows kept back would be flattered by them."""
        if model.method.sizing == "hand":
            message = _("That tree was built on all of these rows, so leave out {option}.")
            raise EncinaError(message, option=Option("hold_out"))
        message = _("That tree had seen the rows kept back, so it was grown again without them.")
        warnings.warn(message, EncinaWarning, stacklevel=4)
        unpruned = {"prune": False, "max_leaf_nodes": model.n_leaves}
        changes = unpruned if model.method.sizing == "none" else {}
        arrays, training = self._editor.grow(self._arrays, 0, changes)
        return _Draft(arrays, training.size.shrinkage)

    # Looking

    @property
    def tree(self) -> Tree:
        """The tree as it stands. Its `unseen` comes from the rows kept back, or is None."""
        return Tree(self._model(self._drafts[-1], competitors=True), inputs=self._inputs)

    @property
    def model(self) -> Model:
        """What `tree` holds, without the report's evidence, which takes longer to gather."""
        return self._model(self._drafts[-1], competitors=False)

    @cached_property
    def automatic(self) -> Tree:
        """What Encina grows on the same rows, scored on the same rows kept back."""
        model = finished(self._editor.data, self._held, self._training, competitors=False)
        return Tree(model, inputs=self._inputs)

    @property
    def seen(self) -> Metrics:
        """The score on the rows that it is built from, which flatters it."""
        return seen_score(self._editor.data, self._arrays, self._drafts[-1].shrinkage)

    @cached_property
    def depth_curve(self) -> DepthCurve | None:
        """The score of each tree that `resize` gives; None if no rows are kept back."""
        if self._held is None:
            return None
        criterion = self._held.dataset.criterion
        losses = losses_by_depth(self._deep, self._held.node_sums(self._deep), criterion)
        return depth_curve([losses])

    def rank(
        self, node: Node = (), *, ask: str | Iterable[str] = (), column: str | None = None
    ) -> Ranking:
        """The questions inside a node, as `encina.rank` gives them for a table."""
        subset = self.subset(node)
        asked = asked_expressions(self._table, as_tuple(ask), column, ())
        for one in asked:
            require_feature(self._editor.data.dataset, one.column)
        if as_tuple(ask):
            return Ranking(ranker.rank(subset.node, self._table, asked))
        if column not in subset.rankings:
            along = column is not None
            subset.rankings[column] = ranker.rank(subset.node, self._table, asked, along=along)
        return Ranking(subset.rankings[column])

    def score(self, node: Node, question: str | ScoredSplit | Split) -> ScoredSplit:
        """What a question would gain at a node, without asking it."""
        at, (question, at_least, among) = self._find(node), spelt(question, None, None)
        data = self._editor.subset(self._arrays, at).node
        pin = pin_of(question, at_least, among, self._table, data)
        if (split := resolve(pin, data)) is None:
            raise cannot_divide(question)
        return data.score(split)

    def rows(self, node: Node = (), most: int | None = None) -> "pl.DataFrame":
        """The table's rows at a node, or the first `most`. Those kept back are never among them."""
        data = self.subset(node).among
        return self._table.take(data.table_rows(data.row_numbers[:most])).frame

    def subset(self, node: Node) -> Subset:
        return self._editor.subset(self._arrays, self._find(node))

    @property
    def steps(self) -> list[str]:
        """The edits that led here, as lines of Python."""
        return [f"builder.{draft.call}" for draft in self._drafts[1:]]

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    # Editing

    def split(
        self,
        node: Node,
        question: str | ScoredSplit | Split,
        *,
        at_least: float | str | None = None,
        among: Sequence[str | None] | None = None,
    ) -> None:
        """Ask a question at a node: one from `rank`, or `"weather"`, `"temp_c>=12"` and the like.

        A column's name may come with a threshold `at_least`, or the categories `among` which the
        answer is yes; `among=[None]` asks whether it is blank. The branches below the node go,
        unless this only moves its threshold or regroups its categories.
        """
        at, (question, at_least, among) = self._find(node), spelt(question, at_least, among)
        data = self._editor.subset(self._arrays, at).node
        pin = pin_of(question, at_least, among, self._table, data)
        check_pin(pin, data)
        arrays = self._editor.split(self._arrays, at, pin)
        for name, size in (
            ("max_depth", arrays.nodes["depth"][-1]),
            ("max_leaf_nodes", arrays.n_leaves),
        ):
            if size > (getattr(self._options, name) or np.inf):
                message = _("That would make the tree larger than {limit} allows.")
                raise EncinaError(message, limit=Option(name))
        named = {"at_least": at_least, "among": among}
        extra = "".join(f", {name}={value!r}" for name, value in named.items() if value is not None)
        self._keep(arrays, f"split({self._path(at)!r}, {question!r}{extra})")

    def prune(self, node: Node) -> None:
        """Make a node a leaf."""
        at = self._find(node)
        self._keep(without_branches(self._arrays, at), f"prune({self._path(at)!r})")

    def grow(self, node: Node = ()) -> None:
        """Let Encina grow, and size, all that lies below a node."""
        at, options = self._find(node), self._options
        call, bare = f"grow({self._path(at)!r})", without_branches(self._arrays, at)
        if at == 0:
            self._keep(self._training.tree, call, self._training.size.shrinkage)
            return
        # The limits are for the whole tree.
        used = {"max_depth": int(bare.nodes["depth"][at]), "max_leaf_nodes": bare.n_leaves - 1}
        left = {name: most - used[name] for name in used if (most := getattr(options, name))}
        room = all(amount > 0 for amount in left.values())
        self._keep(self._editor.grow(self._arrays, at, left)[0] if room else bare, call)

    def resize(self, depth: int) -> None:
        """Replace the whole tree with the textbook one, cut at a depth of up to 20."""
        if depth not in range(_DEEPEST + 1):
            raise EncinaError(_("The depth must be from 0 to {most}."), most=_DEEPEST)
        self._keep(
            pruning.cut(self._deep, self._deep.nodes["depth"] < depth), f"resize({depth})", 0
        )

    def undo(self) -> None:
        """Take back the last edit, if there is one."""
        if len(self._drafts) > 1:
            self._undone.append(self._drafts.pop())

    def redo(self) -> None:
        """Make again the last edit that was taken back, if there is one."""
        if self._undone:
            self._drafts.append(self._undone.pop())

    def __repr__(self) -> str:
        return repr(Tree(self.model)).replace("encina.Tree", "encina.Builder", 1)

    def _repr_html_(self) -> str:
        return Tree(self.model)._repr_html_()

    @property
    def _arrays(self) -> TreeArrays:
        return self._drafts[-1].tree

    @cached_property
    def _training(self) -> Training:
        return train(self._editor.data, {})

    @cached_property
    def _deep(self) -> TreeArrays:
        data = self._editor.data
        params = data.dataset.params(penalized=False)
        return pruning.cut(
            data.grow(params._replace(max_depth=min(params.max_depth, _DEEPEST)), {})
        )

    def _keep(self, arrays: TreeArrays, call: str, shrinkage: float | None = None) -> None:
        if shrinkage is None:
            shrinkage = self._shrinkage if len(arrays.nodes) == 1 else self._drafts[-1].shrinkage
        self._drafts.append(_Draft(arrays, shrinkage, call))
        self._undone.clear()

    def _path(self, node: int) -> NodePath:
        return self._editor.encoding.path_of(self._arrays, node)

    def _find(self, path: Node) -> int:
        return find_node(self._editor, self._arrays, path)

    def _model(self, draft: _Draft, *, competitors: bool) -> Model:
        if (key := (draft, competitors)) not in self._models:
            training = Training(draft.tree, draft.tree, Size("hand", shrinkage=draft.shrinkage))
            model = finished(self._editor.data, self._held, training, competitors=competitors)
            self._models = {old: kept for old, kept in self._models.items() if old[0] is draft}
            self._models[key] = model
        return self._models[key]

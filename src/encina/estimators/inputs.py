"""Take `X`, `y` and weights in every form that scikit-learn passes them."""

from collections.abc import Mapping
from functools import lru_cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from encina import table as tables
from encina.errors import EncinaError, Option
from encina.kernels.matrices import Matrix
from encina.learn.column_options import coded, ordered
from encina.learn.encoding import Encoding, numeric_info
from encina.learn.features import FeatureMatrix, lay_out, sift_frame
from encina.learn.identifiers import find_identifiers
from encina.learn.target import MOST_CLASSES, too_many_classes
from encina.learn.ties import UNTIED, Ties, find_ties
from encina.model.arrays import Floats
from encina.model.schema import DType, Feature, Target
from encina.options import Options
from encina.runtime.language import _, whole
from encina.runtime.threads import ThreadPool
from encina.table import Table
from encina.table.capacity import check_columns, check_memory
from encina.table.frames import of_pandas, pandas_labels
from encina.table.inference.values import library_of

_FEW_ROWS = 1_000


class Inputs(NamedTuple):
    """`X` as a matrix that float64 holds exactly, dense or CSR, or else as a table."""

    data: Matrix | Table
    names: tuple[str, ...]
    named: bool  # whether the names are the caller's own

    @property
    def rows(self) -> int:
        return self.data.rows if isinstance(self.data, Table) else int(self.data.shape[0])

    def name_of(self, column: Any) -> Any:
        """An option may give a column by its position."""
        if isinstance(column, bool | np.bool_) or not isinstance(column, Integral):
            return column
        if not -len(self.names) <= int(column) < len(self.names):
            message = _("X has no column at position {position}.")
            raise EncinaError(message, position=column)
        return self.names[int(column)]

    def directions(self, given: Any) -> dict[str, Any] | None:
        """`monotonic_cst` by name. It may have one direction for each column, or name some."""
        if given is None:
            return None
        if isinstance(given, Mapping):
            return {self.name_of(column): way for column, way in given.items()}
        if np.shape(given) != (len(self.names),) or not np.isin(given, (-1, 0, 1)).all():
            message = _("{option} needs a 1, 0 or -1 for each of the {count} columns, or a dict.")
            raise EncinaError(message, option=Option("monotonic_cst"), count=whole(len(self.names)))
        return dict(zip(self.names, np.asarray(given).tolist(), strict=True))

    def features(
        self, target: Target, answers: NDArray[Any], options: Options, pool: ThreadPool
    ) -> tuple[FeatureMatrix, Ties]:
        check_columns(len(self.names))
        if not isinstance(self.data, Table):
            if options.categorical or options.order:
                table = self._replace(data=by_position(self.data, self.names))
                return table.features(target, answers, options, pool)
            exact = np.float32 if np.can_cast(self.data.dtype, np.float32) else np.float64
            matrix, count = self.data, len(self.names)
            matrix = _canonical(matrix) if sparse.issparse(matrix) else np.asarray(matrix, exact)
            encoding = Encoding(_numbered(count)[1], numeric_info(count))
            return FeatureMatrix(encoding, matrix, source=self.data), UNTIED
        typed = self.data.columns(self.names, coded(self.data, options), options.n_jobs)
        columns = ordered(typed, self.data, options)
        # An unpruned tree is scikit-learn's, which asks about every column of numbers.
        suspects = [one for one in columns if options.prune or not one.dtype.numeric]
        identifiers = find_identifiers(suspects, answers, not target.numeric)
        kept, set_aside = sift_frame(columns, identifiers)
        ties = find_ties(self.data, options, columns, identifiers) if options.prune else UNTIED
        return lay_out(kept, self.rows, set_aside, pool), ties


def _canonical(matrix: Matrix) -> Matrix:
    """A copy in which each stored cell is a different one, and none is zero."""
    matrix = matrix.copy()
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix.astype(np.float64, copy=False)


@lru_cache(maxsize=8)
def _numbered(count: int) -> tuple[tuple[str, ...], tuple[Feature, ...]]:
    names = tuple(f"x{position}" for position in range(count))
    return names, tuple(map(Feature, names))


def read_inputs(given: Any) -> Inputs:
    if isinstance(given, np.ndarray):
        ready = type(given) is np.ndarray and given.ndim == 2 and given.size
        given = given if ready and given.dtype.kind in "fiub" else _checked_array(given)
    elif _is_frame(given):
        return _read_frame(given)
    elif sparse.issparse(given):
        given = check_array(given, "csr", dtype=None, ensure_all_finite=False, input_name="X")
    else:
        given = _checked_array(given)
    names, dtype = _numbered(given.shape[1])[0], given.dtype.kind
    if dtype in "fb" or (dtype in "iu" and max(int(given.max()), -int(given.min())) <= 2**53):
        return Inputs(given, names, named=False)
    return Inputs(by_position(given, names), names, named=False)


def few_numbers(given: Any, names: tuple[str, ...]) -> NDArray[Any] | None:
    """A short pandas frame with just these columns, as one array: far quicker than by column."""
    if library_of(given) != "pandas" or given.ndim != 2 or not 0 < len(given) <= _FEW_ROWS:
        return None
    return given.to_numpy() if tuple(pandas_labels(given)) == names else None


def _checked_array(given: Any) -> NDArray[Any]:
    if isinstance(given, np.ma.MaskedArray):
        given = np.ma.filled(given.astype(float), np.nan)
    elif sparse.issparse(given):
        # Only a tree that reads some columns as other than plain numbers needs it dense.
        check_memory("X", 8 * int(np.prod(given.shape)))
        given = given.toarray()
    elif isinstance(given, list | tuple) and np.asarray(given).dtype.kind in "US":
        # NumPy would turn the numbers beside the text into text as well.
        given = np.array(given, object)
    checked: NDArray[Any] = check_array(given, dtype=None, ensure_all_finite=False, input_name="X")
    return checked


def _is_frame(given: Any) -> bool:
    return hasattr(given, "columns") or (isinstance(given, Mapping) and not sparse.issparse(given))


def _labels(frame: Any) -> list[Any]:
    if library_of(frame) == "pandas":
        return pandas_labels(frame)
    return list(
        frame if isinstance(frame, Mapping) else getattr(frame, "column_names", frame.columns)
    )


def _read_frame(frame: Any) -> Inputs:
    labels = _labels(frame)
    named = all(isinstance(label, str) for label in labels)
    if named and library_of(frame) == "pandas":
        table = Table(of_pandas(frame, labels))  # it is read at once, and so needs no copy
    else:
        table = tables.read(frame) if named else by_position(frame, _numbered(len(labels))[0])
    if not table.rows or not labels:
        raise EncinaError(_("The table has no rows."))
    return Inputs(table, table.names, named)


def by_position(given: Any, names: tuple[str, ...]) -> Table:
    """A table that gives these names to the columns, in order."""
    columns = (
        [given[label] for label in _labels(given)] if _is_frame(given) else _checked_array(given).T
    )
    return tables.read(dict(zip(names, columns, strict=True)))


def split_outputs(given: Any) -> list[Any]:
    """Each column of `y`."""
    if given is None or (type(given) is np.ndarray and given.ndim == 1):
        return [given]
    if sparse.issparse(given):
        raise TypeError(_("y must be dense. Use y.toarray()."))
    if _is_frame(given):
        return [given[label] for label in _labels(given)] or [None]
    array = np.asarray(given)
    return list(array.T) if array.ndim == 2 and array.shape[1] else [given]


def _vector(given: Any, rows: int) -> NDArray[Any]:
    if given is None:
        raise EncinaError("This estimator requires y to be passed, but the target y is None.")
    vector: NDArray[Any] = given
    if not (type(given) is np.ndarray and given.ndim == 1 and given.dtype.kind != "c"):
        vector = column_or_1d(given)
    if len(vector) != rows:
        message = _("X has {rows} rows and y has {answers}. They need the same number.")
        raise EncinaError(message.format(rows=whole(rows), answers=whole(len(vector))))
    return vector


def _name_of(answers: Any) -> str:
    name = getattr(answers, "name", None)
    return name if isinstance(name, str) and name else "y"


def read_classes(given: Any, rows: int) -> tuple[Target, NDArray[Any], NDArray[Any]]:
    """The target, each row's class position, and the classes."""
    labels = _vector(given, rows)
    whole_numbers = labels.dtype.kind in "iub"
    if (
        whole_numbers
        and 0 <= labels.item(labels.argmin()) <= labels.item(labels.argmax()) < MOST_CLASSES
    ):
        present = np.bincount(labels.astype(np.intp, copy=False)).nonzero()[0]
        classes, positions = present.astype(labels.dtype), labels
        if present[-1] >= len(present):
            positions = present.searchsorted(labels)
    else:
        classes, positions = _distinct(labels)
    if len(classes) > MOST_CLASSES:
        raise too_many_classes(_name_of(given), len(classes))
    plain = classes.tolist()
    if labels.dtype.kind in "biuf":
        dtype = DType.BOOLEAN if labels.dtype.kind == "b" else DType.CODE
        names = [str(label).lower().removesuffix(".0") for label in plain]
    else:
        # A tree's own labels must be fit to save, so dates and the like become text.
        dtype, names = DType.TEXT, list(map(str, plain))
        plain = names
    return Target(Feature(_name_of(given), dtype, tuple(names)), tuple(plain)), positions, classes


def _distinct(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    if labels.dtype.kind != "O":
        if labels.dtype.kind == "f":
            check_classification_targets(_finite(labels))
        return np.unique(labels, return_inverse=True)
    # Hashing is far quicker than NumPy's sort of objects.
    values = labels.tolist()
    distinct = set(values)
    if not all(isinstance(label, str) for label in distinct):
        raise EncinaError(
            "Unknown label type: " + _("y mixes text with blanks or other values. Leave those out.")
        )
    positions = {label: position for position, label in enumerate(sorted(distinct))}
    return np.array(list(positions), object), np.fromiter(map(positions.get, values), np.intp)


def read_numbers(given: Any, rows: int) -> tuple[Target, Floats]:
    return Target(Feature(_name_of(given))), _finite(np.asarray(_vector(given, rows), np.float64))


def _finite(numbers: Floats) -> Floats:
    if not np.isfinite(numbers).all():
        raise EncinaError(_("Input y contains NaN or infinity. Leave those rows out."))
    return numbers

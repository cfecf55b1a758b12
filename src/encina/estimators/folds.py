"""Take scikit-learn's `groups` and `cv`, which say how to hold rows out to size a tree."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import check_cv

from encina import table as tables
from encina.errors import EncinaError, Option
from encina.learn.ties import Ties, groups_of
from encina.model.statistics import Dealing
from encina.runtime.language import _, whole


def given_ties(found: Ties, cv: Any, groups: Any, answers: NDArray[Any]) -> Ties:
    """What the caller says comes before what was `found` in the table."""
    rows = len(answers)
    if groups is not None:
        if np.shape(groups) != (rows,):
            message = _("{option} needs one value for each of the {rows} rows.")
            raise EncinaError(message, option=Option("groups"), rows=whole(rows))
        column = tables.read({"groups": groups}).column("groups")
        found = Ties(Dealing.GROUPS, column.name, groups_of(column, "groups"))
    if cv is None:
        return found
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise _no_folds()
        return found._replace(parts=min(int(cv), rows))
    folds = []
    for sides in check_cv(cv).split(np.empty((rows, 1)), answers, groups):
        seen, held = np.zeros((2, rows), np.bool_)
        seen[sides[0]], held[sides[1]] = True, True
        folds.append((seen, held))
    if not folds:
        raise _no_folds()
    return Ties(folds=folds)


def _no_folds() -> EncinaError:
    message = _("{option} must be a number of folds from 2 up, a splitter, or a list of splits.")
    return EncinaError(message, option=Option("cv"))

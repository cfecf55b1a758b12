"""Which question separates these rows best?

The public names load on first use, so that importing Encina costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from encina.api import entropy, grow, load, rank
    from encina.builder import Builder
    from encina.errors import EncinaError, EncinaWarning
    from encina.estimators import TreeClassifier as TreeClassifier
    from encina.estimators import TreeRegressor as TreeRegressor
    from encina.estimators import information_gain as information_gain
    from encina.ranking import Ranking
    from encina.runtime.language import speaking
    from encina.tree import Tree

# The estimators are not listed, so that `import *` works without scikit-learn.
__all__ = [
    "Builder",
    "EncinaError",
    "EncinaWarning",
    "Ranking",
    "Tree",
    "entropy",
    "grow",
    "load",
    "rank",
    "speaking",
]

_HOMES = {
    "Builder": "builder",
    "EncinaError": "errors",
    "EncinaWarning": "errors",
    "Ranking": "ranking",
    "Tree": "tree",
    "TreeClassifier": "estimators",
    "TreeRegressor": "estimators",
    "entropy": "api",
    "grow": "api",
    "information_gain": "estimators",
    "load": "api",
    "rank": "api",
    "speaking": "runtime.language",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

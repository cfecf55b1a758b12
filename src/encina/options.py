"""Everything that a user can choose, as two frozen bundles."""

from collections.abc import Mapping
from dataclasses import dataclass

from encina.schema import Label

CRITERIA = ("entropy", "gain_ratio", "gini")
TASKS = ("classification", "regression")
WORD_RULES = ("yes", "no", "skip")


@dataclass(frozen=True)
class Reading:
    """How to read a file, where the file itself does not settle it."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # "dmy", "mdy" or "ymd"
    header_row: int | None = None  # counted from one
    sheet: str | None = None
    exact_text: bool = False


@dataclass(frozen=True)
class Options:
    """What to learn and how."""

    # What to answer
    target: str | None = None
    flag: Label | None = None
    labels: tuple[str, ...] = ()  # a condition's names for (yes, no)
    task: str | None = None
    words: str | None = None  # what words among a condition's numbers count as
    # What to ask about
    ignore: tuple[str, ...] = ()
    use: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    # How much each row matters
    weight: str | None = None
    class_weight: Mapping[Label, float] | str | None = None
    miss_cost: float = 1.0
    # How to grow
    criterion: str = "entropy"
    multiway: bool = False
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: int = 1
    min_samples_split: int = 2
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    prune: bool = True
    first: str | None = None
    search: bool = False
    assess: bool = True
    # How to run
    seed: int = 0
    n_jobs: int | None = None

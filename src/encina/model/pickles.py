"""A pickled model carries a version, so that a later layout is refused and not misread."""

from typing import Any

from encina.errors import EncinaError
from encina.model.arrays import NODE, SPLIT, TreeArrays, copied
from encina.runtime.language import _

# A release that changes what a `Model` holds raises this, and migrates the earlier pickles.
VERSION = 2


def unfilled(cls: type, version: int) -> object:
    """What pickle goes on to fill."""
    if version > VERSION:
        raise EncinaError(_("This tree was pickled by a newer Encina. Upgrade Encina to open it."))
    return object.__new__(cls)


def packed(tree: TreeArrays) -> tuple[Any, ...]:
    """Without the training values beside each threshold: a pickle may be shared."""
    splits = copied(tree.splits)
    splits["below"] = splits["above"] = 0
    return tree.nodes, splits, tree.members, tree.sums


def unpacked(nodes: Any, splits: Any, members: Any, sums: Any) -> TreeArrays:
    """In this machine's byte order."""
    return TreeArrays.of(
        nodes.astype(NODE), splits.astype(SPLIT), members.astype("i4"), sums.astype("f8")
    )

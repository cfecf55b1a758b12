"""The flat arrays that hold a tree, shared by the kernels and the model."""

import numpy as np
from numpy.typing import NDArray

from encina.model.splits import Form

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Records = NDArray[np.void]


# A node's children are `branches` consecutive nodes from `first_child`, always after it. The
# categories that it lists are the sorted codes `members[first_member:][:member_count]`.
NODE = np.dtype(
    [
        ("threshold", np.float64),
        # The training values on each side of the threshold. Not saved: they are rows' own.
        ("below", np.float64),
        ("above", np.float64),
        # Impurity times weight, and how much of it the question removes.
        ("cost", np.float64),
        ("gain", np.float64),
        # What questions are compared by: the criterion, less any allowance for chance.
        ("merit", np.float64),
        ("weight", np.float64),
        ("mean", np.float64),
        ("rows", np.int64),
        ("start", np.int32),
        ("depth", np.int32),
        ("parent", np.int32),
        ("first_child", np.int32),
        ("branches", np.int32),
        ("form", np.int32),
        ("column", np.int32),
        ("first_member", np.int32),
        ("member_count", np.int32),
        ("blank_branch", np.int32),
        ("blanks_seen", np.int32),
        ("other_branch", np.int32),
        # How many values or categories the column offered here.
        ("choices", np.int32),
    ],
    align=True,
)

# The little that most rows need of a node, packed so that a large tree stays in the cache.
STEP = np.dtype([("threshold", np.float64), ("column", np.uint32), ("next", np.uint32)])


def steps_of(nodes: Records) -> Records:
    """A row goes to `next`, or one further if it reaches the threshold. NaN is any other form."""
    asks, steps = nodes["branches"] > 0, np.empty(len(nodes), STEP)
    thresholds = np.where(nodes["form"] == Form.AT_LEAST, nodes["threshold"], np.nan)
    # Every value reaches a leaf's threshold, which leads back to the leaf.
    steps["threshold"] = np.where(asks, thresholds, -np.inf)
    steps["next"] = np.where(asks, nodes["first_child"], np.arange(-1, len(nodes) - 1))
    steps["column"] = np.where(asks, nodes["column"], nodes["column"][0])
    return steps

"""A tree as it is routed when a row stops at a question that never saw its value."""

from collections.abc import Mapping, Sequence

import numpy as np

from encina.model.arrays import TreeArrays
from encina.model.splits import NO, YES, Form

# In place of a branch: the row stays at this node.
STOP = -1
# In place of a form: a split's ascending codes are followed in `members` by the branch of each.
SIDES = -1


def stopping(tree: TreeArrays, others: Mapping[int, Sequence[int]]) -> TreeArrays:
    """For routing only. `others` has the codes that training sent down each `NO` branch.

    At a `Form.AMONG` node that it lacks, the only category to stop is a new one, whose code is -1.
    """
    splits, asks = tree.splits.copy(), ~tree.is_leaf
    splits["blank_branch"][asks & (splits["blanks_seen"] == 0)] = STOP
    splits["other_branch"][asks & (splits["form"] == Form.EACH)] = STOP
    members, added = tree.members.tolist(), list[int]()
    among = np.flatnonzero(asks & (splits["form"] == Form.AMONG))
    for node, (first, count) in zip(
        among.tolist(), splits[["first_member", "member_count"]][among].tolist(), strict=True
    ):
        sides = dict.fromkeys(others[node], NO) if node in others else {-1: STOP}
        sides |= dict.fromkeys(members[first : first + count], YES)
        split = splits[node]
        split["form"], split["other_branch"] = SIDES, STOP if node in others else NO
        split["first_member"], split["member_count"] = len(members) + len(added), len(sides)
        added += [*sorted(sides), *(sides[code] for code in sorted(sides))]
    return TreeArrays.of(tree.nodes, splits, np.array(members + added, np.int32), tree.sums)

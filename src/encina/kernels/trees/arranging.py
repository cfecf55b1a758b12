"""Copy a tree level by level, so that its numbering does not show which thread grew what."""

import numpy as np

from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.primitives import prefetch
from encina.kernels.trees.growth import clear_split
from encina.model.arrays import Ints, Records, TreeArrays

# A node of the copy: its number in the original, and its new links.
PLACE = np.dtype([(name, np.int32) for name in ("source", "parent", "first_child", "first_member")])

_AHEAD = 24  # nodes
_LINE = 8  # sums in a line of the processor's cache


@kernel
def number_levels(tree: TreeArrays, asks: Ints, root: int, places: Records) -> tuple[int, int]:
    """Place the nodes that `asks` leaves reachable; if it is empty, all of them.

    Returns how many nodes and members there are.
    """
    count, listed, index = 1, 0, 0
    places[0]["source"], places[0]["parent"] = root, 0
    while index < count:
        ahead = places[min(index + _AHEAD, count - 1)]["source"]
        prefetch(tree.nodes, ahead)
        prefetch(tree.nodes, ahead + 1)  # a record may end in the next line of the cache
        place = places[index]
        node = tree.nodes[place["source"]]
        place["first_child"], place["first_member"] = 0, listed
        if node["branches"] and (not len(asks) or asks[place["source"]]):
            place["first_child"] = count
            for child in range(node["first_child"], node["first_child"] + node["branches"]):
                places[count]["source"], places[count]["parent"] = child, index
                count += 1
            if len(tree.members):
                listed += tree.splits[place["source"]]["member_count"]
        index += 1
    return count, listed


@kernel
def copy_nodes(tree: TreeArrays, places: Records, first: int, end: int, out: TreeArrays) -> None:
    for index in range(first, end):
        later = places[min(index + _AHEAD, end - 1)]
        ahead = later["source"]
        for record in range(ahead, ahead + 2):
            prefetch(tree.nodes, record)
            prefetch(tree.splits, record * (later["first_child"] > 0))  # a leaf's is not read
        for cell in range(0, tree.sums.shape[1] + _LINE - 1, _LINE):
            prefetch(tree.sums, ahead * tree.sums.shape[1] + cell)
        place, node, split = places[index], out.nodes[index], out.splits[index]
        source = place["source"]
        out.nodes[index] = tree.nodes[source]
        node["parent"], node["first_child"] = place["parent"], place["first_child"]
        for i in range(tree.sums.shape[1]):
            out.sums[index, i] = tree.sums[source, i]
        if place["first_child"]:
            out.splits[index] = tree.splits[source]
            for i in range(split["member_count"]):
                out.members[place["first_member"] + i] = tree.members[split["first_member"] + i]
            split["first_member"] = place["first_member"]
        else:
            node["branches"] = 0
            clear_split(split)

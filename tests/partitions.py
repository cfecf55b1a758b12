"""Which rows a tree keeps together."""

from encina.predict.routing import route


def rows_at_nodes(model, table):
    rows = [[] for _ in model.nodes]
    for row, leaf in enumerate(route(model, table)):
        for node in [leaf, *(node for node, _ in model.path(leaf))]:
            rows[node].append(row)
    return rows


def same_groups(ours, theirs):
    pairs = set(zip(ours.tolist(), theirs.tolist(), strict=True))
    return len(pairs) == len(set(ours.tolist())) == len(set(theirs.tolist()))

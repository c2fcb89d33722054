"""Which branches of a large tree are drawn, and which are folded."""

import heapq

from prunus.model.fitted import Model
from prunus.pruning.best_first import relative_gains


def unfolded(model: Model, max_leaves: int, max_depth: int, keep: int | None = None) -> set[int]:
    """Choose the splits to draw: those on the path to `keep`, then the ones that matter most."""
    tree = model.tree
    gains = relative_gains(tree)
    path = set(tree.path(keep)) if keep is not None else set()
    opened: set[int] = set()
    waiting = [(False, 0.0, 0)]
    while waiting:
        _, _, node = heapq.heappop(waiting)
        has_room = len(opened) + 1 < max_leaves and tree.depth[node] < max_depth
        if tree.is_split[node] and (has_room or node in path):
            opened.add(node)
            for child in (node + 1, int(tree.right[node])):
                heapq.heappush(waiting, (child not in path, -gains[child], child))
    return opened

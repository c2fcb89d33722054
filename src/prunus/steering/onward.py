"""Growing on from leaves. Each is fitted as a table of its own, with the model's options."""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.fit.folds import without_folds
from prunus.fit.pipeline import fit_part
from prunus.growing.sketch import Node, nodes_of
from prunus.model.fitted import Model, Steering
from prunus.steering.limits import options_at
from prunus.steering.recount import recount
from prunus.steering.rows import Workbench


def fit_at(bench: Workbench, rows: Array, depth: int, barred: set[int]) -> Model | None:
    """Fit a model on one node's rows, or return None where the limits allow no split."""
    allowed, options = set(bench.columns.tolist()) - barred, options_at(bench, rows, depth)
    if not (options and allowed):
        return None
    data = bench.data.take(rows)
    columns = (amend(x, left_out=i not in allowed) for i, x in enumerate(data.schema.columns))
    data = replace(data, schema=amend(data.schema, columns=tuple(columns)), column_order=None)
    if options.sizing.folds == "none" or not options.procedure.chooses_size:
        data = without_folds(data, options)
    return fit_part(data, options, replace(bench.workers, quiet=True))


def nodes_from(bench: Workbench, part: Model) -> list[Node]:
    """Return the nodes of a part's tree, with the columns and levels of the whole table."""
    return [
        replace(x, question=x.question.recoded(part.schema, bench.data.schema)) if x.question else x
        for x in nodes_of(part.tree)
    ]


def grafted(bench: Workbench, parts: dict[int, Model]) -> list[Node]:
    """Return the model's nodes, with each part in place of the leaf that it was fitted at."""
    nodes = nodes_of(bench.model.tree, bench.model.node_numbers)
    for leaf in sorted(parts, reverse=True):
        top, *rest = nodes_from(bench, parts[leaf])
        nodes[leaf : leaf + 1] = [replace(nodes[leaf], question=top.question), *rest]
    return nodes


def without_flat_splits(bench: Workbench, parts: dict[int, Model]) -> dict[int, Model]:
    """Return the parts without the splits under which all leaves would have one value.

    A monotone question higher up can hold them to that.
    """
    whole, kept = recount(bench, grafted(bench, parts), Steering()), {}
    tree = whole.tree
    for leaf, part in parts.items():
        start = int(np.argmax(whole.numbers == bench.model.node_numbers[leaf]))
        cut = part.cut.copy()
        for node, own in enumerate(np.flatnonzero(part.grown.reached(part.cut)), start):
            below = tree.subtree(node)
            cut[own] &= np.ptp(tree.value[below, -1][~tree.is_split[below]]) > 0
        kept[leaf] = replace(part, cut=cut)
    return kept

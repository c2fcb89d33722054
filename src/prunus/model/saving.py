"""Writing a model file."""

import math
from dataclasses import replace
from itertools import starmap, zip_longest

import msgspec
import numpy as np
from msgspec.structs import replace as amend

from prunus.common import bounds
from prunus.common.atomic import PathLike, write_file
from prunus.model.file_format import COPIED, OPTIONAL, VERSION, ModelFile, Node, Size, Split
from prunus.model.fitted import Model
from prunus.model.saved_options import options_to_plain
from prunus.model.sizes import Sizes


def largest_worth_trying(n_leaves: int) -> int:
    return max(4 * n_leaves, 16)


def trim(model: Model, sizes: Sizes, resizable: bool = True) -> tuple[Model, Sizes]:
    """Return a model and its sizes, cut down to what is worth saving.

    That is the chosen tree and its smaller sizes and, if `resizable`, the sizes with up to a few
    times its leaves.
    """
    if model.adjusted:
        own, stored = model.adjusted, model.adjusted_sizes
        smaller = tuple(
            size
            for size in stored
            if size.n_parts <= own.n_parts and set(size.starts) <= set(own.starts)
        )
        model = replace(model, adjusted_sizes=stored if resizable else smaller or (own,))
    if resizable:
        n_sizes = sizes.n_within(largest_worth_trying(model.n_leaves))
    else:
        strongest_dropped = sizes.collapse[~model.cut].max()
        n_sizes = int((sizes.penalty >= strongest_dropped).sum())
    cut = model.cut | sizes.cut(n_sizes - 1)
    for size in model.adjusted_sizes:
        cut |= model.cut_of(size)
    reached = model.grown.reached(cut)
    kept = Sizes(
        collapse=(sizes.collapse * cut)[reached],
        risk=sizes.risk[reached],
        loss=sizes.loss[reached],
        penalty=sizes.penalty[:n_sizes],
        held_out=sizes.held_out[:n_sizes],
    )
    grown, numbers = model.grown.apply_cut(cut), model.numbers[reached]
    return replace(model, grown=grown, cut=model.cut[reached], numbers=numbers, sizes=kept), kept


def _node(model: Model, sizes: Sizes, node: int) -> Node:
    tree, split = model.grown, None
    if tree.is_split[node]:
        threshold = float(tree.threshold[node])
        split = Split(
            column=int(tree.column[node]),
            blank="left" if tree.blank_left[node] else "right",
            others="left" if tree.others_left[node] else "right",
            collapse=float(sizes.collapse[node]),
            chosen=bool(model.cut[node]),
            threshold=threshold if math.isfinite(threshold) else None,
            trust=float(tree.trust[node]) if tree.trust[node] < 1 else None,
            levels=tuple(tree.listed_levels(node).tolist()) if tree.asks_levels[node] else None,
        )
    median = math.nan if tree.medians is None else float(tree.medians[node])
    return Node(
        number=int(model.numbers[node]),
        rows=int(tree.n_rows[node]),
        weight=float(tree.weight[node]),
        observed=tuple(tree.observed[node].tolist()),
        value=tuple(tree.value[node].tolist()),
        impurity=float(tree.impurity[node]),
        risk=float(sizes.risk[node]),
        loss=float(sizes.loss[node]),
        median=None if math.isnan(median) else median,
        split=split,
        **{name: x[node].tolist() for name in OPTIONAL if (x := getattr(tree, name)) is not None},
    )


def save_model(model: Model, sizes: Sizes, path: PathLike, resizable: bool = True) -> None:
    write_model(*trim(model, sizes, resizable), path)


def write_model(model: Model, sizes: Sizes, path: PathLike) -> None:
    write_file(path, model_file(model, sizes))


def model_file(model: Model, sizes: Sizes) -> bytes:
    """Return the bytes of a model's file, with every size that the model holds."""
    # For privacy, leave out the levels and typical values of columns that no split asks about.
    asked = {*np.unique(model.grown.column).tolist(), *model.used_columns}
    asked = asked.union(*(size.columns for size in model.adjusted_sizes))
    columns = tuple(
        column if index in asked else column.with_levels(())
        for index, column in enumerate(model.schema.columns)
    )
    file = ModelFile(
        format="prunus",
        version=VERSION,
        target=model.target,
        schema=amend(model.schema, columns=columns),
        options=options_to_plain(model.options),
        recipe=model.provenance,
        nodes=tuple(_node(model, sizes, node) for node in range(len(model.grown))),
        sizes=tuple(starmap(Size, zip_longest(sizes.penalty.tolist(), sizes.held_out))),
        costs=None if model.costs is None else model.costs.tolist(),
        bins=tuple(bins for bins in model.bins if bins.column in asked),
        fills=tuple(fill if index in asked else None for index, fill in enumerate(model.fills)),
        **{name: getattr(model, name) for name in COPIED},
    )
    content, remedy = msgspec.json.encode(file), "Prune the tree first."
    bounds.refuse_above(bounds.MAX_MODEL_BYTES, len(content), "Bytes in the model file", remedy)
    return content + b"\n"

"""Reading a model file. Compiled code trusts its indices, so every one is checked here."""

import math
import os
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.atomic import PathLike
from prunus.common.formats import label_text
from prunus.common.messages import InputError
from prunus.model.bins import Bins
from prunus.model.file_format import COPIED, OF_RATES, OPTIONAL, VERSION, ModelFile, Node, Split
from prunus.model.fitted import Model, Normal
from prunus.model.loading_adjustments import checked_steps
from prunus.model.migrations import RELEASED, decode_any_version
from prunus.model.saved_options import options_from_plain
from prunus.model.schema import DAY, FIRST_MOMENT, LAST_MOMENT, Schema, Target, round_times
from prunus.model.sizes import Sizes
from prunus.model.tree import LEVELS, Tree

_THRESHOLDS = {  # those that views can write, with the step after them
    "date": (FIRST_MOMENT, LAST_MOMENT - DAY),
    "datetime": (FIRST_MOMENT, LAST_MOMENT),
    "month": (-12 * 1969, 12 * 8030),
    "time": (0, DAY),
    "duration": (-(2**63), 2**63),
}
_LEAF = Split(column=0, blank="right", others="right", collapse=0.0, chosen=False)


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


def load_model(path: PathLike) -> Model:
    name = os.fspath(path)
    remedy = "prunus writes no model that large."
    bounds.refuse_above(bounds.MAX_MODEL_BYTES, os.path.getsize(path), f"Bytes in {name}", remedy)
    with open(path, "rb") as stream:
        content = stream.read(bounds.MAX_MODEL_BYTES)
    content = content.removeprefix(b"\xef\xbb\xbf")  # as some editors save it
    try:
        header = msgspec.json.decode(content, type=_Header)
        _require(header.format == "prunus", 'it does not say "format": "prunus"')
        if header.version <= VERSION:
            _require(header.version in RELEASED, f"no release wrote format {header.version}")
            return _model(decode_any_version(content, header.version))
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name} is damaged, or is not a prunus model: {error}") from None
    raise InputError(
        f"{name} was saved by a newer prunus (format version {header.version}; this one reads up "
        f"to {VERSION}). Upgrade prunus to open it."
    )


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise InputError(problem)


def _model(file: ModelFile) -> Model:
    _check_labels(file)
    _check_decision(file)
    tree = _tree(file)
    splits = [node.split or _LEAF for node in file.nodes]
    cut = np.array([split.chosen for split in splits])
    _require(tree.reached(cut)[cut].all(), "a chosen split lies under one that is not")
    numbers = np.array([node.number for node in file.nodes])
    _require(len(np.unique(numbers)) == len(numbers), "node numbers repeat")
    _require(len(file.fills) in (0, len(file.schema.columns)), "fills do not match the columns")
    for curve in file.curves:
        _require(len(curve.steps) == len(curve.train) == len(curve.held_out) > 0, "a bad curve")
        _require(curve.chosen is None or curve.chosen in curve.steps, "a bad curve")
    for _, column in file.steering.barred if file.steering else ():
        _require(0 <= column < len(file.schema.columns), "a barred column does not exist")
    for digest in file.digests:
        is_known = set(digest.columns) <= set(range(len(file.schema.columns)))
        _require(
            is_known and digest.bits and 0 <= digest.by_chance < digest.matched, "a bad digest"
        )
    if file.normal:
        _check_normal(file.normal, file.schema)
    model = Model(
        schema=file.schema,
        target=file.target,
        options=options_from_plain(file.options),
        provenance=file.recipe,
        grown=tree,
        cut=cut,
        numbers=numbers,
        costs=_costs(file, file.costs),
        sizes=_sizes(file, tree, np.array([split.collapse for split in splits])),
        fills=file.fills,
        bins=tuple(_checked_bins(bins, file) for bins in file.bins),
        **{name: getattr(file, name) for name in COPIED},
    )
    for step in checked_steps(model):
        _threshold(
            Split(step.column, "right", "right", 0, False, step.threshold, step.levels), file.schema
        )
    return model


def _check_labels(file: ModelFile) -> None:
    names = file.schema.names
    _require(0 < len(names) == len(set(names)), "column names repeat, or there are none")
    classes = (target.classes for target in (file.target, *file.target.outputs))
    for labels in (*classes, *(column.levels for column in file.schema.columns)):
        _require(len({label_text(label) for label in labels}) == len(labels), "labels repeat")
        _require(len({isinstance(label, str) for label in labels}) < 2, "labels mix types")
    for column in file.schema.columns:
        _require({level for _, level in column.variants} <= set(column.levels), "a stray spelling")
        _require(0 < column.step <= DAY and abs(column.first_year) < 10_000, "a bad unit of time")


def _shape(nodes: tuple[Node, ...]) -> tuple[Array, Array]:
    """Return each node's right child and depth, and refuse nodes that do not form one tree."""
    right, depth = [-1] * len(nodes), [0] * len(nodes)
    waiting: list[int] = []  # splits whose right child is still to come
    for index in range(1, len(nodes)):
        parent = index - 1
        if nodes[parent].split:
            waiting.append(parent)
        else:
            _require(waiting, "there are nodes after the tree's end")
            parent = waiting.pop()
            right[parent] = index
        depth[index] = depth[parent] + 1
    _require(nodes and not nodes[-1].split and not waiting, "the tree is incomplete")
    return np.array(right), np.array(depth)


def _threshold(split: Split, schema: Schema) -> float:
    _require(split.column < len(schema.columns), "a split names a column that does not exist")
    column = schema.columns[split.column]
    _require((split.levels is not None) == (column.kind == "category"), "a split of the wrong kind")
    if split.levels is not None:
        steps = pairwise((*split.levels, len(column.levels)))
        has_levels = column.levels or column.n_rare
        _require(has_levels and all(low < high for low, high in steps), "a bad list of levels")
        _require(split.threshold is None, "a split has both levels and a threshold")
        return math.nan
    if split.threshold is None:
        _require(split.blank == "right", "a split sends every row left")
        return math.inf
    if column.kind != "number":
        low, high = _THRESHOLDS[column.kind]
        _require(low <= split.threshold < high, "a date or time is out of range")
    return split.threshold


def _figures(file: ModelFile, times: Array) -> dict[str, Any]:
    """Return the optional figures that the nodes have, as arrays by name.

    Refuse a figure that only some nodes have, or that the target needs and the nodes lack.
    """
    target, figures = file.target, {}
    is_rate = len(target.names) > target.n_outputs
    is_number = not (is_rate or target.each_output[0].classes)
    shapes = {
        "variance": (target.n_outputs,),
        "class_rows": (target.width,),
        "predicted_survival": times.shape,
        "quantiles": (len(LEVELS),),
        "life_table": (3, len(times)),
        "at_risk": (len(round_times(float(times.max(initial=0)))),),
    }
    for name in set(OPTIONAL) - {"survival"}:
        each = [getattr(node, name) for node in file.nodes]
        is_needed = (is_rate and name in OF_RATES) or (is_number and name == "variance")
        if is_needed or any(x is not None for x in each):
            complete = all(x is not None and np.shape(x) == shapes.get(name, ()) for x in each)
            _require(complete, "some nodes lack their counts")
            figures[name] = np.array(each)
    return figures


def _check_values(target: Target, values: Array) -> None:
    parts = target.each_output
    ends = np.cumsum([part.width for part in parts])
    for part, shares in zip(parts, np.split(values, ends[:-1], axis=1), strict=True):
        _require(not part.outputs, "an output has outputs")
        _require(bool(part.classes) == bool(parts[0].classes), "outputs are of different kinds")
        if part.classes:
            valid = (shares >= 0).all() and np.allclose(shares.sum(axis=1), 1)
            _require(valid, "probabilities do not add up to 1")
    _require(len(target.names) == target.n_outputs or (values >= 0).all(), "a negative rate")


def _survival(file: ModelFile) -> Array | None:
    if not (follow_up := file.target.follow_up):
        return None
    curves = [node.survival or ((), ()) for node in file.nodes]
    for times, amounts in [(follow_up.times, follow_up.hazards), *curves]:
        _require(len(times) == len(amounts) > 0 and (np.diff(times) >= 0).all(), "a bad curve")
    return np.fromiter(map(np.array, curves), object)


def _tree(file: ModelFile) -> Tree:
    nodes, width = file.nodes, file.target.width
    right, depth = _shape(nodes)
    _require(all(len(node.observed) == len(node.value) == width for node in nodes), "a bad value")
    observed = np.array([node.observed for node in nodes])
    value = np.array([node.value for node in nodes])
    _check_values(file.target, np.vstack([observed, value]))
    splits, survival = [node.split or _LEAF for node in nodes], _survival(file)
    times = np.empty(0) if survival is None else survival[0][0]
    tree = Tree(
        column=np.array([node.split.column if node.split else -1 for node in nodes]),
        right=right,
        depth=depth,
        threshold=np.array([_threshold(n.split, file.schema) if n.split else 0.0 for n in nodes]),
        blank_left=np.array([split.blank == "left" for split in splits]),
        others_left=np.array([split.others == "left" for split in splits]),
        level_starts=np.cumsum([0, *(len(split.levels or ()) for split in splits)]),
        levels=np.array([level for split in splits for level in split.levels or ()], np.int64),
        n_rows=np.array([node.rows for node in nodes]),
        weight=np.array([node.weight for node in nodes]),
        observed=observed,
        impurity=np.array([node.impurity for node in nodes]),
        value=value,
        trust=np.array([1.0 if split.trust is None else split.trust for split in splits]),
        survival=survival,
        medians=None if survival is None else np.array([node.median for node in nodes], float),
        **_figures(file, times),
    )
    _require(not tree.drops(tree.n_rows).any(), "children's rows do not add up to their parent's")
    _require((np.abs(tree.drops(tree.weight)) <= 1e-6 * tree.weight).all(), "weights do not add up")
    return tree


def _sizes(file: ModelFile, tree: Tree, collapse: Array) -> Sizes:
    penalty = np.array([size.penalty for size in file.sizes])
    _require(len(penalty) and (np.diff(penalty) < 0).all(), "penalties are out of order")
    nested = (collapse[1:] <= collapse[tree.parent[1:]]).all() and penalty[0] >= collapse[0]
    _require(nested, "a split outlasts its parent")
    scores = tuple(size.held_out for size in file.sizes if size.held_out)
    _require(len(scores) in (0, len(penalty)), "some sizes have no score")
    return Sizes(
        collapse=collapse,
        risk=np.array([node.risk for node in file.nodes]),
        loss=np.array([node.loss for node in file.nodes]),
        penalty=penalty,
        held_out=scores,
    )


def _costs(file: ModelFile, rows: tuple[tuple[float, ...], ...] | None) -> Array | None:
    if rows is None:
        return None
    costs, n_classes = np.array(rows), len(file.target.classes)
    _require(costs.shape == (n_classes, n_classes) and costs.any(), "bad costs")
    return costs


def _check_decision(file: ModelFile) -> None:
    event, monotone = file.target.event, file.recipe.monotone
    _require(event is None or 0 <= event < len(file.target.classes), "the event is no class")
    _require(len(file.target.class_shares) in (0, len(file.target.classes)), "bad class shares")
    _require(len(monotone) in (0, len(file.schema.columns)), "bad monotone constraints")
    if file.estimate and (ranking := file.estimate.ranking):
        is_whole = len(ranking.captured) > 1 and ranking.n_events > 0 and 0 < ranking.rate < 1
        _require(is_whole and event is not None, "a bad ranking")
    if decision := file.decision:
        shares = [x for x in (decision.threshold, decision.top) if x is not None]
        _require(all(0 <= x <= 1 and event is not None for x in shares), "a bad decision")
        _require(file.target.classes, "a decision without classes")
        _costs(file, decision.costs)


def _checked_bins(bins: Bins, file: ModelFile) -> Bins:
    _require(0 <= bins.column < len(file.schema.columns), "bins of a column that does not exist")
    is_category = file.schema.columns[bins.column].kind == "category"
    marks = bins.levels if is_category else bins.edges
    is_sound = (bins.levels is not None) == is_category and not (bins.edges and is_category)
    is_sound &= bins.size == len(bins.shares) < 100 and all(a < b for a, b in pairwise(marks or ()))
    _require(is_sound and len(bins.weighted) == bins.size * file.recipe.weighted, "bad bins")
    return bins


def _check_normal(normal: Normal, schema: Schema) -> None:
    size = len(normal.columns)
    parts = (normal.centre, normal.scale, normal.mean, normal.covariance, *normal.covariance)
    _require(0 < size <= bounds.MAX_EM_COLUMNS, "a bad imputer")
    _require(all(len(part) == size for part in parts) and min(normal.scale) > 0, "a bad imputer")
    _require(all(0 <= index < len(schema.columns) for index in normal.columns), "a bad imputer")
    np.linalg.cholesky(np.array(normal.covariance))  # raises a ValueError unless it is one

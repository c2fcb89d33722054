"""Growing in memory, on sorted columns: the main tree and those of the folds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from msgspec.structs import replace as amend

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset, Fold
from prunus.data.missing import Imputation, plan_imputation
from prunus.growing import assemble
from prunus.growing.backend import Backend
from prunus.growing.engine import grow_records
from prunus.growing.figures import tree_of, with_own_figures
from prunus.growing.sorted_columns import SortedColumns, sort_columns
from prunus.growing.sparse_columns import sort_sparse, without_zeros
from prunus.kernels.tree.losses import LOSS
from prunus.model.fitted import Model
from prunus.model.options import AUTO, DECLARED, Options, Support
from prunus.model.schema import Schema
from prunus.model.tree import Tree
from prunus.predicting.routing import descend
from prunus.pruning.best_first import limit_leaves
from prunus.pruning.residuals import FEWEST_ROWS, optimism_of
from prunus.pruning.trials import Moments, Trial, all_loss_sums, loss_sums
from prunus.tasks.plan import Plan, count_of
from prunus.tasks.truth import ScoredRows


@dataclass(frozen=True, eq=False)
class Grown:
    tree: Tree
    imputation: Imputation


class ExactBackend(Backend):
    support: ClassVar[Support] = Support("in memory", DECLARED)
    default_folds: ClassVar[int] = 10

    def __init__(self, data: Dataset, plan: Plan, folds: list[Fold], workers: Workers) -> None:
        self.data, self.schema, self.plan = data, data.schema, plan
        self.folds, self.workers = folds, workers
        self._keeps_a_folds_tree = bool(folds) and plan.options.sizing.folds == "one"
        self._train = folds[0][0] if self._keeps_a_folds_tree else data.as_given.weight > 0
        most_leaves = len(data) // count_of(plan.min_leaf, len(data))
        deepest = min(plan.options.max_depth or 62, 62)
        _refuse_too_large(len(plan.task.target.classes), min(most_leaves, 2**deepest), data.schema)

    @classmethod
    def is_wanted(cls, data: Dataset, options: Options) -> bool:
        return options.search in (AUTO, "greedy", "fair") and not options.sizing.tests_splits

    def grow(self) -> tuple[Tree, list[Trial]]:
        self.main = self.grow_on(self._train, self.workers)
        if self._keeps_a_folds_tree:
            return self.main.tree, [self._trial(self.main, self.folds[0][1])]
        label = "Choosing the size" if self.folds else ""
        return self.main.tree, self.workers.map(self.try_fold, self.folds, label)

    def grow_on(self, rows: Array, workers: Workers, readable: bool = True) -> Grown:
        """Grow one tree on the rows of a mask. Only a `readable` one gets short thresholds."""
        imputation = plan_imputation(self.data, rows & (self.data.weight > 0), self.plan.options)
        filled = replace(self.data, matrix=imputation.fill(self.data.matrix))
        rows = self.data.rows_of(imputation.rows)
        tree = self.grow_tree(filled, rows, imputation.columns, workers, readable)
        tree = _route_blanks_as_filled(tree, imputation)
        return Grown(limit_leaves(tree, self.plan.options.max_leaf_nodes), imputation)

    @cached_property
    def _sorted(self) -> SortedColumns | None:
        """The columns of all rows, sorted once, if several trees can filter that one order."""
        data = self.data
        if not self.folds or self.plan.options.missing in ("impute", "em"):
            return None
        return sort_columns(
            data.matrix, data.schema, data.usable_columns, self.workers, data.row_order
        )

    @cached_property
    def _sparse(self) -> Any:
        return without_zeros(self.data, self.plan)

    def grow_tree(
        self, data: Dataset, rows: Array, positions: Array, workers: Workers, readable: bool
    ) -> Tree:
        """Grow one tree on these rows, and on the columns at `positions`."""
        plan, matrix = self.plan, data.matrix
        if medians := plan.criterion == "absolute_error":
            rows = rows[np.argsort(data.y[rows], kind="stable")]
        if self._sparse is not None and positions.size:
            columns = sort_sparse(self._sparse, rows, positions)
        elif self._sorted:
            columns = self._sorted.subset(rows, positions)
        else:
            as_they_are = data.row_order is None and not medians and len(rows) == len(data)
            taken = None if as_they_are else rows
            columns = sort_columns(matrix, data.schema, positions, workers, taken)
        splitter = plan.splitter(len(rows), data.weight[rows].sum(), len(positions))
        nodes, levels = grow_records(columns, data.y, data.weight, splitter, plan, workers)
        origins = columns.origins
        del columns

        flanks, leaves = assemble.flanks(nodes, matrix), assemble.leaves_in_order(nodes)
        shape = assemble.shape_from(nodes, levels, data.schema, *flanks, plan, readable)
        known = {
            "impurity": np.maximum(nodes["risk"], 0) / nodes["weight"] / plan.impurity_unit,
            "trust": assemble.shrinkage_weights(nodes, shape.right, plan),
            "too_fine": assemble.too_fine(shape, flanks[1]),
        }
        if medians:
            known["value"] = nodes["value"][:, None].copy()
        return tree_of(shape, leaves, data.y[origins], data.weight[origins], plan, **known)

    def try_fold(self, fold: Fold) -> Trial:
        return self._trial(self.grow_on(fold[0], self.workers.alone(), readable=False), fold[1])

    def _scored(self, leaves: Array, rows: Array) -> ScoredRows:
        weight = self.data.weight[rows]
        return ScoredRows(leaves, self.data.y[rows], weight, weight**2)

    @cached_property
    def _centre(self) -> float:
        return float(np.median(self.data.y[self.data.weight > 0]))

    def _trial(self, grown: Grown, held: Array) -> Trial:
        rows = self.data.rows_of(held)
        matrix = grown.imputation.fill(self.data.matrix[rows])
        scored = self._scored(descend(grown.tree, matrix), rows)
        sums = all_loss_sums(grown.tree, self.plan, scored)
        leaves = scored.leaves if self.plan.task.has_row_ranges else None
        return Trial.of(grown.tree, self.plan, sums, Moments.of(scored, self._centre), leaves)

    @cached_property
    def _leaves(self) -> Array:
        """The leaf of the main tree in which each row ends."""
        return descend(self.main.tree, self.main.imputation.fill(self.data.matrix), self.workers)

    def training_losses(self, tree: Tree) -> Array:
        rows = self.data.rows_of(self.main.imputation.rows)
        sums = loss_sums(tree, self.plan, tree.value, self._scored(self._leaves[rows], rows))
        return sums[:, LOSS] / tree.weight[0]

    def _optimism(self, model: Model, trials: list[Trial]) -> float:
        """Return how much to widen the ranges of single rows; 0 if there can be none."""
        data, rows = self.data, self.data.rows_of(self.main.imputation.rows)
        if not (trials and data.task.has_row_ranges and len(rows) >= FEWEST_ROWS):
            return 0.0
        held = (data.rows_of(mask) for _, mask in self.folds)
        errors = [
            trial.fold_tree.errors(model.n_leaves, data.y[some])[data.weight[some] > 0]
            for trial, some in zip(trials, held, strict=True)
            if trial.fold_tree
        ]
        nodes = model.grown.under_cut(model.cut, self._leaves[rows])
        return optimism_of(model.grown, nodes, data.y[rows], np.concatenate(errors))

    def finish(self, model: Model, trials: list[Trial]) -> Model:
        data, imputation = self.data, self.main.imputation
        counted, optimism = imputation.rows, self._optimism(model, trials)
        if data.given_weight is not None:
            counted = plan_imputation(data.as_given, self._train, self.plan.options).rows
        is_plain = data.units is None and data.outcomes is None and data.given_weight is None
        if optimism or not is_plain or np.ptp(data.weight[counted]):
            rows = data.rows_of(counted)
            model = with_own_figures(model, self.plan, data, self._leaves[rows], rows, optimism)
        return replace(
            model,
            schema=_with_fine_columns(model.schema, model.grown),
            provenance=amend(
                model.provenance, validation=data.describe(self.folds), optimism=optimism
            ),
            fills=imputation.fills,
            normal=imputation.normal,
            notes=imputation.notes,
            warnings=_depth_warnings(model, self.plan),
        )


def _refuse_too_large(n_classes: int, most_leaves: int, schema: Schema) -> None:
    """Refuse a tree of many classes that would not fit in memory."""
    if n_classes <= bounds.FEW_CLASSES:
        return
    widest = max(schema.columns, key=lambda column: len(column.levels))
    bounds.refuse_above(
        bounds.MAX_CLASS_CELLS,
        2 * most_leaves * n_classes,
        f"{n_classes:,} classes times the nodes that this tree could have",
        "Raise min_samples_leaf, set max_depth, or group the rare classes.",
    )
    bounds.refuse_above(
        bounds.MAX_LEVEL_CELLS,
        len(widest.levels) * n_classes,
        f"{n_classes:,} classes times the categories of {widest.name!r}",
        "Group the rare ones, or leave the column out.",
    )


def _with_fine_columns(schema: Schema, tree: Tree) -> Schema:
    assert tree.too_fine is not None
    fine = set(tree.column[tree.too_fine].tolist())
    columns = (
        amend(x, fine=x.kind == "number" and i in fine) for i, x in enumerate(schema.columns)
    )
    return amend(schema, columns=tuple(columns))


def _depth_warnings(model: Model, plan: Plan) -> tuple[str, ...]:
    limit = plan.default_depth(model.grown.n_rows[0])
    if model.options.max_depth or model.grown.depth[model.cut].max(initial=0) + 1 < limit:
        return ()
    return (f"The tree stopped at the default limit of depth {limit:,}. Set max_depth to go on.",)


def _route_blanks_as_filled(tree: Tree, imputation: Imputation) -> Tree:
    """Send blanks where their fill would go, so that no view or export needs to fill them."""
    if not imputation.fills:
        return tree
    fills = np.array([*imputation.fills, None], dtype=float)[tree.column]
    left = fills <= tree.threshold
    owners = np.repeat(np.arange(len(tree)), np.diff(tree.level_starts))
    listed = np.bincount(owners, tree.levels == fills[owners], len(tree)) > 0
    left = np.where(tree.asks_levels, listed != tree.others_left, left)
    return replace(tree, blank_left=np.where(np.isnan(fills), tree.blank_left, left))

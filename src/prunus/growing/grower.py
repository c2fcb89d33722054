"""Growing the trees of one fit: the main one and those of the folds."""

from dataclasses import dataclass, replace

import numpy as np

from prunus import bounds
from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.data.missing import Treatment, treat_blanks
from prunus.growing import assemble
from prunus.growing.engine import grow_records
from prunus.growing.guided import grow_guided
from prunus.growing.plan import Plan, count_of
from prunus.growing.sorted_columns import SortedColumns, sort_columns
from prunus.model.tree import Tree
from prunus.workers import Workers


@dataclass(frozen=True, eq=False)
class Grown:
    tree: Tree  # its values are not yet shrunk
    treatment: Treatment


class Grower:
    """Grows trees on subsets of one dataset, which it sorts once if `reused`."""

    def __init__(self, data: Dataset, plan: Plan, workers: Workers, reused: bool) -> None:
        _check_memory(data, plan)
        self.data, self.plan = data, plan
        self._sorted: SortedColumns | None = None
        if reused and not plan.guided and plan.options.missing not in ("impute", "em"):
            self._sorted = sort_columns(
                data.matrix, data.schema, data.usable_columns, workers, data.row_order
            )

    def grow(self, rows: Array, workers: Workers, readable: bool = True) -> Grown:
        """Grow on the rows of a mask."""
        treatment = treat_blanks(self.data, rows & (self.data.weight > 0), self.plan.options)
        matrix = treatment.fill(self.data.matrix)
        if self.plan.guided:
            filled, rows = replace(self.data, matrix=matrix), self.data.rows_of(treatment.rows)
            tree = grow_guided(filled, rows, treatment.columns, self.plan, workers, readable)
        else:
            tree = self._grow_plainly(matrix, treatment, workers, readable)
        return Grown(_route_blanks_as_filled(tree, treatment), treatment)

    def _grow_plainly(
        self, matrix: Array, treatment: Treatment, workers: Workers, readable: bool
    ) -> Tree:
        data, plan, rows = self.data, self.plan, self.data.rows_of(treatment.rows)
        if medians := plan.criterion == "absolute_error":
            rows = rows[np.argsort(data.y[rows], kind="stable")]
        if self._sorted:
            columns = self._sorted.subset(rows, treatment.columns)
        else:
            as_they_are = data.row_order is None and not medians and len(rows) == len(data)
            taken = None if as_they_are else rows
            columns = sort_columns(matrix, data.schema, treatment.columns, workers, taken)
        limits = plan.limits(len(rows), data.weight[rows].sum(), len(treatment.columns))
        nodes, levels = grow_records(columns, data.y, data.weight, limits, plan, workers)
        origins = columns.origins
        del columns

        fields = assemble.structure(
            nodes, levels, data.schema, *assemble.flanks(nodes, matrix), readable
        )
        leaves = assemble.leaves_in_order(nodes)
        fields |= assemble.statistics(
            fields["right"], leaves, data.y[origins], data.weight[origins], data.n_classes
        )
        return Tree(
            **fields,
            impurity=np.maximum(nodes["risk"], 0) / nodes["weight"] / plan.impurity_unit,
            value=nodes["value"][:, None].copy() if medians else fields["observed"],
            trust=assemble.trust(nodes, fields["right"], plan),
        )


def _route_blanks_as_filled(tree: Tree, treatment: Treatment) -> Tree:
    """Send blanks where their fill would go, so that no view or export needs to fill them."""
    if not treatment.fills:
        return tree
    fills = np.array([*treatment.fills, None], dtype=float)[tree.column]
    left = fills <= tree.threshold
    owners = np.repeat(np.arange(len(tree)), np.diff(tree.level_starts))
    listed = np.bincount(owners, tree.levels == fills[owners], len(tree)) > 0
    left = np.where(np.isnan(tree.threshold), listed != tree.others_left, left)
    return replace(tree, blank_left=np.where(np.isnan(fills), tree.blank_left, left))


def _check_memory(data: Dataset, plan: Plan) -> None:
    if plan.options.search == "guided":
        for limit, count, what in (
            (bounds.MAX_GUIDED_CLASSES, data.n_classes, "Classes"),
            (bounds.MAX_GUIDED_COLUMNS, data.matrix.shape[1], "Columns"),
            (bounds.MAX_GUIDED_CELLS, data.matrix.size, "Rows times columns"),
        ):
            bounds.refuse_above(limit, count, f"{what} for search='guided'", "Use search='fair'.")
    if data.n_classes <= bounds.FEW_CLASSES:
        return
    options = plan.options
    most_leaves = len(data) // count_of(plan.min_leaf, len(data))
    most_leaves = min(most_leaves, 2 ** min(options.max_depth or 62, 62))
    bounds.refuse_above(
        bounds.MAX_CLASS_CELLS,
        2 * most_leaves * data.n_classes,
        f"{data.n_classes:,} classes times the nodes that this tree could have",
        "Raise min_samples_leaf, set max_depth, or group the rare classes.",
    )
    widest = max(data.schema.columns, key=lambda column: len(column.levels))
    bounds.refuse_above(
        bounds.MAX_LEVEL_CELLS,
        len(widest.levels) * data.n_classes,
        f"{data.n_classes:,} classes times the categories of {widest.name!r}",
        "Group the rare ones, or leave the column out.",
    )

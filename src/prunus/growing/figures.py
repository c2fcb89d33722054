"""The last step of a fit or an edit: the figures that the rows give, just as they were given."""

from dataclasses import replace

from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing import assemble, noise
from prunus.model.fitted import Model
from prunus.pruning.loads import with_outliers
from prunus.pruning.residuals import cut_worth_keeping, with_quantiles
from prunus.pruning.resize import sizes_of
from prunus.tasks.plan import Plan


def with_own_figures(
    model: Model, plan: Plan, data: Dataset, leaves: Array, rows: Array, optimism: float
) -> Model:
    """Return the model with its outliers counted, its evidence, and any ranges for rows.

    `leaves` says where each of the `rows` ends in the grown tree.
    """
    tree, cut, given = model.grown, model.cut, data.as_given
    y, weight = given.y[rows], given.weight[rows]
    if data.given_weight is not None:
        statistics = assemble.statistics(tree.right, leaves, y, weight, data.task)
        tree = with_outliers(tree, cut, statistics, plan)
    tree = noise.with_evidence(tree, cut, given, leaves, rows)
    if optimism:
        kept = cut_worth_keeping(sizes_of(model), cut)
        tree = with_quantiles(tree, kept, leaves, y, weight, optimism)
    target = data.task.kept_target(tree, given.truth.take(rows))
    return replace(model, grown=tree, target=amend(target, event=model.target.event))

"""The table of sizes that a model can be cut to, with their scores."""

import numpy as np
import pandas as pd

from prunus.model.fitted import Model
from prunus.model.sizes import HeldOut, totals_by_penalty
from prunus.pruning.resize import sizes_of
from prunus.pruning.weakest_link import score_losses
from prunus.tasks import fitted_task

_UNKNOWN = HeldOut(np.nan, np.nan, np.nan)
_SCORED_AS_THEY_LOSE = ("squared_error", "poisson_deviance")


def pruning_table(model: Model) -> pd.DataFrame:
    """Return a table with a row for each size, from the root alone up."""
    tree, sizes = model.grown, sizes_of(model)
    unexplained = score_losses(tree, fitted_task(model))
    if model.provenance.outliers and model.provenance.scoring in _SCORED_AS_THEY_LOSE:
        unexplained = sizes.loss / (sizes.loss[0] or 1.0)  # without them, as the folds' scores are
    amounts = np.column_stack([sizes.risk, sizes.loss, unexplained])
    totals = totals_by_penalty(tree, sizes.collapse, sizes.penalty, amounts)
    rows = np.column_stack([sizes.n_leaves(), sizes.penalty, totals])
    held_out = list(sizes.held_out) or [_UNKNOWN] * len(rows)

    if (chosen := sizes.find(model.cut)) is None:  # the chosen cut lies outside the sequence
        chosen = sizes.n_within(model.n_leaves)
        rows = np.insert(rows, chosen, [model.n_leaves, np.nan, *tree.total(model.cut, amounts)], 0)
        held_out.insert(chosen, model.held_out or _UNKNOWN)

    n_leaves, penalty, risk, loss, score_loss = rows.T
    cv_error, cv_std, cv_score = np.transpose([(x.error, x.std, x.score) for x in held_out])
    root_risk, root_loss = sizes.risk[0] or 1.0, sizes.loss[0] or 1.0
    table = pd.DataFrame(
        {
            "n_leaves": n_leaves.astype(int),
            "cp": penalty / root_risk,
            "ccp_alpha": penalty,
            "train_error": loss,
            "cv_error": cv_error,
            "cv_std": cv_std,
            "chosen": np.arange(len(rows)) == chosen,
            "train_score": 1 - score_loss,
            "cv_score": cv_score,
            "n_splits": n_leaves.astype(int) - 1,
            "rel_error": risk / root_risk,
            "xerror": cv_error / root_loss,
            "xstd": cv_std / root_loss,
        }
    )
    return table[table.n_leaves > model.protected.sum()].reset_index(drop=True)

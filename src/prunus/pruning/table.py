"""The pruning table."""

import numpy as np
import pandas as pd
from msgspec.structs import astuple

from prunus.model.fitted import Model
from prunus.model.sizes import totals_by_penalty
from prunus.pruning.resize import sizes_of
from prunus.pruning.weakest_link import plain_losses


def pruning_table(model: Model) -> pd.DataFrame:
    """A row a size, from the root alone up."""
    tree, sizes, classify = model.grown, sizes_of(model), bool(model.target.classes)
    plain = plain_losses(tree, classify, model.costs)
    amounts = np.column_stack([sizes.risk, sizes.loss, plain])
    totals = totals_by_penalty(tree, sizes.collapse, sizes.penalty, amounts)
    held_out = np.full((len(totals), 3), np.nan) if sizes.held_out is None else sizes.held_out
    rows = np.column_stack([sizes.n_leaves(), sizes.penalty, totals, held_out])

    chosen = sizes.find(model.cut)
    if chosen is None:
        scores = astuple(model.held_out) if model.held_out else [np.nan] * 3
        chosen = int((rows[:, 0] <= model.n_leaves).sum())
        extra = [model.n_leaves, np.nan, *tree.total(model.cut, amounts), *scores]
        rows = np.insert(rows, chosen, extra, axis=0)

    n_leaves, penalty, risk, loss, plain_loss, cv_error, cv_std, cv_score = rows.T
    root_risk, root_loss = sizes.risk[0] or 1.0, sizes.loss[0] or 1.0
    return pd.DataFrame(
        {
            "n_leaves": n_leaves.astype(int),
            "cp": penalty / root_risk,
            "ccp_alpha": penalty,
            "train_error": loss,
            "cv_error": cv_error,
            "cv_std": cv_std,
            "chosen": np.arange(len(rows)) == chosen,
            "train_score": 1 - plain_loss / (1.0 if classify else tree.variance[0] or 1.0),
            "cv_score": cv_score,
            "n_splits": n_leaves.astype(int) - 1,
            "rel_error": risk / root_risk,
            "xerror": cv_error / root_loss,
            "xstd": cv_std / root_loss,
        }
    )

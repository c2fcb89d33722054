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


def _table_of_parts(model: Model) -> pd.DataFrame:
    """Return the table of a tree with adjustments, whose sizes have no penalties."""
    assert model.adjusted
    sizes = list(model.adjusted_sizes)
    if model.adjusted not in sizes:
        sizes = sorted([*sizes, model.adjusted], key=lambda size: size.n_parts)
    held_out = (size.held_out or _UNKNOWN for size in sizes)
    cv_error, cv_std, cv_score = np.transpose([(x.error, x.std, x.score) for x in held_out])
    loss, score = np.transpose(
        [(x.own.loss, x.own.score) if x.own else (np.nan, np.nan) for x in sizes]
    )
    n_splits = np.array([len(size.starts) // 2 for size in sizes])
    root_loss = np.nan if sizes[0].n_parts else loss[0] or 1.0
    return pd.DataFrame(
        {
            "n_parts": [size.n_parts for size in sizes],
            "n_leaves": n_splits + 1,
            "n_adjustments": [len(size.adjustments) for size in sizes],
            "cp": np.nan,
            "ccp_alpha": np.nan,
            "train_error": loss,
            "cv_error": cv_error,
            "cv_std": cv_std,
            "chosen": [size == model.adjusted for size in sizes],
            "train_score": score,
            "cv_score": cv_score,
            "n_splits": n_splits,
            "rel_error": loss / root_loss,
            "xerror": cv_error / root_loss,
            "xstd": cv_std / root_loss,
            "cv_error_unshrunk": np.nan,
        }
    )


def pruning_table(model: Model) -> pd.DataFrame:
    """Return a table with a row for each size, from the root alone up."""
    if model.adjusted:
        return _table_of_parts(model)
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
            "cv_error_unshrunk": np.array([x.unshrunk for x in held_out], float),
        }
    )
    return table[table.n_leaves > model.protected.sum()].reset_index(drop=True)

"""Picking one size from the validation results."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.selection.trials import Scores

AUTO_MARGIN = 0.02
DOUBLING_PRICE = 0.035
ROWS_A_LEAF = 10  # on average, at least; a teacher can make a leaf of every row pay
EVIDENCE = 1.5  # standard errors by which the best size must beat the root alone


def priced(error: Array, n_leaves: Array, root: float, best: float) -> Array:
    """Loss plus a price for each doubling of the leaves.

    The price is small where there is little to explain, and where little is left unexplained.
    """
    return error + DOUBLING_PRICE * np.sqrt(best * max(root - best, 0.0)) * np.log2(n_leaves)


def pick_size(
    rule: Any, scores: Scores, candidates: dict[str, Array], taught_rows: int | None
) -> int:
    """The chosen candidate. They come smallest first, from the root alone.

    `taught_rows` is the number of training rows of a guided tree, and None for any other.
    """
    error = scores.error
    if callable(rule):
        columns = {"cv_error": error, "cv_std": scores.std, "cv_score": scores.score}
        chosen = rule(pd.DataFrame(candidates | columns))
        if not isinstance(chosen, Integral) or not 0 <= int(chosen) < len(error):
            raise ValueError(f"size_rule must return a row of the table, not {chosen!r}.")
        return int(chosen)

    rounding = 1e-12 * error[0]
    best = int(np.argmax(error <= error.min() + rounding))
    margin, lift = 0.0, error[0] - error[best]
    if rule == "1se":
        margin = scores.std[best]
    elif rule == "auto":
        if lift <= EVIDENCE * scores.lift_std[best]:
            return 0
        if taught_rows:  # its loss creeps down for hundreds of leaves, so no margin keeps it small
            n_leaves = candidates["n_leaves"]
            error = error[n_leaves <= max(taught_rows / ROWS_A_LEAF, 8)]
            return int(np.argmin(priced(error, n_leaves[: len(error)], error[0], error.min())))
        margin = AUTO_MARGIN * min(error[best], lift)
    return int(np.argmax(error <= error[best] + margin + rounding))

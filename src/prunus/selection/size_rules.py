"""Picking one size from the validation results."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.selection.trials import Scores

AUTO_MARGIN = 0.02
EVIDENCE = 1.5  # standard errors by which the best size must beat the root alone


def pick_size(rule: Any, scores: Scores, candidates: dict[str, Array]) -> int:
    """The chosen candidate. They come smallest first, from the root alone."""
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
        margin = AUTO_MARGIN * min(error[best], lift)
    return int(np.argmax(error <= error[best] + margin + rounding))

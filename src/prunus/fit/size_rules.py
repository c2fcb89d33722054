"""Picking one size from the validation results."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.pruning.trials import HeldOutScores

EVIDENCE = 1.5  # standard errors by which the best size must beat the root alone
ROUNDING = 1e-12  # of the root's loss
# The `auto` rule charges a price for each doubling of the leaves; docs/methods.md sets it out.
EASY_LEAVES = 16  # added before doublings are counted: eight leaves read nearly as easily as four
BY_ROWS = -0.1  # the power of the rows in the price: more of them bear more leaves
LEAST_PENALTY = 0.005  # of the cheapest size's; weaker splits are all alike
LEAST_KEPT = 0.8  # of what the best size surely explains


def _middle_of_the_cheap(costs: Array, n_leaves: Array, penalties: Array) -> int:
    """Return the size at the weighted mean of the log sizes. `costs` leaves out the root alone.

    Many sizes cost about the same, and which is cheapest varies with the folds; their mean does
    not. A size that the data really has lasts over a wide range of penalties, so it weighs most.
    """
    ranges = -np.diff(np.log(penalties + LEAST_PENALTY * penalties[costs.argmin()]))
    logs = np.log(n_leaves[1:])
    middle = np.average(logs, weights=ranges * np.exp(costs.min() - costs))
    return 1 + int(np.abs(logs - middle).argmin())


def price_of_doubling(left: float, explained: float, leaf_price: float, n_rows: float) -> float:
    """Return the loss that twice the leaves must remove.

    That is little where there is little to explain, and where little is left unexplained.
    """
    return float(leaf_price * n_rows**BY_ROWS * np.sqrt(left * explained))


def price_of_a_leaf(
    left: float, explained: float, leaf_price: float, n_rows: float, n_leaves: int
) -> float:
    """Return the loss that one more leaf must remove, under the `auto` rule."""
    doublings = np.log2(1 + 1 / (n_leaves + EASY_LEAVES))
    return float(price_of_doubling(left, explained, leaf_price, n_rows) * doublings)


def _auto(
    scores: HeldOutScores, candidates: dict[str, Array], best: int, leaf_price: float, n_rows: float
) -> int:
    """Return a size that pays for its leaves."""
    error, n_leaves = scores.error, candidates["n_leaves"]
    explained = error[0] - error[best]
    if (surely_explained := explained - EVIDENCE * scores.advantage_std[best]) <= 0:
        return 0
    price = price_of_doubling(error[best], explained, leaf_price, n_rows)
    price = max(price, ROUNDING * error[0])
    costs = (error / price + np.log2(n_leaves + EASY_LEAVES))[1:]
    chosen = 1 + int(costs.argmin())
    if "cp" in candidates:  # limits have no penalties
        chosen = _middle_of_the_cheap(costs, n_leaves, candidates["cp"])
    # Where every doubling adds a little, none may pay, yet together they hold most of the signal.
    return max(chosen, int(np.argmax(error[0] - error >= LEAST_KEPT * surely_explained)))


def pick_size(
    rule: Any, scores: HeldOutScores, candidates: dict[str, Array], leaf_price: float, n_rows: float
) -> int:
    """Return the chosen candidate. They come smallest first, from the root alone.

    `n_rows` counts independent rows.
    """
    error = scores.error
    if callable(rule):
        columns = {"cv_error": error, "cv_std": scores.std, "cv_score": scores.score}
        chosen = rule(pd.DataFrame(candidates | columns))
        if not isinstance(chosen, Integral) or not 0 <= int(chosen) < len(error):
            raise InputError(f"size_rule must return a row of the table, not {chosen!r}.")
        return int(chosen)

    rounding = ROUNDING * error[0]
    best = int(np.argmax(error <= error.min() + rounding))
    if rule == "auto":
        return _auto(scores, candidates, best, leaf_price, n_rows)
    margin = scores.std[best] if rule == "1se" else 0.0
    return int(np.argmax(error <= error[best] + margin + rounding))

"""Picking one size from the validation results."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.messages import InputError
from prunus.pruning.trials import HeldOutScores
from prunus.tasks import Task

EVIDENCE = 1.5  # standard errors by which the best size must beat the root alone
# The `auto` rule charges a price for each doubling of the leaves; docs/methods.md sets it out.
EASY_LEAVES = 4  # added before doublings are counted: eight leaves read nearly as easily as four
HIGHEST_PRICE = 0.14  # of all that can be explained, or a weak signal could pay for nothing
TOLERANCE = 1.25  # in prices: a size that falls this far short of the best counts 1/e as much
MOST_SHORTFALL = 0.75  # in prices: the chosen size never falls further short
LEAST_KEPT, SURE = 0.8, 3.0  # of what the best size explains, less so many standard errors
BANDWIDTH = 1.5  # doublings of the leaves, over which the luck of the folds is smoothed
ROWS_A_LEAF = 10  # on average, at least; on smoothed targets, a leaf for every row can pay
NEARLY_EXACT = 0.01  # of the root's loss; a tree that leaves less has learned no accidents


def _doubling_price(root: float, lowest: float, task: Task) -> float:
    """What each doubling of the leaves must gain.

    It is small where there is little to explain, and where little is left unexplained.
    """
    explained = root - lowest
    return float(min(task.leaf_price * np.sqrt(lowest * explained), HIGHEST_PRICE * explained))


def _smoothed(doublings: Array, amounts: Array) -> Array:
    """A local straight line through the amounts, with each stretch of sizes counting alike."""
    grid = np.arange(0, doublings[-1] + 0.125, 0.125)
    even, offsets = np.interp(grid, doublings, amounts), grid - grid[:, None]
    near = np.exp(-0.5 * (offsets / BANDWIDTH) ** 2)
    total, first, second = ((near * offsets**power).sum(axis=1) for power in range(3))
    line = (second * (near @ even) - first * ((near * offsets) @ even)) / (
        total * second - first**2
    )
    smooth: Array = np.interp(doublings, grid, line)
    return smooth


def _steady_error(scores: HeldOutScores, candidates: dict[str, Array], price: float) -> Array:
    """The validation loss without its jitter, but with the corners that the training loss has."""
    train, error = candidates["train_error"], scores.error
    doublings = np.log2(candidates["n_leaves"])
    smooth = train + _smoothed(doublings, error - train)
    # The folds agree on the first few splits, so small sizes have little jitter to lose.
    jitter = np.minimum(scores.std, price * np.minimum(doublings / 4, 1))
    steady: Array = np.clip(smooth, error - jitter, error + jitter)
    return steady


def _middle_of_the_good(shortfall: Array, penalties: Array) -> int:
    """The size at the mean log penalty, where a size counts for less the more it falls short.

    Many sizes are about as good, and which is best is the luck of the folds; their middle is not.
    A size that the data really has lasts over a wide range of penalties, so it draws the mean.
    `shortfall` leaves out the root alone.
    """
    lows = np.where(penalties[1:] > 0, penalties[1:], penalties[:-1] / 2)
    widths = np.log(penalties[:-1]) - np.log(lows)
    ends = np.cumsum(widths)
    middle = np.average(ends - widths / 2, weights=widths * np.exp(-shortfall / TOLERANCE) + 1e-300)
    good = np.flatnonzero(shortfall <= MOST_SHORTFALL)
    return 1 + int(good[np.argmin(np.abs(good - np.searchsorted(ends, middle)))])


def _auto(scores: HeldOutScores, candidates: dict[str, Array], n_rows: float, task: Task) -> int:
    error, n_leaves = scores.error, candidates["n_leaves"]
    most = max(n_rows / ROWS_A_LEAF, 8, 2 * task.width, *n_leaves[1:2])
    n_sizes = len(error) if error.min() < NEARLY_EXACT * error[0] else int((n_leaves <= most).sum())
    lowest, rounding = error[:n_sizes].min(), 1e-12 * error[0]
    best = int(np.argmax(error <= lowest + rounding))
    if error[0] - error[best] <= EVIDENCE * scores.advantage_std[best]:
        return 0
    price, doublings = _doubling_price(error[0], lowest, task), np.log2(n_leaves + EASY_LEAVES)
    if lowest <= rounding or "cp" not in candidates:  # limits have no penalties
        merit = error[:n_sizes] + price * doublings[:n_sizes]
        return int(np.argmax(merit <= merit.min() + rounding))
    merit = (_steady_error(scores, candidates, price) / price + doublings)[1:n_sizes]
    middle = _middle_of_the_good(merit - merit.min(), candidates["cp"][:n_sizes])
    # Where every doubling adds a little, none may pay, yet together they hold most of the signal.
    surely_there = error[0] - lowest - SURE * scores.advantage_std[best]
    return max(middle, int(np.argmax(error[0] - error >= LEAST_KEPT * surely_there)))


def pick_size(
    rule: Any, scores: HeldOutScores, candidates: dict[str, Array], n_rows: float, task: Task
) -> int:
    """The chosen candidate. They come smallest first, from the root alone.

    `n_rows` counts independent rows.
    """
    error = scores.error
    if callable(rule):
        columns = {"cv_error": error, "cv_std": scores.std, "cv_score": scores.score}
        chosen = rule(pd.DataFrame(candidates | columns))
        if not isinstance(chosen, Integral) or not 0 <= int(chosen) < len(error):
            raise InputError(f"size_rule must return a row of the table, not {chosen!r}.")
        return int(chosen)

    if rule == "auto":
        return _auto(scores, candidates, n_rows, task)
    rounding = 1e-12 * error[0]
    best = int(np.argmax(error <= error.min() + rounding))
    margin = scores.std[best] if rule == "1se" else 0.0
    return int(np.argmax(error <= error[best] + margin + rounding))

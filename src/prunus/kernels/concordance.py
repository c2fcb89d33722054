"""Counting the pairs of rows that a ranking puts in the wrong order."""

from prunus.common.arrays import Array
from prunus.kernels.compile import kernel


@kernel
def weigh_lower(places: Array, ranks: Array, weights: Array, fenwick: Array, lower: Array) -> None:
    """Write to `lower`, for each row, the weight of the rows at an earlier place and lower rank.

    An equal rank counts half. Rows come in order of place. Ranks start at 1, and `fenwick` has a 0
    for each, and one more.
    """
    n_added = 0
    for row in range(places.size):
        while places[n_added] < places[row]:
            cell = ranks[n_added]
            while cell < fenwick.size:
                fenwick[cell] += weights[n_added]
                cell += cell & -cell
            n_added += 1
        lower[row] = 0.0
        for cell in (ranks[row] - 1, ranks[row]):
            while cell > 0:
                lower[row] += 0.5 * fenwick[cell]
                cell -= cell & -cell

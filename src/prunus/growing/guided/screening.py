"""The columns that a teacher gets. Others would only blur its answers, or slow it down."""

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset
from prunus.growing.engine import Nodes, grow_records
from prunus.growing.sorted_columns import sort_columns
from prunus.model.options import Options
from prunus.tasks.plan import Plan

MOST_COLUMNS, FEWEST_COLUMNS, MOST_CELLS = 200, 30, 600_000
SCOUTS = 12  # shallow trees that rank the columns of a wide table


def worth_teaching(
    data: Dataset, positions: Array, plan: Plan, workers: Workers
) -> tuple[Array, Array]:
    """Return the teacher's columns, and those of them whose many levels differ at the root.

    Many-level columns that show no signal are dropped, and so are a wide table's weakest columns.
    """
    most = np.clip(MOST_CELLS // len(data), FEWEST_COLUMNS, MOST_COLUMNS)
    doubtful = positions[plan.many_levels[positions]]
    if not doubtful.size and len(positions) <= most:
        return positions, doubtful
    columns = sort_columns(data.matrix, data.schema, positions, workers)

    def scout(among: Array, limits: Options, seed: int = 0) -> Nodes:
        shallow = plan.unconstrained(limits)
        splitter = shallow.splitter(len(data), 0.0, len(among))
        splitter["seed"] = seed
        copy = columns.subset(np.arange(len(data)), among)
        return grow_records(copy, data.y, data.weight, splitter, shallow, workers)[0]

    def asked(among: Array, depth: int) -> Array:
        return scout(among, Options(max_depth=depth))["column"]

    silent = [index for index in doubtful if asked(np.array([index]), 1)[0] < 0]
    if silent:  # a column may speak only within a branch
        positions = positions[~np.isin(positions, np.setdiff1d(silent, asked(positions, 3)))]
    telling = doubtful[~np.isin(doubtful, silent)]
    if len(positions) <= most:
        return positions, telling

    gains = np.zeros(len(data.schema.columns) + 1)
    for seed in np.random.default_rng(plan.seed).integers(2**63, size=SCOUTS):
        nodes = scout(positions, Options(max_depth=6, max_features=1 / 3), seed)
        np.add.at(gains, nodes["column"], np.where(nodes["column"] >= 0, nodes["gain"], 0))
    kept = positions[np.sort(np.argsort(-gains[positions], kind="stable")[:most])]
    return kept, telling[np.isin(telling, kept)]

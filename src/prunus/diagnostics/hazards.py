"""A survival tree's groups as life tables, and their hazard ratios."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from prunus.common import bounds
from prunus.common.messages import InputError, listed
from prunus.growing.noise import design_effect_of
from prunus.model.fitted import Model
from prunus.model.schema import round_times
from prunus.predicting.routing import descend
from prunus.steering.rows import Workbench
from prunus.tasks.life_tables import LifeTables
from prunus.tasks.truth import EVENTS, TIME

_MOST_GROUPS = 200


def reached(nodes: list[int], bench: Workbench | None) -> list[int]:
    """Return those of some nodes that any given rows reach."""
    if not bench:
        return nodes
    tree = bench.model.tree
    spans = tree.spans(np.unique(descend(tree, bench.data.matrix)[bench.counted_rows]))
    return [node for node in nodes if spans[node, 0] < spans[node, 1]]


def _of_rows(bench: Workbench, nodes: list[int]) -> LifeTables:
    tree, data, rows = bench.model.tree, bench.data.as_given, bench.counted_rows
    truth, leaves = data.truth.take(rows), descend(tree, data.matrix)[rows]
    table = np.array([truth.column(TIME), truth.column(EVENTS), truth.row_weight])
    groups = [table[:, (node <= leaves) & (leaves < tree.subtree(node).stop)] for node in nodes]
    ticks = round_times(float(table[0].max()))
    return LifeTables.of_rows(groups, ticks, design_effect_of(data, rows, leaves))


def life_tables(model: Model, nodes: list[int], bench: Workbench | None = None) -> LifeTables:
    """Return the follow-up of some nodes: of any given rows, or else as the model stores it."""
    tree = model.tree
    if tree.survival is None:
        raise InputError("Survival curves need a survival tree, which is fitted with event=.")
    bounds.refuse_above(_MOST_GROUPS, len(nodes), "Groups to compare", "Prune the tree first.")
    if bench:
        return _of_rows(bench, nodes)
    if (tables := LifeTables.of_tree(tree, nodes)) is None:
        raise InputError(
            "This model was saved before trees kept their numbers at risk. Give its training rows "
            "too, or refresh it on them."
        )
    return tables


def reference_of(model: Model, nodes: list[int], tables: LifeTables, number: Any = None) -> int:
    """Return the place of the group with this number; by default, of the largest with events."""
    numbers, has_events = model.node_numbers[nodes].tolist(), tables.n_events > 0
    if number is None:
        return int(np.argmax(tables.at_risk[:, 0] * has_events))
    if isinstance(number, bool) or not isinstance(number, Integral) or number not in numbers:
        raise InputError(f"reference={number!r} is no group. The groups are {listed(numbers, 20)}.")
    if not has_events[place := numbers.index(number)]:
        raise InputError(f"Group {number} had no event, so no hazard can be set against its own.")
    return place


def hazard_ratios(
    model: Model, reference: Any = None, bench: Workbench | None = None
) -> pd.DataFrame:
    """Return a table with each leaf's hazard ratio to a reference group, if it has rows."""
    leaves = reached(model.tree.leaves.tolist(), bench)
    tables = life_tables(model, leaves, bench)
    place = reference_of(model, leaves, tables, reference)
    ratio, low, high = tables.hazard_ratios(place).T
    return pd.DataFrame(
        {
            "leaf": model.node_numbers[leaves],
            "rows": tables.at_risk[:, 0],
            "events": tables.n_events.astype(np.int64),
            "median": tables.medians,
            "hazard_ratio": ratio,
            "low": low,
            "high": high,
            "reference": np.arange(len(leaves)) == place,
        }
    )

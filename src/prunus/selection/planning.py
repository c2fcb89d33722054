"""Settling every `auto`, and matching options to the table's columns and classes."""

from dataclasses import replace
from typing import Any

import numpy as np

from prunus import bounds
from prunus.arrays import Array
from prunus.growing.plan import Plan
from prunus.model.schema import Schema, Target
from prunus.options import Options, is_auto
from prunus.selection.checks import is_between
from prunus.table.dataset import Dataset

STRENGTHS = (0.0, 2.0, 5.0, 12.0, 30.0, 80.0)
GUIDED_STRENGTHS = (500.0, 120.0, 30.0)
_SAME_CRITERION = {"log_loss": "entropy", "friedman_mse": "squared_error"}


def suits_guidance(data: Dataset, options: Options) -> bool:
    """Whether `search="auto"` tries guided growth: on a modest table, with no classical option."""
    n_rows, n_columns = int(np.count_nonzero(data.weight)), data.matrix.shape[1]
    modest = 50 <= n_rows <= 20_000 and n_columns <= 200 and n_rows * n_columns <= 600_000
    classical = (
        "prune_on",
        "cp",
        "ccp_alpha",
        "min_impurity_decrease",
        "max_features",
        "shrinkage",
    )
    return (
        is_auto(options.search)
        and modest
        and data.n_classes <= bounds.FEW_CLASSES
        and (options.method, options.textbook) == ("cv", False)
        and options.criterion not in ("error", "absolute_error", "poisson")
        and all(getattr(options, name) == getattr(Options, name) for name in classical)
    )


def make_plan(options: Options, schema: Schema, target: Target, guided: bool = False) -> Plan:
    classify = bool(target.classes)
    criterion = _SAME_CRITERION.get(options.criterion, options.criterion)
    if is_auto(criterion):
        criterion = ("gini" if options.textbook else "entropy") if classify else "squared_error"
    prune_on = options.prune_on
    if options.textbook:
        prune_on = "impurity" if options.cp is None else "error"
    search = "guided" if guided else _search(options, criterion)
    return Plan(
        options=options,
        criterion=criterion,
        search=search,
        prune_on=prune_on,
        scoring=_scoring(options, criterion, classify),
        strengths=_strengths(options, criterion, search),
        n_classes=len(target.classes),
        directions=_directions(options.monotonic_cst, schema, target),
        costs=cost_matrix(options.costs, target),
        seed=seed_of(options.random_state),
    )


def _search(options: Options, criterion: str) -> str:
    if not is_auto(options.search):
        return options.search
    return "greedy" if options.textbook or criterion == "error" else "fair"


def _scoring(options: Options, criterion: str, classify: bool) -> str:
    if not is_auto(options.scoring):
        return options.scoring
    if not classify:
        return "absolute_error" if criterion == "absolute_error" else "squared_error"
    by_decisions = options.textbook or options.prune_on == "error"
    if by_decisions or options.method in ("pessimistic", "reduced_error"):
        return "cost" if options.costs else "error"
    return "brier"


def _strengths(options: Options, criterion: str, search: str) -> tuple[float, ...]:
    if not is_auto(options.shrinkage):
        return (float(options.shrinkage),)
    if search == "guided":
        return GUIDED_STRENGTHS
    classical = options.method in ("pessimistic", "reduced_error") or options.prune_on == "error"
    return (0.0,) if options.textbook or classical or criterion == "absolute_error" else STRENGTHS


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return int(random_state or 0) % 2**63


def _directions(constraints: Any, schema: Schema, target: Target) -> Array:
    directions = np.zeros(len(schema.columns), np.int64)
    if constraints is None:
        return directions
    if not isinstance(constraints, dict):
        if np.ndim(constraints) != 1 or len(constraints) != len(directions):
            raise ValueError(
                f"monotonic_cst needs a value for each of the {len(directions)} columns, "
                "or a dict by column name."
            )
        constraints = dict(enumerate(constraints))
    for name, direction in constraints.items():
        column = schema.columns[schema.position(name)]
        if direction not in (-1, 0, 1):
            raise ValueError(f"monotonic_cst for {column.name!r} must be -1, 0 or 1.")
        if direction and column.kind == "category" and not column.ordered:
            raise ValueError(f"monotonic_cst cannot apply to {column.name!r}, which has no order.")
        directions[schema.position(name)] = direction
    if directions.any() and len(target.classes) > 2:
        raise ValueError("monotonic_cst needs a number or two classes as the target.")
    return directions


def cost_matrix(costs: Any, target: Target) -> Array | None:
    if costs is None:
        return None
    if not isinstance(costs, dict) or not all(
        isinstance(pair, tuple) and len(pair) == 2 and is_between(amount, 0, bounds.MAX_MAGNITUDE)
        for pair, amount in costs.items()
    ):
        raise ValueError("costs must be {(actual, predicted): amount}, with amounts from 0 up.")
    matrix = 1 - np.eye(len(target.classes))
    for (actual, predicted), amount in costs.items():
        matrix[target.code(actual), target.code(predicted)] = amount
    if not matrix.any():
        raise ValueError("costs makes every decision free. Give some mistake a cost.")
    return matrix


def class_factors(class_weight: Any, target: Target, totals: Array) -> Array:
    """What `class_weight` multiplies each class by, given the classes' total weights."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        return np.asarray(totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, 1))
    if not isinstance(class_weight, dict) or not all(
        is_between(v, 0) for v in class_weight.values()
    ):
        raise ValueError("class_weight must be 'balanced', or {class: weight from 0 up}.")
    factors = np.ones(len(totals))
    for label, factor in class_weight.items():
        factors[target.code(label)] = factor
    if not (factors * totals).any():
        raise ValueError("class_weight leaves no row with any weight.")
    return factors


def reweigh(data: Dataset, options: Options) -> Dataset:
    """Apply `class_weight`. A sized tree's weights get mean 1, so their unit does not matter."""
    weight = data.weight
    if not 1e-30 < weight.max() < 1e30:
        weight = weight / weight.max()
    if options.class_weight is not None:
        labels = data.y.astype(np.int64)
        totals = np.bincount(labels, weight, data.n_classes)
        weight = weight * class_factors(options.class_weight, data.target, totals)[labels]
    if not options.textbook:
        weight = weight / weight.max()  # equal weights become exactly 1
        weight = weight / weight[weight > 0].mean()
    return replace(data, weight=weight)

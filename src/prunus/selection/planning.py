"""Settling every `auto`, and matching options to the table's columns and classes."""

from dataclasses import replace
from typing import Any

import numpy as np

from prunus import bounds
from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing.plan import Plan
from prunus.messages import InputError, listed
from prunus.model.schema import Schema, Target, label_text
from prunus.options import Options, is_auto
from prunus.selection.checks import is_between
from prunus.selection.noise import measure_noise

STRENGTHS = (0.0, 2.0, 5.0, 12.0, 30.0, 80.0)
GUIDED_STRENGTHS = (500.0, 120.0, 30.0)
FEWEST_TO_TEACH = 20  # rows
_SAME_CRITERION = {"log_loss": "entropy", "friedman_mse": "squared_error"}


def suits_guidance(data: Dataset, options: Options) -> bool:
    """Whether `search="auto"` tries guided growth: unless a classical option is set."""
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
        and int(np.count_nonzero(data.weight)) >= FEWEST_TO_TEACH
        and data.n_classes <= bounds.MAX_GUIDED_CLASSES
        and (options.method, options.textbook) == ("cv", False)
        and options.criterion not in ("error", "absolute_error", "poisson")
        and all(getattr(options, name) == getattr(Options, name) for name in classical)
    )


def make_plan(options: Options, data: Dataset, guided: bool = False) -> Plan:
    schema, target, classify = data.schema, data.target, data.n_classes > 0
    criterion = _SAME_CRITERION.get(options.criterion, options.criterion)
    if is_auto(criterion):
        criterion = ("gini" if options.textbook else "entropy") if classify else "squared_error"
    prune_on = options.prune_on
    if options.textbook:
        prune_on = "impurity" if options.cp is None else "error"
    search = "guided" if guided else _search(options, criterion)
    many_levels = np.array([c.has_many_levels for c in schema.columns]) & (search != "greedy")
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
        many_levels=many_levels,
        noise=measure_noise(data, many_levels),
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
            raise InputError(
                f"monotonic_cst needs a value for each of the {len(directions)} columns, "
                "or a dict by column name."
            )
        constraints = dict(enumerate(constraints))
    for name, direction in constraints.items():
        column = schema.columns[schema.position(name)]
        if direction not in (-1, 0, 1):
            raise InputError(f"monotonic_cst for {column.name!r} must be -1, 0 or 1.")
        if direction and column.kind == "category" and not column.ordered:
            raise InputError(f"monotonic_cst cannot apply to {column.name!r}, which has no order.")
        directions[schema.position(name)] = direction
    if directions.any() and len(target.classes) > 2:
        raise InputError("monotonic_cst needs a number or two classes as the target.")
    return directions


def _is_absent(label: object, target: Target) -> bool:
    """Whether a label could be a class that these rows lack, as a fold may, and not a slip."""
    known = {label_text(other).strip().casefold() for other in target.classes}
    same_type = isinstance(label, str) == isinstance(target.classes[0], str)
    is_known = label in target.classes or label_text(label).strip().casefold() in known
    return same_type and not is_known


def named_classes(options: Options) -> list[object]:
    """The labels in `class_weight` and `costs`."""
    weighted = list(options.class_weight) if isinstance(options.class_weight, dict) else []
    return [*weighted, *(label for pair in options.costs or () for label in pair)]


def absent_class_warnings(options: Options, target: Target) -> list[str]:
    absent = list(dict.fromkeys(x for x in named_classes(options) if _is_absent(x, target)))
    warning = f"class_weight or costs names {listed(absent)}, which no row has as its class."
    return [warning] if absent else []


def cost_matrix(costs: Any, target: Target) -> Array | None:
    if costs is None:
        return None
    if not isinstance(costs, dict) or not all(
        isinstance(pair, tuple) and len(pair) == 2 and is_between(amount, 0, bounds.MAX_MAGNITUDE)
        for pair, amount in costs.items()
    ):
        raise InputError("costs must be {(actual, predicted): amount}, with amounts from 0 up.")
    matrix = 1 - np.eye(len(target.classes))
    for (actual, predicted), amount in costs.items():
        if not (_is_absent(actual, target) or _is_absent(predicted, target)):
            matrix[target.code(actual), target.code(predicted)] = amount
    if len(matrix) > 1 and not matrix.any():
        raise InputError("costs makes every decision free. Give some mistake a cost.")
    return matrix


def class_factors(class_weight: Any, target: Target, totals: Array) -> Array:
    """What `class_weight` multiplies each class by, given the classes' total weights."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        return np.asarray(totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, 1))
    if not isinstance(class_weight, dict) or not all(
        is_between(v, 0) for v in class_weight.values()
    ):
        raise InputError("class_weight must be 'balanced', or {class: weight from 0 up}.")
    factors = np.ones(len(totals))
    for label, factor in class_weight.items():
        if not _is_absent(label, target):
            factors[target.code(label)] = factor
    if not (factors * totals).any():
        raise InputError("class_weight leaves no row with any weight.")
    return factors


def reweigh(data: Dataset, options: Options) -> Dataset:
    """Apply `class_weight`. A sized tree's weights get mean 1, so their unit does not matter."""
    weight = data.weight
    if not 1e-30 < weight.max() < 1e30:
        weight = weight / weight.max()
    if options.class_weight is not None:
        labels = data.y.astype(np.int64)
        rows = data.rows_of(weight > 0)
        totals = np.bincount(labels[rows], weight[rows], data.n_classes)
        weight = weight * class_factors(options.class_weight, data.target, totals)[labels]
    if not options.textbook:
        weight = weight / weight.max()  # equal weights become exactly 1
        weight = weight / weight[data.rows_of(weight > 0)].mean()
    return replace(data, weight=weight)

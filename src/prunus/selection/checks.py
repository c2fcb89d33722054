"""Refusing options that are out of range or contradict each other."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from prunus.data.missing import STRATEGIES
from prunus.messages import InputError
from prunus.model.saved_options import NOT_SAVED
from prunus.options import AUTO, Options, is_auto

METHODS = ("cv", "cv_average", "holdout", "reduced_error", "pessimistic", "limits")
SEARCHES = (AUTO, "greedy", "fair", "guided")
SIZE_RULES = (AUTO, "min", "1se")
CLASS_CRITERIA = ("gini", "entropy", "log_loss", "error")
NUMBER_CRITERIA = ("squared_error", "friedman_mse", "absolute_error", "poisson")
CLASS_SCORINGS = ("brier", "log_loss", "error", "cost")
NUMBER_SCORINGS = ("squared_error", "absolute_error")
_UNWORKABLE = (("error", "fair"), ("error", "guided"), ("absolute_error", "guided"))


def _is_whole(value: object, least: float) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def is_between(value: object, low: float, high: float = math.inf) -> bool:
    return isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high


def _is_share(value: object) -> bool:
    return not isinstance(value, Integral) and is_between(value, 0, 1) and value != 0


def _is_one_of(value: object, choices: Collection[str]) -> bool:
    return isinstance(value, str) and value in choices


def _one_of(choices: Collection[str], more: str = "") -> tuple[Any, str]:
    return lambda value: _is_one_of(value, choices), f"one of {', '.join(choices)}{more}"


def _requirements(classify: bool) -> dict[str, tuple[Any, str]]:
    task = " (for classes)" if classify else " (for a numeric target)"
    not_negative = (lambda value: is_between(value, 0), "a number from 0 up")
    return {
        "criterion": _one_of((AUTO, *(CLASS_CRITERIA if classify else NUMBER_CRITERIA)), task),
        "scoring": _one_of((AUTO, *(CLASS_SCORINGS if classify else NUMBER_SCORINGS)), task),
        "method": _one_of(METHODS),
        "search": _one_of(SEARCHES),
        "missing": _one_of(STRATEGIES),
        "prune_on": _one_of(("impurity", "error")),
        "size_rule": (
            lambda value: callable(value) or _is_one_of(value, SIZE_RULES),
            "auto, min, 1se or a function of the table",
        ),
        "max_depth": (lambda value: value is None or _is_whole(value, 1), "a whole number from 1"),
        "max_leaf_nodes": (
            lambda value: value is None or _is_whole(value, 2),
            "a whole number from 2",
        ),
        "min_samples_split": (
            lambda value: _is_whole(value, 2) or _is_share(value),
            "a whole number from 2, or a share of the rows",
        ),
        "min_samples_leaf": (
            lambda value: is_auto(value) or _is_whole(value, 1) or (_is_share(value) and value < 1),
            "a whole number from 1, or a share of the rows",
        ),
        "max_features": (
            lambda value: (
                value is None
                or _is_one_of(value, ("sqrt", "log2"))
                or _is_whole(value, 1)
                or _is_share(value)
            ),
            "a count, a share, sqrt or log2",
        ),
        "min_weight_fraction_leaf": (lambda value: is_between(value, 0, 0.5), "from 0 to 0.5"),
        "max_missing": (lambda value: is_between(value, 0, 1), "from 0 to 1"),
        "min_impurity_decrease": not_negative,
        "ccp_alpha": not_negative,
        "cp": (lambda value: value is None or is_between(value, 0), "a number from 0 up"),
        "shrinkage": (lambda value: is_auto(value) or is_between(value, 0), "auto, or 0 and up"),
        "cv": (
            lambda value: (
                is_auto(value)
                or _is_whole(value, 2)
                or (not isinstance(value, str) and (hasattr(value, "split") or np.iterable(value)))
            ),
            "2 or more folds, a splitter, or a list of (train, validation) rows",
        ),
        "random_state": (
            lambda value: (
                value is None or _is_whole(value, 0) or isinstance(value, np.random.RandomState)
            ),
            "a whole number from 0, or a RandomState",
        ),
        "n_jobs": (
            lambda value: value is None or (_is_whole(value, -math.inf) and value != 0),
            "a whole number other than 0",
        ),
    }


def check_options(options: Options, classify: bool) -> None:
    for name, (holds, wanted) in _requirements(classify).items():
        value = getattr(options, name)
        if _is_one_of(value, [NOT_SAVED]):
            raise InputError(
                f"The model file could not hold this model's {name}. To fit or evaluate it again, "
                f"restore it with set_params({name}=...)."
            )
        if not holds(value):
            raise InputError(f"{name} must be {wanted}, not {value!r}.")
    for clash, message in _conflicts(options, classify):
        if clash:
            raise InputError(message)


def _conflicts(options: Options, classify: bool) -> list[tuple[object, str]]:
    method, criterion = options.method, options.criterion
    penalised = options.cp is not None or options.ccp_alpha > 0
    unused = [name for name in ("cv", "scoring") if not is_auto(getattr(options, name))]
    return [
        (options.cp is not None and options.ccp_alpha > 0, "Give cp or ccp_alpha, not both."),
        (
            penalised and method not in ("cv", "cv_average"),
            f"cp and ccp_alpha bound the pruning sequence, which method={method!r} does not use.",
        ),
        (
            options.max_missing != Options.max_missing and options.missing != "drop_columns",
            "max_missing applies only with missing='drop_columns'.",
        ),
        (
            not classify and (options.costs is not None or options.class_weight is not None),
            "costs and class_weight need classes, but the target is a number.",
        ),
        (options.scoring == "cost" and not options.costs, "scoring='cost' needs costs."),
        (
            criterion == "absolute_error" and not is_auto(options.shrinkage) and options.shrinkage,
            "shrinkage works on means, but criterion='absolute_error' gives medians.",
        ),
        (
            (criterion, options.search) in _UNWORKABLE,
            f"search={options.search!r} does not work with criterion={criterion!r}.",
        ),
        (
            not is_auto(options.size_rule) and method not in ("cv", "cv_average", "limits"),
            f"method={method!r} has its own rule for the size, so it takes no size_rule.",
        ),
        (method == "pessimistic" and not classify, "method='pessimistic' needs classes."),
        (
            method == "pessimistic" and unused,
            f"method='pessimistic' uses no validation rows, so it takes no {' or '.join(unused)}.",
        ),
    ]

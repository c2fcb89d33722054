"""Every option, once: its default, its check, its flag and its help.

The estimators inherit these fields, and their docstrings and `prunus fit` are written from them.
"""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, NamedTuple

from prunus.common.messages import InputError

AUTO = "auto"
FEWEST_IN_A_LEAF = 3  # by default, so that no figure is one row's own
NOT_SAVED = "(not saved)"  # in a loaded model, for a splitter, a function or explicit folds


class SizingMethod(NamedTuple):
    """A way to choose the size. Its code is the module of that name in `prunus.fit.methods`."""

    folds: str  # "k-fold", "repeated" or "one" held-out quarter, or "none"
    uses_penalties: bool = False
    has_size_rule: bool = False
    is_classical: bool = False  # by default it judges by errors, and shrinks nothing
    tests_splits: bool = False  # growth stops by a p-value, which allows for groups


METHODS = {
    "cv": SizingMethod("k-fold", uses_penalties=True, has_size_rule=True),
    "cv_average": SizingMethod("repeated", uses_penalties=True, has_size_rule=True),
    "holdout": SizingMethod("one"),
    "reduced_error": SizingMethod("one", is_classical=True),
    "pessimistic": SizingMethod("none", is_classical=True),
    "limits": SizingMethod("k-fold", has_size_rule=True),
    "significance": SizingMethod("none", tests_splits=True),
}


class Procedure(NamedTuple):
    """The steps that a fit takes beside growing. The defaults suit a tree that sizes itself."""

    chooses_size: bool = True
    screens_table: bool = True  # for identifiers, stray classes, copies and leaks
    pools_levels: bool = True
    restrains_outliers: bool = True
    ignores_units: bool = True  # of the weights, and of several outputs
    shortens_thresholds: bool = True  # or else they are scikit-learn's midpoints
    balances_totals: bool = True
    keeps_rparts_rates: bool = False  # although their total then falls short
    search: str = "fair"
    prune_on: str = "impurity"
    class_criterion: str = "entropy"
    poisson_scoring: str = "poisson_deviance"


_PLAIN_CART = Procedure(
    chooses_size=False,
    screens_table=False,
    pools_levels=False,
    restrains_outliers=False,
    ignores_units=False,
    shortens_thresholds=False,
    balances_totals=False,
    keeps_rparts_rates=True,
    search="greedy",
    class_criterion="gini",
    poisson_scoring="squared_error",
)


class Check(NamedTuple):
    """A test of an option's value, with the words for what passes. `a | b` passes either."""

    holds: Callable[[Any], object]
    wanted: str  # ends "max_depth must be ..."
    is_number: bool = True

    def __or__(self, other: "Check") -> "Check":
        wanted, is_number = f"{self.wanted}, or {other.wanted}", self.is_number or other.is_number
        return Check(lambda value: self.holds(value) or other.holds(value), wanted, is_number)


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == AUTO


def is_between(value: object, low: float, high: float = math.inf) -> bool:
    return isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high


def one_of(*choices: str) -> Check:
    wanted = f"one of {', '.join(choices)}" if choices[1:] else choices[0]
    return Check(lambda value: isinstance(value, str) and value in choices, wanted, False)


def _whole(least: float) -> Check:
    return Check(
        lambda x: isinstance(x, Integral) and not isinstance(x, bool) and int(x) >= least,
        f"a whole number from {least}",
    )


def _between(low: float, high: float = math.inf) -> Check:
    wanted = f"a number from {low} {'up' if high == math.inf else f'to {high}'}"
    return Check(lambda value: is_between(value, low, high), wanted)


def _share(most: float = 1.0) -> Check:
    return Check(lambda x: not isinstance(x, Integral) and is_between(x, 0, most) and x, "a share")


_FOLDS = Check(
    lambda x: not isinstance(x, str) and (hasattr(x, "split") or isinstance(x, Iterable)),
    "a splitter or a list of (train, validation) rows",
)


class Declaration(NamedTuple):
    help: str
    check: Check | None  # None where it takes the table or its target to tell
    flag: str  # "" for the name with dashes


def option(default: Any, check: Check | None, help: str, flag: str = "") -> Any:
    """Return a dataclass field that carries an option's declaration."""
    return field(default=default, metadata={"declared": Declaration(help, check, flag)})


@dataclass(kw_only=True, repr=False, eq=False)
class TreeOptions:
    criterion: str = option(
        AUTO,
        None,
        "The impurity that a split lowers: gini, entropy, log_loss or error for classes; "
        "squared_error, absolute_error or poisson for a number.",
    )
    max_depth: int | None = option(None, _whole(1), "The most questions on a path.")
    min_samples_split: float = option(
        2, _whole(2) | _share(), "The fewest rows that a node needs to be split (rpart's minsplit)."
    )
    min_samples_leaf: float | str = option(
        1,
        _whole(1) | _share(1 - 1e-12) | one_of(AUTO),
        "The fewest rows in a leaf (rpart's minbucket); auto is 3, but 7 for counts and 15 for "
        "survival.",
    )
    min_weight_fraction_leaf: float = option(
        0.0, _between(0, 0.5), "The least share of the weight in a leaf."
    )
    max_features: float | str | None = option(
        None, _whole(1) | _share() | one_of("sqrt", "log2"), "The columns drawn for each split."
    )
    max_leaf_nodes: int | None = option(None, _whole(2), "The most leaves to grow, best first.")
    min_impurity_decrease: float = option(0.0, _between(0), "The least gain of a split.")
    monotonic_cst: Any = option(
        None,
        None,
        "Columns along which the prediction may only rise (1) or fall (-1): a dict by name, or a "
        "list. Of two classes it binds the chance of event_class if that is given, else the last.",
        "--monotone",
    )
    ccp_alpha: float = option(
        0.0, _between(0), "The least penalty a leaf, on scikit-learn's scale."
    )
    cp: float | None = option(
        None, _between(0), "The least penalty a leaf, as a share of the root's risk, as in rpart."
    )
    categorical: Any = option(
        AUTO, None, "Columns to read as categories, exactly as typed: names, positions or a mask."
    )
    missing: str = option(
        "learn",
        one_of("learn", "impute", "em", "drop_rows", "drop_columns"),
        "What to do about blanks; by default each split learns where they go.",
    )
    max_missing: float = option(
        0.3, _between(0, 1), "The share of blanks over which drop_columns drops a column."
    )
    random_state: Any = option(
        None,
        _whole(0) | Check(lambda value: hasattr(value, "randint"), "a RandomState"),
        "The seed of the folds and of every random draw; by default 0.",
        "--seed",
    )
    n_jobs: int | None = option(
        None,
        Check(lambda x: _whole(-math.inf).holds(x) and x, "a whole number other than 0"),
        "Threads; by default all cores. They change no result.",
        "--jobs",
    )


@dataclass(kw_only=True, repr=False, eq=False)
class TextbookOptions:
    splitter: str = option(
        "best",
        one_of("best", "random"),
        "In plain CART, whether each column tries every threshold, or one drawn among its values.",
    )


@dataclass(kw_only=True, repr=False, eq=False)
class ClassOptions:
    class_weight: Any = option(
        None, None, "What each class's rows weigh: balanced, or a dict. It changes the chances."
    )
    costs: dict[tuple[Any, Any], float] | None = option(
        None,
        None,
        "The cost of each mistake, as {(actual, predicted): amount}; others cost 1. It changes "
        "the decisions, and never the chances.",
        "--cost",
    )
    event_class: Any = option(
        None,
        None,
        "The class whose chance is shown, ranked and decided on; by default the rarer of two. For "
        "survival, the value that means the event, unless that is 1, true or yes.",
    )


@dataclass(kw_only=True, repr=False, eq=False)
class SizingOptions(TreeOptions):
    min_samples_leaf: float | str = AUTO
    method: str = option("cv", one_of(*METHODS), "How to choose the size.")
    alpha: float = option(
        0.05,
        Check(lambda x: is_between(x, 0, 1) and 0 < x < 1, "a number above 0 and below 1"),
        "The largest p-value at which a node is split. It applies if the method is significance.",
    )
    cv: Any = option(
        AUTO,
        _whole(2) | one_of(AUTO) | _FOLDS,
        "The folds; by default 10, or 5 with a teacher or adjustments.",
    )
    scoring: str = option(
        AUTO,
        None,
        "The loss by which sizes are compared: brier (the default), log_loss, error or cost for "
        "classes; squared_error, absolute_error or poisson_deviance for a number.",
    )
    size_rule: Any = option(
        AUTO,
        one_of(AUTO, "min", "1se") | Check(callable, "a function of the table of sizes", False),
        "Which size to take; by default one that pays for its leaves.",
    )
    prune_on: str = option(
        "impurity", one_of("impurity", "error"), "The risk that orders the sizes."
    )
    shrinkage: float | str = option(
        AUTO,
        _between(0) | one_of(AUTO),
        "How far small leaves are pulled towards larger groups; by default chosen with the size.",
    )
    search: str = option(
        AUTO,
        one_of(AUTO, "greedy", "fair", "guided"),
        "How splits are chosen: by plain gain, by gain less bias, or with a teacher. By default "
        "the better of the last two.",
    )
    adjustments: int | str = option(
        0,
        _whole(0) | one_of(AUTO),
        "The most slopes and steps that may hold for all rows, beside a smaller tree; auto sets no "
        "limit. The plain tree is kept where it is as good.",
        "--adjust",
    )
    outliers: str = option(
        AUTO,
        one_of(AUTO, "keep"),
        "Whether targets and weights far beyond all others may shape the questions. By default "
        "they may not; the figures count them either way.",
    )


@dataclass(kw_only=True, repr=False, eq=False)
class Options(ClassOptions, TextbookOptions, SizingOptions):
    """The options that the user gives for one fit.

    `textbook` marks `DecisionTree*`, which chooses no size.
    """

    textbook: bool = False

    @classmethod
    def plain_cart(cls, **options: Any) -> "Options":
        """Return the options of `DecisionTree*`, with these changes."""
        options.setdefault("min_samples_leaf", 1)
        return cls(**options, textbook=True)

    @property
    def procedure(self) -> Procedure:
        """The procedure that these options imply.

        No other code asks whether the tree is a textbook one.
        """
        if self.textbook:  # `ccp_alpha` is scikit-learn's, and `cp` rpart's
            return _PLAIN_CART._replace(prune_on="impurity" if self.cp is None else "error")
        usual = "greedy" if self.criterion == "error" else "fair"
        return Procedure(
            pools_levels=self.search != "greedy",
            restrains_outliers=self.outliers != "keep",
            keeps_rparts_rates=self.prune_on == "error",
            search=usual if is_auto(self.search) else self.search,
            prune_on=self.prune_on,
        )

    @property
    def sizing(self) -> SizingMethod:
        return METHODS[self.method]

    @property
    def is_classical(self) -> bool:
        """Whether the options ask for a textbook method, which shrinks nothing by default."""
        return self.textbook or self.sizing.is_classical or self.prune_on == "error"

    def lost(self) -> list[str]:
        """Return the names of the options whose values a model file could not hold."""
        return [name for name, x in vars(self).items() if isinstance(x, str) and x == NOT_SAVED]

    def changed(self) -> list[str]:
        """Return the names of the options that are not at their defaults."""
        return [name for name in DECLARED if not _is_default(name, getattr(self, name))]


def _is_default(name: str, value: object) -> bool:
    return isinstance(value, str | Real | None) and value == getattr(Options, name)


DECLARED: dict[str, Declaration] = {
    declared.name: declared.metadata["declared"]
    for group in (TreeOptions, SizingOptions, TextbookOptions, ClassOptions)
    for declared in fields(group)
    if declared.metadata
}


def require(name: str, value: object, check: Check) -> None:
    if not check.holds(value):
        raise InputError(f"{name} must be {check.wanted}, not {value!r}.")


def check_options(options: Options) -> None:
    """Refuse options that are out of range or contradict each other, whatever the target."""
    for name in options.changed():
        if name in options.lost():
            raise InputError(
                f"The model file could not hold this model's {name}. To fit or evaluate it again, "
                f"restore it with set_params({name}=...)."
            )
        if check := DECLARED[name].check:
            require(name, getattr(options, name), check)
    method, changed = f"method={options.method!r}", set(options.changed())
    if changed >= {"cp", "ccp_alpha"}:
        raise InputError("Give cp or ccp_alpha, not both.")
    if changed & {"cp", "ccp_alpha"} and not options.sizing.uses_penalties:
        raise InputError(
            f"cp and ccp_alpha bound the pruning sequence, which {method} does not use."
        )
    if "splitter" in changed and not options.textbook:
        raise InputError("splitter= applies only with method='none'.")
    if "max_missing" in changed and options.missing != "drop_columns":
        raise InputError("max_missing applies only with missing='drop_columns'.")
    if (options.criterion, options.search) == ("error", "fair"):
        raise InputError("search='fair' does not work with criterion='error'.")
    if "size_rule" in changed and not options.sizing.has_size_rule:
        raise InputError(f"{method} has its own rule for the size, so it takes no size_rule.")
    unused = " or ".join(sorted(changed & {"cv", "scoring"}))
    if unused and options.sizing.folds == "none":
        raise InputError(f"{method} uses no validation rows, so it takes no {unused}.")


@dataclass(frozen=True)
class Support:
    """The options that a backend takes. Any other, even one added later, must keep its default."""

    where: str  # ends "max_features=2 is not supported ..."
    any_value: Collection[str]
    some_values: dict[str, Check] = field(default_factory=dict)

    def require(self, options: Options) -> None:
        """Refuse the first option whose value the backend does not take."""
        for name in options.changed():
            value, check = getattr(options, name), self.some_values.get(name)
            if not (check.holds(value) if check else name in self.any_value):
                shown = repr(value) if isinstance(value, str | int | float) else ""
                raise InputError(f"{name}={shown} is not supported {self.where}.")

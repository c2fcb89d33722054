"""Options that several commands share, and those of a fit."""

from collections.abc import Callable
from typing import Any, TypeAlias

import click

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def count_share_or_word(text: str) -> int | float | str:
    """The library checks the value, and names what it would accept."""
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            continue
    return text


def _choice(flag: str, choices: str, description: str) -> Decorator:
    return click.option(flag, metavar="NAME", help=f"{description}: {choices}.")


def _amount(flag: str, description: str) -> Decorator:
    return click.option(flag, type=count_share_or_word, metavar="N", help=description)


def _columns(flag: str, description: str) -> Decorator:
    return click.option(flag, multiple=True, metavar="COLUMN", help=f"{description} Repeatable.")


def output(description: str) -> Decorator:
    return click.option(
        "-o",
        "--output",
        type=click.Path(dir_okay=False),
        callback=lambda context, option, path: None if path == "-" else path,
        help=description,
    )


model_file = click.argument("model_path", metavar="MODEL")
data_file = click.argument("data", metavar="DATA")
weight = click.option("--weight", metavar="COLUMN", help="Each row's weight.")
frequency = click.option(
    "--frequency", metavar="COLUMN", help="How many equal rows each row stands for."
)

reading = _together(
    click.option(
        "--sheet", metavar="NAME", help="The workbook's sheet; by default the longest visible."
    ),
    click.option("--encoding", default="utf-8", metavar="NAME", help="By default utf-8."),
    click.option("--delimiter", metavar="CHAR", help="What parts the cells; also tab or space."),
    click.option("--header-line", type=click.IntRange(1), metavar="N", help="The header's line."),
    click.option("--no-header", is_flag=True, help="Name the columns column1, column2 and so on."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="Of 03/04/25."),
)

roles = _together(
    click.option("--target", required=True, metavar="COLUMN", help="The column to predict."),
    click.option(
        "--task",
        type=click.Choice(["classification", "regression"]),
        help="By default, text, two values, or at most ten whole numbers mean classes.",
    ),
    _columns("--categorical", "Read as categories, exactly as typed."),
    _columns("--numeric", "Read as numbers."),
    _columns("--ignore", "Leave out."),
    weight,
    frequency,
    click.option(
        "--group-by", "groups", metavar="COLUMN", help="Keep each group's rows in one fold."
    ),
    click.option(
        "--order-by",
        "order",
        metavar="COLUMN",
        help="Validate on rows later than those trained on.",
    ),
)

fitting = _together(
    _choice(
        "--method",
        "cv (default), cv_average, holdout, reduced_error, pessimistic, limits, or none for "
        "plain CART",
        "How to choose the size",
    ),
    _amount("--cv", "The number of folds; by default 10, or 5 with a teacher."),
    _choice("--scoring", "brier, log_loss, error, cost, squared_error, absolute_error", "The loss"),
    _choice("--size-rule", "auto, min, 1se", "Which size to take"),
    _choice("--prune-on", "impurity, error", "The risk that orders the sizes"),
    _amount("--shrinkage", "Its strength; by default chosen with the size."),
    _choice("--search", "auto, greedy, fair, guided", "How to grow"),
    _choice(
        "--criterion", "gini, entropy, error, squared_error, absolute_error, poisson", "Impurity"
    ),
    _amount("--max-depth", "The most questions on a path."),
    _amount("--max-leaf-nodes", "The most leaves to grow, best first."),
    _amount("--min-samples-split", "The fewest rows to split (rpart's minsplit)."),
    _amount("--min-samples-leaf", "The fewest rows in a leaf (rpart's minbucket)."),
    _amount("--min-weight-fraction-leaf", "The least share of the weight in a leaf."),
    _amount("--min-impurity-decrease", "The least gain of a split."),
    _amount("--max-features", "Columns drawn for each split: a count, a share, sqrt or log2."),
    _amount("--cp", "The least penalty a leaf, as a share of the root's risk."),
    _amount("--ccp-alpha", "The same, on scikit-learn's scale."),
    _choice("--missing", "learn (default), impute, em, drop_rows, drop_columns", "Blanks"),
    _amount("--max-missing", "The share of blanks over which drop_columns drops; by default 0.3."),
    click.option(
        "--cost",
        type=(str, str, float),
        multiple=True,
        metavar="ACTUAL PREDICTED AMOUNT",
        help="The cost of a mistake; others cost 1. Repeatable.",
    ),
    click.option(
        "--class-weight", multiple=True, metavar="balanced|CLASS=WEIGHT", help="Repeatable."
    ),
    click.option(
        "--monotone",
        type=(str, click.Choice(["up", "down"])),
        multiple=True,
        metavar="COLUMN up|down",
        help="The prediction (the last class's chance) may only move this way. Repeatable.",
    ),
    click.option(
        "--seed", "random_state", type=int, metavar="N", help="For the folds; by default 0."
    ),
    click.option("--jobs", "n_jobs", type=int, metavar="N", help="Threads; by default all cores."),
)

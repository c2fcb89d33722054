"""Arguments that several commands share, and those of a fit."""

from collections.abc import Callable
from typing import Any, TypeAlias

import click

from prunus.cli.flags import flag_for
from prunus.model.options import DECLARED
from prunus.model.roles import roles_taken

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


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


def role_flags(with_folds: bool) -> Decorator:
    taken = roles_taken(with_folds).values()
    flags = (click.option(x.flag, x.keyword, metavar="COLUMN", help=x.help) for x in taken)
    return _together(*flags)


known_target = click.option(
    "--target", multiple=True, metavar="COLUMN", help="The true outcome; by default as in training."
)
labels = click.option(
    "--labels",
    metavar="FILE",
    help="Names for views: JSON, or a table with the headings column, level and label.",
)
reference = click.option(
    "--reference", type=int, metavar="GROUP", help="Set hazards against it; by default the largest."
)
drawing = _together(
    click.option(
        "--chart",
        type=click.Choice(["tree", "survival", "pruning", "profit"]),
        help="What a picture shows; by default the tree.",
    ),
    click.option(
        "--layout", type=click.Choice(["across", "down"]), help="down is the tree for a slide."
    ),
    click.option("--title", metavar="TEXT", help="A heading above the picture."),
    click.option("--grey", is_flag=True, default=None, help="Use no colour."),
    click.option("--numbers/--no-numbers", default=None, help="Show node numbers, or not."),
    click.option("--impurity", is_flag=True, default=None, help="Give impurities and gains."),
    click.option(
        "--max-leaves", type=click.IntRange(1), metavar="N", help="Fold the tree to so many."
    ),
    reference,
    click.option(
        "--rows", metavar="DATA", help="Draw them inside the nodes, or as exact survival curves."
    ),
)
adverse_reasons = click.option(
    "--adverse-reasons",
    type=click.IntRange(1),
    is_flag=False,
    flag_value=4,
    metavar="[N]",
    help="Add up to four, or N, columns that moved a row towards the event.",
)
extras = _together(
    click.option(
        "--interval",
        "coverage",
        type=float,
        metavar="SHARE",
        help="Add a range that holds this share of rows, such as 0.9.",
    ),
    click.option(
        "--time",
        "times",
        type=float,
        multiple=True,
        metavar="TIME",
        help="Add survival at this time. Repeatable.",
    ),
)

validation_query = click.option(
    "--validation-query", metavar="SQL", help="The SELECT for --validation, which defaults to DATA."
)
reading = _together(
    click.option("--query", metavar="SQL", help="The SELECT to run, if DATA is a database."),
    click.option(
        "--sheet", metavar="NAME", help="The workbook's sheet; by default the longest visible."
    ),
    click.option("--encoding", metavar="NAME", help="By default utf-8, or what the file states."),
    click.option("--delimiter", metavar="CHAR", help="What parts the cells; also tab or space."),
    click.option("--header-line", type=click.IntRange(1), metavar="N", help="The header's line."),
    click.option("--no-header", is_flag=True, help="Name the columns column1, column2 and so on."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="Of 03/04/25."),
    click.option(
        "--blank",
        "blanks",
        multiple=True,
        metavar="VALUE",
        help="It means unknown, as -200 may. Repeatable.",
    ),
)

targets = click.option(
    "--target",
    required=True,
    multiple=True,
    metavar="COLUMN",
    help="The column to predict. Repeat it for several outputs.",
)
roles = _together(
    click.option(
        "--task",
        type=click.Choice(["classification", "regression"]),
        help="By default, text, two values, or at most ten whole numbers mean classes.",
    ),
    _columns("--categorical", "Read as categories, exactly as typed."),
    _columns("--numeric", "Read as numbers."),
    _columns("--ignore", "Leave out."),
    role_flags(with_folds=True),
)
fitting = _together(*(flag_for(name) for name in DECLARED if name != "categorical"))

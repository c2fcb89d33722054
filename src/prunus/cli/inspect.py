"""The commands that work on a model alone (show, prune and export), and the example table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, say

if TYPE_CHECKING:
    from prunus.model.fitted import Model

_PICTURES = ("svg", "png", "pdf")
_FORMATS = ("sql", "python", "dot", "text", "rules", "html", *_PICTURES)
_SUFFIXES = {"py": "python", "gv": "dot", "txt": "text", "csv": "rules"}


@click.command()
@arguments.model_file
@click.option("--rules", is_flag=True, help="Print a rule for each leaf instead of the tree.")
@click.option("--sizes", is_flag=True, help="Print the sizes that `prunus prune` can give.")
@click.option("--max-depth", type=click.IntRange(0), metavar="N", help="Fold the tree below this.")
def show(model_path: str, rules: bool, sizes: bool, max_depth: int | None) -> None:
    """Print a saved tree."""
    from prunus.cli import summary
    from prunus.model.loading import load_model

    if max_depth is not None and (rules or sizes):
        raise ValueError("--max-depth folds the tree, which --rules and --sizes do not print.")
    model = load_model(model_path)
    if sizes:
        summary.show_sizes(model, every=True)
    if rules:
        summary.show_rules(model)
    if not (rules or sizes):
        summary.show_tree(model, max_depth, whole=True)


@click.command()
@arguments.model_file
@click.option("--leaves", type=click.IntRange(1), metavar="N", help="At most this many leaves.")
@click.option("--cp", type=float, metavar="N", help="The size that this penalty gives.")
@click.option("--node", type=int, multiple=True, help="Turn this node into a leaf. Repeatable.")
@arguments.output("Save the resized model here; it may be MODEL itself.")
def prune(
    model_path: str, leaves: int | None, cp: float | None, node: tuple[int, ...], output: str | None
) -> None:
    """Make a saved tree smaller or larger, with no refit."""
    from prunus.cli.summary import show_tree
    from prunus.model.loading import load_model
    from prunus.model.saving import write_model
    from prunus.pruning.resize import resize, sizes_of

    if (leaves is not None) + (cp is not None) + bool(node) != 1:
        raise ValueError("Give one of --leaves, --cp and --node.")
    check_outputs([output], [])
    model = resize(load_model(model_path), n_leaves=leaves, cp=cp, nodes=node or None)
    if output:
        write_model(model, sizes_of(model), output)
    show_tree(model)
    if leaves and model.n_leaves < leaves:
        say(
            f"Note: the largest size on offer up to {leaves:,} leaves has {model.n_leaves:,}.",
            err=True,
        )
    say(
        f"Wrote {output}." if output else f"Not saved: add -o {model_path}, or another name.",
        err=True,
    )


def _source(model: "Model", kind: str, table: str, dialect: str, model_path: str) -> str:
    from prunus.views import dot, python, text

    if kind == "sql":
        from prunus.views.sql import to_sql

        return to_sql(model, table, dialect)
    if kind == "html":
        from prunus.views.report import render_report

        return render_report(model, None, model_path)
    if kind == "text":
        return text.tree_text(model) + "\n"
    return dot.to_dot(model) if kind == "dot" else python.to_python(model)


@click.command()
@arguments.model_file
@click.option(
    "--format", "kind", type=click.Choice(_FORMATS), help="By default as -o ends, or sql."
)
@arguments.output("Write here; by default to standard output.")
@click.option(
    "--table", metavar="NAME", help="The table that the SQL selects from; by default data."
)
@click.option(
    "--dialect",
    metavar="NAME",
    help="duckdb (default), sqlite, postgres, mysql, sqlserver, bigquery, snowflake or spark.",
)
@click.option("--verify", metavar="DATA", help="Run the export on this table, against the model.")
@arguments.reading
def export(
    model_path: str,
    kind: str | None,
    output: str | None,
    table: str | None,
    dialect: str | None,
    verify: str | None,
    **reading: Any,
) -> None:
    """Write a tree as SQL, Python, a picture, rules or a page."""
    from prunus.atomic import write_text
    from prunus.cli import exporting
    from prunus.model.loading import load_model

    suffix = Path(output or "").suffix.lower().removeprefix(".") or "sql"
    if (kind := kind or _SUFFIXES.get(suffix, suffix)) not in _FORMATS:
        raise ValueError(f"Add --format, one of {', '.join(_FORMATS)}.")
    if kind != "sql" and (table or dialect):
        raise ValueError("--table and --dialect apply to --format sql.")
    check_outputs([output], [model_path, verify])
    model, dialect = load_model(model_path), dialect or "duckdb"
    if verify:
        exporting.verify(model, verify, dialect if kind == "sql" else kind, reading)
    if kind in _PICTURES:
        exporting.write_picture(model, kind, output)
    elif kind == "rules":
        exporting.write_rules(model, output)
    elif output:
        write_text(output, _source(model, kind, table or "data", dialect, model_path))
    else:
        click.echo(_source(model, kind, table or "data", dialect, model_path).encode(), nl=False)
    if output:
        say(f"Wrote {output}.", err=True)


@click.command()
@arguments.output("Write here; by default to standard output.")
def example(output: str | None) -> None:
    """Write a synthetic table of 3,000 loans to try prunus on."""
    from prunus.cli.exporting import write_table
    from prunus.example import loans

    if output and Path(output).is_file():
        raise ValueError(f"{output} exists already. Choose another name.")
    write_table(loans(), output)

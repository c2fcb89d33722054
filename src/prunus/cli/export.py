"""The commands that write things for other programs: export, and the example table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from prunus.atomic import is_stream, write_text
from prunus.cli import arguments
from prunus.cli.console import check_outputs, notices, say
from prunus.messages import InputError

if TYPE_CHECKING:
    import pandas as pd

    from prunus.model.fitted import Model

_PICTURES = ("svg", "png", "pdf")
_FORMATS = ("sql", "python", "dot", "text", "rules", "html", *_PICTURES)
_SUFFIXES = {"py": "python", "gv": "dot", "txt": "text", "csv": "rules"}


def _write_table(frame: "pd.DataFrame", output: str | None) -> None:
    import pyarrow as pa

    from prunus.data.files.writing import check_table_path, table_writer

    check_table_path(output)
    table, notes = pa.Table.from_pandas(frame, preserve_index=False), list[str]()
    with table_writer(output, table, notes) as write:
        write(table)
    notices(notes)


def _verify(model: "Model", data: str, language: str, reading: dict[str, Any]) -> None:
    from prunus.data.files.cells import Reading
    from prunus.data.files.sources import read_file
    from prunus.views.exports.verify import verify

    result = verify(model, read_file(data, Reading(**reading), scoring=True), language)
    notices(result.notes)
    verdict = (
        f"The {language} export agrees with the model on {result.n_agreeing:,} of "
        f"{result.n_rows:,} rows."
    )
    if result.n_agreeing < result.n_rows:
        raise InputError(f"{verdict} Nothing was written.")
    say(verdict, err=True)


def _source(model: "Model", kind: str, sql: dict[str, Any], model_path: str) -> str:
    from prunus.views import text
    from prunus.views.exports import dot, python

    if kind == "sql":
        from prunus.views.exports.sql import to_sql

        return to_sql(model, **{"table": "data"} | sql)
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
@click.option("--prefix", metavar="TEXT", help="Put this before the names of the SQL's outputs.")
@click.option(
    "--name-case",
    type=click.Choice(["exact", "upper", "lower"]),
    help="How the database holds plain names; by default exact, but upper in Snowflake.",
)
@click.option("--verify", metavar="DATA", help="Run the export on this table, against the model.")
@arguments.reading
def export(
    model_path: str, kind: str | None, output: str | None, verify: str | None, **given: Any
) -> None:
    """Write a tree as SQL, Python, a picture, rules or a page."""
    from prunus.model.loading import load_model

    sql = {key: x for key in ("table", "dialect", "prefix", "name_case") if (x := given.pop(key))}
    suffix = Path(output or "").suffix.lower().removeprefix(".") or "sql"
    if (kind := kind or _SUFFIXES.get(suffix, suffix)) not in _FORMATS:
        raise InputError(f"Add --format, one of {', '.join(_FORMATS)}.")
    if kind != "sql" and sql:
        raise InputError("--table, --dialect, --prefix and --name-case apply to --format sql.")
    if kind in _PICTURES and not output:
        raise InputError(f"A picture needs a file: add -o tree.{kind}.")
    check_outputs([output], [model_path, verify])
    model = load_model(model_path)
    if verify:
        _verify(model, verify, sql.get("dialect", "duckdb") if kind == "sql" else kind, given)
    if kind in _PICTURES and output:
        from prunus.views.drawing import save_scene
        from prunus.views.picture import tree_scene

        save_scene(tree_scene(model), output, kind)
    elif kind == "rules":
        from prunus.views.rules import rules_table

        _write_table(rules_table(model), output)
    elif output:
        write_text(output, _source(model, kind, sql, model_path))
    else:
        click.echo(_source(model, kind, sql, model_path).encode(), nl=False)
    if output:
        say(f"Wrote {output}.", err=True)


@click.command()
@arguments.output("Write here; by default to standard output.")
def example(output: str | None) -> None:
    """Write a synthetic table of 3,000 loans to try prunus on."""
    from prunus.example import loans

    if output and Path(output).is_file() and not is_stream(output):
        raise InputError(f"{output} exists already. Choose another name.")
    _write_table(loans(), output)

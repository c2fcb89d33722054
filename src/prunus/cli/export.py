"""`prunus export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, notices, read_bench, say, write_table
from prunus.cli.flags import pop_roles
from prunus.common.atomic import write_file
from prunus.common.messages import InputError
from prunus.views.exports import EXPORTS

if TYPE_CHECKING:
    from prunus.model.fitted import Model


def _verify(
    model: "Model", data: str, language: str, n_reasons: int, reading: dict[str, Any]
) -> None:
    from prunus.data.files.cells import Reading
    from prunus.data.files.sources import read_file
    from prunus.views.exports.verify import verify

    result = verify(model, read_file(data, Reading(**reading), model.schema), language, n_reasons)
    notices(result.notes)
    share = f"{result.n_agreeing:,} of {result.n_rows:,} rows"
    verdict = f"The {language} export agrees with the model on {share}."
    if result.n_agreeing < result.n_rows:
        raise InputError(f"{verdict} Nothing was written.")
    say(verdict, err=True)


@click.command()
@arguments.model_file
@click.option(
    "--format", "kind", type=click.Choice(list(EXPORTS)), help="By default as -o ends, or sql."
)
@arguments.output("Write here; by default to standard output.")
@click.option(
    "--table", metavar="NAME", help="The table that the SQL selects from; by default data."
)
@click.option(
    "--dialect",
    metavar="NAME",
    help="duckdb (default), sqlite, postgres, mysql, sqlserver, bigquery, snowflake, spark or "
    "databricks.",
)
@click.option("--prefix", metavar="TEXT", help="Put this before the names of the SQL's outputs.")
@click.option(
    "--name-case",
    type=click.Choice(["exact", "upper", "lower"]),
    help="How the database holds plain names; by default exact, but upper in Snowflake.",
)
@click.option("--verify", metavar="DATA", help="Run the export on this table, against the model.")
@click.option("--cases", metavar="DATA", help="Type these rows into the workbook's sheet of cases.")
@arguments.adverse_reasons
@arguments.extras
@arguments.labels
@arguments.drawing
@arguments.known_target
@arguments.role_flags(with_folds=True)
@arguments.reading
def export(
    model_path: str, kind: str | None, output: str | None, verify: str | None, **given: Any
) -> None:
    """Write a tree as SQL, Python, ONNX, PMML, a workbook, a picture, rules or a page."""
    from prunus.data.files.cells import Reading
    from prunus.data.files.labels import with_labels_of
    from prunus.data.files.sources import read_file
    from prunus.model.loading import load_model
    from prunus.predicting.predict import with_extras

    flags = {name for x in EXPORTS.values() for name in x.options} & set(given)
    chosen = {key: x for key in flags if (x := given.pop(key)) not in (None, (), "")}
    labels, roles = given.pop("labels"), pop_roles(given.pop("target"), given)
    if roles.named and "rows" not in chosen:
        raise InputError("The target and the roles are columns of --rows, so give that too.")
    suffix = Path(output or "").suffix.lower().removeprefix(".") or "sql"
    kind = kind or next((name for name, x in EXPORTS.items() if suffix in x.suffixes), None)
    if not kind:
        raise InputError(f"Add --format, one of {', '.join(EXPORTS)}.")
    for name in sorted(set(chosen) - set(EXPORTS[kind].options)):
        raise InputError(f"{name}= does not apply to --format {kind}.")
    check_outputs([output], [model_path, verify, labels, chosen.get("rows"), chosen.get("cases")])
    coverage, times = chosen.pop("coverage", None), chosen.pop("times", ())
    model = with_extras(with_labels_of(load_model(model_path), labels), coverage, times)
    if "rows" in chosen:
        chosen["rows"] = read_bench(model, chosen["rows"], roles, given)
    if "cases" in chosen:
        chosen["cases"] = read_file(chosen["cases"], Reading(**given), model.schema)
    known = chosen | {"model_path": model_path, "kind": kind, "notes": (notes := list[str]())}
    if verify:
        language = chosen.get("dialect", "duckdb") if kind == "sql" else kind
        _verify(model, verify, language, chosen.get("adverse_reasons", 0), given)
    content = EXPORTS[kind](model, **{x: known[x] for x in EXPORTS[kind].options if x in known})
    notices(notes)
    if isinstance(content, str):
        content = (content.removesuffix("\n") + "\n").encode()
    elif isinstance(content, bytes) and not output:
        raise InputError(f"This format needs a file: add -o tree.{EXPORTS[kind].suffixes[0]}.")
    if not isinstance(content, bytes):
        write_table(content, output)
    elif output:
        write_file(output, content)
    else:
        click.echo(content, nl=False)
    if output:
        say(f"Wrote {output}.", err=True)

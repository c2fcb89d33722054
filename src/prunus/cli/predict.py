"""`prunus predict`."""

from typing import Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, notices, say
from prunus.common.messages import counted


def write_scored(
    model_path: str,
    data: str,
    output: str | None,
    reading: dict[str, Any],
    added: Any,
    *extras: Any,
) -> None:
    from prunus.data.files.cells import Reading
    from prunus.model.loading import load_model
    from prunus.predicting.files import score_file
    from prunus.predicting.predict import with_extras

    check_outputs([output], [model_path, data])
    model = with_extras(load_model(model_path), *extras)
    n_rows, notes = score_file(model, data, Reading(**reading), output, added)
    notices(notes)
    if output:
        say(f"Wrote {counted(n_rows, 'row')} to {output}.", err=True)


@click.command()
@arguments.model_file
@arguments.data_file
@arguments.output("Write CSV or Parquet here; by default CSV to standard output.")
@click.option("--reasons", is_flag=True, help="Add a sentence that explains each prediction.")
@arguments.adverse_reasons
@arguments.extras
@arguments.reading
def predict(model_path: str, data: str, output: str | None, reasons: bool, **reading: Any) -> None:
    """Add the prediction, probabilities and leaf to each row."""
    from prunus.views.words import adverse, rules

    extras = reading.pop("coverage"), reading.pop("times")
    n_adverse = reading.pop("adverse_reasons")

    def added(routed: Any) -> Any:
        table = routed.prediction.table()
        if n_adverse:
            table = table.join(adverse.adverse_reasons(routed, n_adverse))
        return table.assign(reason=rules.reasons(routed)) if reasons else table

    write_scored(model_path, data, output, reading, added, *extras)

"""An estimator's exports. Most import their libraries on first use."""

from pathlib import Path
from typing import Any

from prunus.common.atomic import PathLike, write_file
from prunus.common.messages import InputError, notify
from prunus.estimators.docstrings import documented
from prunus.estimators.steerable import SteerableTree
from prunus.predicting.predict import with_extras
from prunus.views.exports import dot, python


@documented
class ExportableTree(SteerableTree):
    def to_dot(self) -> str:
        """Write the tree in Graphviz's language."""
        return dot.to_dot(self._model)

    def to_python(self, *, interval: float | None = None, times: Any = ()) -> str:
        """Write the source of a function `predict(row)` that needs only the standard library.

        Parameters
        ----------
        $interval

        Returns
        -------
        str
        """
        return python.to_python(with_extras(self._model, interval, times))

    def to_sql(
        self,
        table: str,
        dialect: str = "duckdb",
        *,
        prefix: str = "",
        name_case: str | None = None,
        interval: float | None = None,
        times: Any = (),
        adverse_reasons: int = 0,
    ) -> str:
        """Write a SELECT of a table's columns, then `prediction`, the probabilities and `leaf`.

        Parameters
        ----------
        table : str
            Its name, such as "loans" or "risk.loans".
        dialect : str, default="duckdb"
            Or sqlite, postgres, mysql, sqlserver, bigquery, snowflake, spark or databricks.
        prefix : str, optional
            Goes before the names of the new columns.
        name_case : {"exact", "upper", "lower"}, optional
            How the database holds plain names; by default "upper" in Snowflake, and else "exact".
        $interval
        adverse_reasons : int, default=0
            Add so many columns of `adverse_reasons`; True gives four.

        Returns
        -------
        str
        """
        from prunus.views.exports.sql import to_sql

        model = with_extras(self._model, interval, times)
        return to_sql(model, table, dialect, prefix, name_case, adverse_reasons)

    def to_pmml(self, *, interval: float | None = None, times: Any = ()) -> str:
        """Write the model as PMML 4.4, with its blanks, new levels, decision and adjustments.

        Parameters
        ----------
        $interval

        Returns
        -------
        str
            Save it as UTF-8.
        """
        from prunus.views.exports.pmml import to_pmml

        return to_pmml(with_extras(self._model, interval, times))

    def to_excel(
        self, path: PathLike, cases: Any = None, *, interval: float | None = None, times: Any = ()
    ) -> None:
        """Write a workbook with the groups, the picture, and formulas that answer for typed cases.

        Parameters
        ----------
        path : str or path
            A file that ends in .xlsx.
        cases : DataFrame or array, optional
            Up to 10,000 rows to type in.
        $interval
        """
        from prunus.views.exports.excel import workbook_file

        if Path(path).suffix.lower() != ".xlsx":
            raise InputError("The name of a workbook must end in .xlsx.")
        model, notes = with_extras(self._model, interval, times), list[str]()
        write_file(path, workbook_file(model, cases, notes))
        notify(notes)

"""What `evaluate` and `validate` return: their figures, with plots and words."""

from typing import TYPE_CHECKING

from prunus.diagnostics.evaluation import Evaluation
from prunus.diagnostics.gains import Ranked
from prunus.diagnostics.monitoring import Monitoring
from prunus.diagnostics.validation import Validation
from prunus.estimators.docstrings import documented
from prunus.views.words.checks import Verdict
from prunus.views.words.monitoring import likeness_of
from prunus.views.words.verdict import verdict_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@documented
class _Plots(Ranked):
    def plot_gains(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the share of the events that is captured against the share of the rows picked.

        Parameters
        ----------
        $ax

        $returns_axes
        """
        from prunus.views.pictures.charts import plot_gains

        return plot_gains(self, ax)

    def plot_profit(self, *, ax: "Axes | None" = None) -> "Axes":
        """After `decide(profits=)`, draw the profit on these rows against the cut-off.

        Parameters
        ----------
        $ax

        $returns_axes
        """
        from prunus.views.pictures.profit import plot_profit

        return plot_profit(self.profit_curve, self.scored.rows.task.answers, "These rows", ax)

    def plot_calibration(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw what was observed against what was predicted.

        Parameters
        ----------
        $ax

        $returns_axes
        """
        from prunus.views.pictures.charts import plot_calibration

        return plot_calibration(self, ax)


class EvaluationResult(Evaluation, _Plots):
    __doc__ = Evaluation.__doc__


class MonitoringResult(Monitoring):
    """How far other rows have moved from the training rows. Print it for the verdict."""

    @property
    def verdict(self) -> Verdict:
        """The answer to "Are these rows like its training rows?": its `status` and `checks`."""
        return likeness_of(self)

    def __repr__(self) -> str:
        return repr(self.verdict)


class ValidationResult(Validation, _Plots):
    """The figures of how one tree did on other rows. Print it for the verdict."""

    @property
    def verdict(self) -> Verdict:
        """The answer to "Can we trust it?": its `status`, `heading` and `checks`."""
        return verdict_of(self.model, self)

    def __repr__(self) -> str:
        likeness = likeness_of(self.monitoring)
        moves = likeness.lines()[:1] if likeness.status in ("doubtful", "fails") else []
        return "\n".join([*self.verdict.lines(), *moves])

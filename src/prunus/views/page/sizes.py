"""The sizes that a report offers, and what it says of each."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from prunus.common import formats
from prunus.common.messages import InputError
from prunus.diagnostics.gains import Ranked
from prunus.diagnostics.labelled import Labelled
from prunus.diagnostics.validation import Validation, validate
from prunus.model.fitted import Model, Ranking
from prunus.model.saving import largest_worth_trying
from prunus.pruning.resize import resize, sizes_of
from prunus.tasks.ranking import captured_by
from prunus.views.page import charts
from prunus.views.words import trust
from prunus.views.words.scores import Score, score_of
from prunus.views.words.targets import wording_of
from prunus.views.words.targets.base import Wording
from prunus.views.words.validation import score_on

if TYPE_CHECKING:
    from prunus.diagnostics.checkup import Checkup
    from prunus.diagnostics.evaluation import Evaluation

_EVERY_SIZE_TO, _LARGER_SIZES = 12, 8
_LARGEST_OTHER = 200  # groups
_MOST_CLASSES = 12
_TOP_SHARES = (0.05, 0.1, 0.2, 0.3, 0.5)


def offered_sizes(model: Model) -> list[Model]:
    """Return the model, every short size, and some of the larger ones that a saved model holds."""
    counts = sizes_of(model).n_leaves()
    most = min(largest_worth_trying(model.n_leaves), _LARGEST_OTHER)
    counts = counts[counts <= most]
    if model.steering:  # its refits repeat the edits, so they are no larger either
        smaller = counts[(counts > model.protected.sum()) & (counts < model.n_leaves)]
        counts = np.append(smaller, model.n_leaves)
    wanted = np.geomspace(_EVERY_SIZE_TO, counts.max(), _LARGER_SIZES + 1)[1:]
    nearest = counts[np.abs(counts[:, None] - wanted).argmin(axis=0)]
    offered = {*counts[counts <= _EVERY_SIZE_TO].tolist(), *nearest.tolist(), model.n_leaves}
    pinned = model if model.sizes else replace(model, sizes=sizes_of(model))
    return [model if n == model.n_leaves else resize(pinned, n_leaves=n) for n in sorted(offered)]


@dataclass(frozen=True, eq=False)
class Size:
    model: Model
    is_own: bool  # the one that the report was asked for, to which stability and peers belong
    checkup: "Checkup | None"
    new_rows: Labelled | None

    @cached_property
    def words(self) -> Wording:
        return wording_of(self.model)

    @cached_property
    def evaluation(self) -> "Evaluation | None":
        if not self.checkup:
            return None
        return self.checkup.evaluation if self.is_own else self.checkup.evaluate(self.model)

    @cached_property
    def validation(self) -> Validation | None:
        try:
            return validate(self.model, self.new_rows) if self.new_rows else None
        except InputError:
            if self.is_own:
                raise
            return None  # a larger size asks about a column that the new rows lack

    @cached_property
    def score(self) -> Score:
        score = score_of(self.model, self.evaluation.estimate if self.evaluation else None)
        is_scored_since = self.validation and score.on_training_rows
        return replace(score, remark="That may flatter it.") if is_scored_since else score

    @cached_property
    def scores(self) -> list[Score]:
        """This size's own score and its score on any other rows, the most honest first."""
        others = [score_on(self.validation, "the other {}")] if self.validation else []
        return sorted([self.score, *others], key=lambda score: not score.is_honest)

    @property
    def held_out(self) -> Ranked | None:
        return self.evaluation or self.validation

    @cached_property
    def trust(self) -> trust.Trust:
        stability = self.checkup.stability if self.checkup and self.is_own else None
        return trust.judge(self.model, self.score, stability, self.validation)

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """How well this size ranks the events, by the name of the rows it was measured on."""
        if self.model.n_leaves == 1:
            return {}
        honest = "Held-out rows" if self.validation else "New rows"
        found = {
            honest if self.score.is_honest else "Training rows": self.score.estimate.ranking,
            "The other rows": self.validation and self.validation.scored.ranking,
        }
        return {name: x for name, x in found.items() if x}

    def gains(self) -> list[tuple[float, list[float]]]:
        return [(x, [captured_by(y, x) for y in self.rankings.values()]) for x in _TOP_SHARES]

    def gains_chart(self) -> charts.Chart:
        return charts.gains_chart(self.rankings, self.words.subject(0))

    def calibration_chart(self) -> charts.Chart | None:
        result = self.held_out
        if not result or self.model.n_leaves == 1:
            return None
        has_one_figure = self.rankings or result.confusion is None
        return charts.calibration_chart(result.calibration, self.words) if has_one_figure else None

    def mistakes(self) -> list[dict[str, Any]]:
        """Summarise the confusion matrix a class at a time, commonest classes first."""
        if not self.held_out or (table := self.held_out.confusion) is None:
            return []
        confusion, labels = table.to_numpy(), list(map(formats.printable, table.index))
        totals, lines = confusion.sum(axis=1), []
        counts = np.bincount(self.held_out.scored.rows.y.astype(np.int64), minlength=len(labels))
        commonest = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        for code in commonest[:_MOST_CLASSES]:
            wrong = np.where(np.arange(len(labels)) == code, 0, confusion[code])
            called = confusion[:, code].sum()
            lines.append(
                {
                    "label": labels[code],
                    "rows": counts[code],
                    "found": confusion[code, code] / totals[code],
                    "taken_for": labels[wrong.argmax()] if wrong.any() else None,
                    "taken_share": wrong.max() / totals[code],
                    "precision": confusion[code, code] / called if called else None,
                }
            )
        return lines

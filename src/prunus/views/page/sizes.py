"""The sizes that a report offers, and what it says of each."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from prunus.common.messages import InputError
from prunus.diagnostics.gains import Ranked
from prunus.diagnostics.labelled import Labelled
from prunus.diagnostics.own_figures import training_profits
from prunus.diagnostics.validation import Validation, validate
from prunus.model.fitted import Model, Ranking
from prunus.tasks.ranking import captured_by
from prunus.views.page import charts
from prunus.views.page.adjustments import AdjustmentList
from prunus.views.pictures.down import ON_A_SLIDE
from prunus.views.pictures.scene import Scene, to_svg
from prunus.views.pictures.style import Style
from prunus.views.pictures.survival import survival_scene
from prunus.views.pictures.tree import tree_scene
from prunus.views.words.checks import Check, Verdict
from prunus.views.words.scores import Score, score_of
from prunus.views.words.targets import wording_of
from prunus.views.words.targets.base import Wording
from prunus.views.words.validation import SCORE, score_on
from prunus.views.words.verdict import verdict_of

if TYPE_CHECKING:
    from prunus.diagnostics.checkup import Checkup
    from prunus.diagnostics.evaluation import Evaluation
    from prunus.diagnostics.stability import Stability


_MOST_CLASSES = 12
_LARGEST_PICTURE = 1400  # points, past which its words would be too small on the page
_WIDEST_IN_PRINT = 640
_OTHERS = "the other {}"
_TOP_SHARES = (0.05, 0.1, 0.2, 0.3, 0.5)


def _figure(scene: Scene) -> Markup:
    """Return a picture at its size in points. One that would print too small is for the screen."""
    classes = "picture" if scene.width <= _WIDEST_IN_PRINT else "picture screen"
    figure = Markup('<figure class="{}" style="--width: {:.0f}pt" tabindex="0">{}</figure>')
    return figure.format(classes, scene.width, Markup(to_svg(scene)))


@dataclass(frozen=True, eq=False)
class Size:
    model: Model
    is_own: bool  # the one that the report was asked for, to which the peers belong
    checkup: "Checkup | None"
    new_rows: Labelled | None

    @cached_property
    def words(self) -> Wording:
        return wording_of(self.model)

    @property
    def count(self) -> int:
        """The number that it goes by: its groups or, with adjustments, its parts."""
        return self.model.n_parts if self.model.adjusted else self.model.n_leaves

    @cached_property
    def adjustments(self) -> AdjustmentList | None:
        return AdjustmentList(self.model) if self.model.adjusted else None

    @property
    def _is_drawn(self) -> bool:
        is_small = self.model.n_leaves <= ON_A_SLIDE and not self.model.adjusted
        return self.model.n_leaves > 1 and (self.is_own or is_small)

    def picture(self) -> Markup:
        """Draw the classic tree, if this size is small or the tree's own, and fits the page."""
        if not self._is_drawn:
            return Markup()
        scene = tree_scene(self.model, Style(layout="down"))
        return _figure(scene) if max(scene.width, scene.height) <= _LARGEST_PICTURE else Markup()

    def survival_picture(self) -> Markup:
        has_curves = self.model.tree.life_table is not None and (self._is_drawn or self.is_own)
        return _figure(survival_scene(self.model)) if has_curves else Markup()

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
        is_scored_since = self.on_new_rows and score.on_training_rows
        return replace(score, remark="That may flatter it.") if is_scored_since else score

    @cached_property
    def scores(self) -> list[Score]:
        """This size's score on any other rows, and then its own; but an honest one leads."""
        others = [score_on(self._scored, _OTHERS)] if self._scored else []
        return sorted([*others, self.score], key=lambda score: not score.is_honest)

    @property
    def _scored(self) -> Validation | None:
        """The validation, unless one answer's outcomes are unknown."""
        return (
            None if not self.validation or self.validation.follow_up.is_blind else self.validation
        )

    @cached_property
    def on_new_rows(self) -> Validation | None:
        """The validation, unless its rows are ones that the tree learned from."""
        return self._scored if self._scored and score_on(self._scored).is_honest else None

    @property
    def held_out(self) -> Ranked | None:
        return self.on_new_rows or self.evaluation

    @cached_property
    def stability(self) -> "Stability | None":
        if not self.checkup:
            return None
        return self.checkup.stability if self.is_own else self.checkup.stability_at(self.model)

    @cached_property
    def verdict(self) -> Verdict:
        measured = self.evaluation.estimate if self.evaluation else None
        verdict = verdict_of(self.model, self.validation, measured, self.stability, _OTHERS)
        if self.validation or not self.new_rows:
            return verdict
        why = "this size asks about a column that the other rows lack"
        untried = Check(SCORE, "not made", why, f"{why.capitalize()}.")
        return Verdict([untried, *verdict.checks], untried)

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """How well this size ranks the events, by the name of the rows it was measured on."""
        if not self.model.n_parts:
            return {}
        honest = "Held-out rows" if self.validation else "New rows"
        found = {
            "The other rows": self.on_new_rows and self.on_new_rows.scored.ranking,
            honest if self.score.is_honest else "Training rows": self.score.estimate.ranking,
        }
        return {name: x for name, x in found.items() if x}

    def gains(self) -> list[tuple[float, list[float]]]:
        return [(x, [captured_by(y, x) for y in self.rankings.values()]) for x in _TOP_SHARES]

    def gains_chart(self) -> charts.Chart:
        return charts.gains_chart(self.rankings, self.words)

    def profit_chart(self) -> charts.Chart | None:
        model, answers, curves = self.model, self.words.task.answers, {}
        if not answers.are_profits or model.target.event is None:
            return None
        if self.held_out:
            name = "The other rows" if self.on_new_rows else "Held-out rows"
            curves[name] = self.held_out.profit_curve
        if self.words.figures.bands or not model.adjusted:
            curves["Training rows, which flatter it"] = training_profits(model)
        return (
            charts.profit_chart(curves, answers.cut_off, self.words.subject(0)) if curves else None
        )

    def calibration_chart(self) -> charts.Chart | None:
        result = self.held_out
        if not result or not self.model.n_parts:
            return None
        has_one_figure = self.rankings or result.confusion is None
        return charts.calibration_chart(result.calibration, self.words) if has_one_figure else None

    def mistakes(self) -> list[dict[str, Any]]:
        """Summarise the confusion matrix a class at a time, commonest classes first."""
        if not self.held_out or (table := self.held_out.confusion) is None:
            return []
        confusion, labels = table.to_numpy(), self.model.target.shown_classes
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

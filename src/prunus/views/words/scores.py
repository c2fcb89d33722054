"""How good a tree is, led by the figure that fits its job."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec.structs import replace as amend

from prunus.common import formats
from prunus.common.formats import percent, significant
from prunus.common.messages import counted
from prunus.diagnostics.own_figures import on_training_rows, read_from_gains
from prunus.model.fitted import Estimate, Model, Ranking
from prunus.model.sizes import HeldOut
from prunus.tasks.intervals import wilson
from prunus.tasks.ranking import RARE, TOP, captured_by, captured_interval
from prunus.views.words.checks import Check
from prunus.views.words.targets import wording_of
from prunus.views.words.targets.base import Wording

_ASIDE = " without the outliers"
_UNKNOWN = (
    "A branch was cut off since it was last scored, so its score is not known. Evaluate it, or "
    "refresh it on its training rows."
)

_SURELY = 2.5  # standard errors, for a second chance at the same question


@dataclass(frozen=True, eq=False)
class Score:
    """One tree's figures on one set of rows. Any that is not known is NaN or None."""

    words: Wording
    estimate: Estimate
    which_rows: str
    remark: str = ""
    is_honest: bool = True  # the rows had no part in growing the tree or in sizing it
    on_training_rows: bool = False
    omits_outliers: bool = False

    @property
    def rows(self) -> str:
        """The rows that were scored, in words that end "On ..."."""
        return self.which_rows + _ASIDE if self.omits_outliers else self.which_rows

    @property
    def is_known(self) -> bool:
        """Whether there is any figure. A tree with adjustments loses them with a branch."""
        return not math.isnan(self.estimate.score) or bool(self.estimate.ranking)

    @property
    def _about(self) -> str:
        """The word before a figure of the answers, if that was read from bands of rows."""
        bands = self.words.figures.bands
        is_read = bands and not self._has_interval and bands.bounds[0] < bands.bounds[1]
        return "about " if is_read else ""

    @property
    def _has_interval(self) -> bool:
        return not math.isnan(self.estimate.low)

    @property
    def _trivial(self) -> str:
        """The words for having no tree. They omit the root's figure if it counts outliers."""
        return (
            "always giving one answer"
            if self.omits_outliers
            else self.words.trivial(self.estimate.fixed_answer)
        )

    @property
    def ranks_clearly(self) -> bool:
        """Whether the tree ranks an event better than chance explains."""
        return bool(self.estimate.ranking) and (self._top_is_clear or self.has_signal)

    @property
    def _top_is_clear(self) -> bool:
        ranking = self.estimate.ranking
        return bool(ranking and captured_interval(ranking)[0] > TOP)

    @property
    def has_signal(self) -> bool:
        """Whether outcomes surely rise with the estimates, over all the rows."""
        slope = self.estimate.slope
        return bool(slope and slope[0] > _SURELY * slope[1])

    @property
    def _scores_clearly(self) -> bool:
        return self.estimate.low > self.estimate.baseline or self.estimate.is_better

    @cached_property
    def job(self) -> str:
        """The measure that the tree is judged on: "cost", rows "picked", "ranking" or "score"."""
        task, estimate = self.words.task, self.estimate
        if task.costs is not None and estimate.loss:
            return "cost"
        if estimate.ranking and task.threshold is not None:
            return "picked"
        is_rare = estimate.ranking and estimate.ranking.rate < RARE
        is_rare = is_rare and self.words.figures.tells_rows_apart
        is_no_better = np.fmin(estimate.low, estimate.score) <= estimate.baseline + 1e-12
        return "ranking" if is_rare or (is_no_better and self.ranks_clearly) else "score"

    @property
    def is_ahead(self) -> bool:
        """Whether the tree does its job better than no tree would, be it only by chance."""
        estimate, ranking = self.estimate, self.estimate.ranking
        if self.job == "cost" and estimate.loss:
            return estimate.loss[0] < estimate.loss[1]
        if self.job == "score" or not ranking:
            return estimate.score > estimate.baseline
        share, captured, _ = self._top(ranking)
        return captured > share or (self.job == "ranking" and self.has_signal)

    @property
    def is_clear(self) -> bool:
        """Whether the tree does its job better than no tree, by more than chance explains."""
        estimate, ranking = self.estimate, self.estimate.ranking
        if self.job == "cost":
            return estimate.is_cheaper
        if self.job == "picked" and ranking:
            share, captured = ranking.picked
            return bool(share and wilson(captured, ranking.n_events)[0] > share)
        return self.ranks_clearly if self.job == "ranking" else self._scores_clearly

    @property
    def _events(self) -> str:
        value = self.words.task.target.shown_values[self.words.figures.shown[0]]
        return f"the rows where {self.words.target} is {value}"

    def _picked(self, ranking: Ranking) -> str:
        (share, captured), event = ranking.picked, self.words.subject(0)
        if not share:
            return f"it {'seldom or never' if self._about else 'never'} answers {event}"
        return (
            f"it answers {event} for {self._about}{percent(share, 1)} of rows, and so finds "
            f"{self._about}{percent(captured)} of {self._events}: a lift of {captured / share:.1f}"
        )

    def _top_tenth(self, ranking: Ranking) -> str:
        captured, (low, high) = captured_by(ranking), captured_interval(ranking)
        likely = f" (likely {percent(low)} to {percent(high)})" if self._has_interval else ""
        return (
            f"the tenth that it ranks highest holds {percent(captured)} of {self._events}{likely}: "
            f"a lift of {captured / TOP:.1f} over picking at random"
        )

    def _plain_score(self) -> str:
        words, estimate = self.words, self.estimate
        said = f"it {words.does(estimate.score)}"
        if self._has_interval:
            said += f", likely between {words.score(estimate.low)} and {words.score(estimate.high)}"
        if estimate.loss and words.task.costs is None:
            ours, trivial = map(words.error, estimate.loss)
            return f"{said}. It is typically off by {ours}; {self._trivial} is off by {trivial}"
        return f"{said}; {self._trivial} scores {words.score(estimate.baseline)}"

    @property
    def is_of_profit(self) -> bool:
        return self.words.task.answers.are_profits

    def _money(self, costs: tuple[float, float]) -> tuple[str, str, str]:
        """Return "cost" or "profit", then the tree's own and that of the best fixed policy."""
        ours, fixed = (significant(0.0 - x if self.is_of_profit else x) for x in costs)
        return "profit" if self.is_of_profit else "cost", ours, fixed

    def _clauses(self) -> list[str]:
        words, estimate, ranking = self.words, self.estimate, self.estimate.ranking
        if self.job == "cost" and estimate.loss:
            _, ours, fixed = self._money(estimate.loss)
            verb, best = ("earn", "best") if self.is_of_profit else ("cost", "cheapest")
            cost = (
                f"its answers {verb} {self._about}{ours} a row, against {fixed} for the {best} "
                f"fixed policy, {self._trivial}"
            )
            return [cost, self._picked(ranking)] if ranking else [cost]
        if self.job == "picked" and ranking:
            return [self._picked(ranking)]
        if self.job == "ranking" and ranking:
            top = self._top_tenth(ranking)
            if not self._has_interval:
                return [top]
            clauses = [top]
            if self.has_signal and not self._top_is_clear:
                clauses.append(
                    "over all the rows, the event is clearly commoner where its chance is higher"
                )
            if ranking.picked[0] == 1:
                clauses.append(
                    f"it answers {words.subject(0)} for every row, so only its ranking is of use"
                )
            if estimate.low > estimate.baseline or estimate.high < estimate.baseline:
                return [*clauses, self._plain_score()]
            baseline = words.score(estimate.baseline)
            return [*clauses, f"accuracy says little, as {self._trivial} scores {baseline}"]
        if estimate.is_better and estimate.low <= estimate.baseline:
            return [self._plain_score(), "row by row, its lead is still more than chance explains"]
        return [self._plain_score()]

    def doubts(self) -> list[Check]:
        """Return a check for each worse figure that the one for new rows would hide."""
        words, estimate, doubts = self.words, self.estimate, []
        if estimate.with_outliers is not None:
            evidence = (
                "That is what you get once the outliers are corrected. As it stands, its "
                f"estimates count them in full, and it {words.does(estimate.with_outliers)}."
            )
            finding = "its score holds only once the outliers are corrected"
            doubts.append(Check("outliers", "doubtful", finding, evidence))
        if units := estimate.new_units:
            name = formats.printable(units.column)
            rows = f"rows whose {name} it never saw"
            evidence = (
                f"It leans on having met the same {name} before: "
                f"on {rows}, it {words.does(units.score)}."
            )
            doubts.append(Check("new units", "doubtful", f"it does worse on {rows}", evidence))
        if drift := estimate.drift:
            name = formats.printable(drift.column)
            evidence = (
                f"The {words.score(estimate.score)} is for new rows from the same stretch of "
                f"{name} as those that it learned from. The pattern "
                "drifts: trained on earlier rows and tried on later ones, it scores "
                f"{words.score(drift.score)}. For a forecast, expect that figure."
                if self.job == "score" and not drift.score >= estimate.low
                else f"The pattern drifts: on rows later in {name} than all that it learned "
                "from, its estimates are clearly worse."
            )
            doubts.append(
                Check("drift", "doubtful", f"it does worse on rows later in {name}", evidence)
            )
        return doubts

    def measured(self) -> str:
        """Return the figures in words, without the `doubts`."""
        if not self.is_known:
            return _UNKNOWN
        first, *others = self._clauses()
        sentences = [f"On {self.rows} {first}.", *(f"{x[0].upper()}{x[1:]}." for x in others)]
        return " ".join(filter(None, [*sentences, self.remark]))

    def __str__(self) -> str:
        return " ".join([self.measured(), *(check.evidence for check in self.doubts())])

    @property
    def headline(self) -> str:
        """The leading figure alone, such as "a lift of 3.4 in its top tenth"."""
        words, estimate = self.words, self.estimate
        if not self.is_known:
            return "an unknown score"
        if self.job == "cost" and estimate.loss:
            name, ours, _ = self._money(estimate.loss)
            return f"a {name} of {self._about}{ours} a row"
        if self.job == "score" or not estimate.ranking:
            return words.headline(estimate.score)
        share, captured, which = self._top(estimate.ranking)
        return f"a lift of {captured / share:.1f} in {which}" if share else "to pick no row"

    def _top(self, ranking: Ranking) -> tuple[float, float, str]:
        """Return the top rows' share of all rows, their share of the events, and their name."""
        if self.job == "picked":
            return (
                *ranking.picked,
                f"the {self._about}{percent(ranking.picked[0], 1)} that it picks",
            )
        return TOP, captured_by(ranking), "its top tenth"

    def tiles(self) -> list[tuple[str, str]]:
        """Return the few figures to set in large type, each with its caption."""
        words, estimate, ranking = self.words, self.estimate, self.estimate.ranking
        if not self.is_known:
            return []
        name = words.scores.plain_name.lower()
        if self.job == "cost" and estimate.loss:
            name, ours, fixed = self._money(estimate.loss)
            tiles = [(ours, f"{name} a row with this tree"), (fixed, f"by {self._trivial}")]
        elif self.job != "score" and ranking:
            share, captured, which = self._top(ranking)
            tiles = [(f"{captured / share:.1f}×", f"lift in {which}")] if share else []
            tiles.append((percent(captured), f"of all {words.subject(0)} are in {which}"))
        else:
            aside = _ASIDE if self.omits_outliers else ""
            tiles = [(words.score(estimate.score), name + (aside or " with this tree"))]
            if estimate.loss:
                tiles.append((words.error(estimate.loss[0]), "typical error" + aside))
            else:
                tiles.append((words.score(estimate.baseline), f"by {self._trivial}"))
        if units := estimate.new_units:
            tiles.append((words.score(units.score), f"{name} for a new {units.column}"))
        if estimate.with_outliers is not None:
            tiles.append((words.score(estimate.with_outliers), f"{name} with the outliers"))
        if (drift := estimate.drift) and self.job == "score":
            tiles.append((words.score(drift.score), f"{name} later in {drift.column}"))
        return tiles


def _held_out_root(model: Model) -> HeldOut | None:
    """Return what the folds of the fit made of having no tree."""
    if model.adjusted:
        return next((size.held_out for size in model.adjusted_sizes if not size.n_parts), None)
    return model.sizes.held_out[0] if model.sizes and model.sizes.held_out else None


def score_of(model: Model, measured: Estimate | None = None) -> Score:
    """Return a model's score, from the most honest figures measured for this very tree."""
    words, measured = wording_of(model), measured or model.estimate
    if measured and measured.decision == model.decision:
        remark, omits = f"Measured by {measured.method}.", measured.with_outliers is not None
        return Score(words, measured, "new rows", remark, omits_outliers=omits)
    training, words = on_training_rows(model), replace(words, scores=words.own_scores)
    if measured and (derived := read_from_gains(words.task, measured, training)):
        return Score(words, derived, "new rows", f"Read from its gains in {measured.method}.")
    rows = f"its {counted(model.tree.n_rows[0], 'training row')}"
    remark = "That flatters it: it has not been scored on new rows."
    # The folds of the fit knew no later decision, and scored reweighted rows.
    is_plain = not model.decision and model.options.class_weight is None
    is_plain &= Score(words, training, rows).job == "score"
    root = _held_out_root(model) if is_plain and model.held_out else None
    if root and model.held_out:
        training = amend(training, score=model.held_out.score, baseline=root.score)
        rows = "held-out rows"
        remark = (
            f"Measured by {model.provenance.validation}, which also chose the size, so this may "
            "be a little optimistic."
        )
    is_one_number = model.tree.variance is not None and not model.target.outputs
    spread = math.sqrt(model.tree.variance[0, 0]) if is_one_number else 0.0
    if spread and not model.provenance.outliers and not math.isnan(training.score):
        error = spread * math.sqrt(max(1 - training.score, 0))
        training = amend(training, loss=(error, spread))
        remark = f"Those errors are root mean squares. {remark}"
    omits = bool(root) and model.provenance.outliers
    return Score(words, training, rows, remark, False, not root, omits)

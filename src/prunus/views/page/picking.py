"""Whom each size of a report picks at each budget, worked out and worded for its script."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.common.formats import exact, percent, shell_word
from prunus.common.messages import counted
from prunus.diagnostics.validation import Validation
from prunus.predicting.budget import Spending, Steps, better_spending
from prunus.predicting.deciding import why_unspent
from prunus.tasks.ranking import captured_by, running_totals
from prunus.views.page.sizes import Size
from prunus.views.words.adjustments import size_words
from prunus.views.words.findings import Commands

_BUDGETS = (0.001, 0.002, 0.005, *(whole / 100 for whole in range(1, 101)))
_TENTHS = [tenths / 10 for tenths in range(1, 11)]
_TRAINING = "the training rows"
_FOLDS = "rows held out in cross-validation"


class Gains(NamedTuple):
    """By step of a budget, the share of some rows that is picked, and of their events."""

    share: Array
    found: Array


@dataclass(frozen=True, eq=False)
class Picking:
    """The budgets that a reader can set, and what each size of a tree with an event picks."""

    sizes: list[Size]
    start: int  # the place of the size that the page opens with
    commands: Commands
    negligible = 1e-9  # of the rows: so little of a budget goes unspent without a word

    @staticmethod
    def of(sizes: list[Size], start: int, commands: Commands) -> "Picking | None":
        """Return the picking for these sizes, if they have an event and know how they rank it."""
        model = sizes[start].model
        if model.target.event is None or (model.adjusted and not model.adjusted.own):
            return None
        return (RowPicking if model.adjusted else Picking)(sizes, start, commands)

    @property
    def event(self) -> str:
        return self.sizes[0].words.subject(0)

    @cached_property
    def first_budget(self) -> float:
        """The model's own budget, or else the fewest tenths that pick any row."""
        decision = self.sizes[self.start].model.decision
        if decision and decision.top is not None:
            return decision.top
        return next(filter(self._steps[self.start].within, _TENTHS))

    @cached_property
    def budgets(self) -> list[float]:
        return sorted({*_BUDGETS, self.first_budget})

    @property
    def labels(self) -> list[str]:
        return [f"{exact(round(100 * budget, 4))}%" for budget in self.budgets]

    def command(self, size: Size) -> tuple[str, str]:
        """Return the command that sets a budget at a size: its text before and after the budget."""
        path = self.commands.model_path
        prune = None if size.is_own else self.commands.resize(size.model)
        if path is None:
            return f"{prune or 'model'}.decide(top=", ")"
        before = f"{prune}\n" if prune else ""  # Windows PowerShell has no &&
        source = prune.split()[-1] if prune else shell_word(path)
        return f"{before}prunus decide {source} --top ", " -o decided.json"

    @cached_property
    def _steps(self) -> list[Steps]:
        return [Steps.of(size.model) for size in self.sizes]

    def _gains_on(self, other: Validation, steps: Steps) -> Gains:
        table = other.gains
        return Gains(*(np.append(0, table[x])[steps.n_groups] for x in ("share", "captured")))

    def _gains_by_rows(self, size: Size, steps: Steps) -> dict[str, Gains]:
        """Return a size's gains by the name of the rows that they are of, the most honest first."""
        gains = {}
        if (other := size.on_new_rows) and other.estimate.ranking:
            gains[size.scores[0].rows] = self._gains_on(other, steps)
        if size.score.is_honest and (ranking := size.score.estimate.ranking):
            found = np.array([captured_by(ranking, share) for share in steps.share])
            gains[_FOLDS] = Gains(steps.share, found)
        return gains | {_TRAINING: Gains(steps.share, steps.found)}

    @cached_property
    def _gains(self) -> list[dict[str, Gains]]:
        return list(map(self._gains_by_rows, self.sizes, self._steps))

    @cached_property
    def _reached(self) -> list[list[int]]:
        """The last step that is paid for, by size and then by budget."""
        return [list(map(steps.within, self.budgets)) for steps in self._steps]

    def _spending(self, size: int, budget: int, rows: str) -> Spending:
        step = self._reached[size][budget]
        found = self._gains[size][rows].found[step]
        return Spending(self.sizes[size].model.n_parts, self._steps[size].share[step], found)

    def _compared_on(self, size: int) -> str:
        """Name the most honest rows on which both this size and some other were scored."""
        others = {x for place, gains in enumerate(self._gains) if place != size for x in gains}
        return next((rows for rows in self._gains[size] if rows in others), _TRAINING)

    def _better(self, size: int, budget: int, rows: str) -> list[Any]:
        """Return the place of a size that spends a budget better, and the figures that show it."""
        own = self._spending(size, budget, rows)
        if not own.leaves_much_of(self.budgets[budget]):
            return []
        scored = (place for place, gains in enumerate(self._gains) if rows in gains)
        places = {self._spending(place, budget, rows): place for place in scored}
        if not (better := better_spending(own, list(places), self.budgets[budget])):
            return []
        return [places[better], percent(better.share, 1), percent(better.found), percent(own.found)]

    def _whom(self, size: int, step: int) -> tuple[int, str]:
        """Return how many whole groups are picked up to a step, and words for the pick."""
        n_groups = int(self._steps[size].n_groups[step])
        return n_groups, counted(n_groups, "group")

    def _groups(self, size: int) -> dict[str, Any]:
        """Return the groups in the order of picking, and the running shares down to each."""
        steps = self._steps[size]
        step_of_group = np.repeat(np.arange(1, len(steps.share)), np.diff(steps.n_groups))
        running = [[percent(steps.share[x], 1), percent(steps.found[x], 1)] for x in step_of_group]
        return {"groups": steps.groups, "running": running}

    def _outcome(self, size: int, step: int) -> list[Any]:
        """Word what a step picks: whom, their share, the honest figures, and why it stops there."""
        steps, gains = self._steps[size], next(iter(self._gains[size].values()))
        share, found = gains.share[step], gains.found[step]
        return [
            *self._whom(size, step),
            percent(steps.share[step], 1),
            percent(share, 1),
            percent(found),
            f"{found / share:.1f}" if share else "",
            why_unspent(steps, step) if step + 1 < len(steps.share) else "",
        ]

    def _size(self, size: int) -> dict[str, Any]:
        steps, reached, compared = self._steps[size], self._reached[size], self._compared_on(size)
        room = np.array(self.budgets) - steps.share[reached]
        unspent = np.where(room > self.negligible, room, 0).tolist()
        return {
            "name": size_words(self.sizes[size].model),
            **self._groups(size),
            "scoredOn": next(iter(self._gains[size])),
            "comparedOn": compared,
            "command": self.command(self.sizes[size]),
            "outcomes": {step: self._outcome(size, step) for step in set(reached)},
            "byBudget": [
                [step, percent(left, 1) if left else "", *self._better(size, x, compared)]
                for x, (step, left) in enumerate(zip(reached, unspent, strict=True))
            ],
        }

    def for_script(self) -> dict[str, Any]:
        sizes = list(map(self._size, range(len(self.sizes))))
        return {"sizes": sizes, "training": _TRAINING, "folds": _FOLDS}


class RowPicking(Picking):
    """The picking of a tree with adjustments: rows from some chance up, and no whole groups."""

    negligible = 0.001

    def _least_chances(self, steps: Steps) -> Array:
        """Return the least chance that is picked, by step."""
        return np.append(np.inf, np.unique(steps.chances)[::-1])

    def _gains_on(self, other: Validation, steps: Steps) -> Gains:
        scored = other.scored
        amounts = scored.rows.row_weight, scored.rows.weight * scored.amounts
        chances, *totals = running_totals(scored.estimates, *amounts)
        n_picked = np.searchsorted(-chances, -self._least_chances(steps), "right")
        return Gains(*(np.append(0, total / total[-1])[n_picked] for total in totals))

    def _whom(self, size: int, step: int) -> tuple[int, str]:
        least = float(self._least_chances(self._steps[size])[step])
        if not 0 < least < np.inf:
            return 0, "every row" if step else ""
        return 0, f"every row with a chance of {exact(round(100 * least, 10))}% or more"

    def _groups(self, size: int) -> dict[str, Any]:
        return {"groups": [], "running": []}

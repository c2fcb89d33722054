"""The plain tree again, without the columns of many levels.

A real but small effect of such a column can win an early split, and so part rows that a later
question needs together. Only the folds can tell.
"""

from dataclasses import replace

from prunus.common.workers import Workers
from prunus.data.dataset import Dataset, Fold
from prunus.growing.exact import ExactBackend
from prunus.model.fitted import Model
from prunus.model.options import AUTO, Options
from prunus.pruning.trials import Trial
from prunus.tasks.plan import Plan


class FewLevelsBackend(ExactBackend):
    def __init__(self, data: Dataset, plan: Plan, folds: list[Fold], workers: Workers) -> None:
        columns = data.usable_columns[~plan.many_levels[data.usable_columns]]
        super().__init__(replace(data, column_order=columns), plan, folds, workers)

    @classmethod
    def is_wanted(cls, data: Dataset, options: Options) -> bool:
        return options.search in (AUTO, "fair") and not options.sizing.tests_splits

    def is_worth_trying(self, model: Model, trials: list[Trial], to_beat: float) -> bool:
        asks_many = self.plan.many_levels[model.used_columns].any()
        return bool(trials and asks_many and self.data.usable_columns.size)

    def prefers(self, ours: Model, theirs: Model) -> bool:
        without, with_them = ours.held_out, theirs.held_out
        return bool(without and with_them and without.error < with_them.error)

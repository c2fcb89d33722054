"""What the pipeline asks of a way to grow trees."""

from typing import ClassVar, Protocol

from prunus.common.arrays import Array
from prunus.model.fitted import Model
from prunus.model.options import Support
from prunus.model.schema import Schema
from prunus.model.tree import Tree
from prunus.pruning.trials import Trial
from prunus.tasks.plan import Plan


class Backend(Protocol):
    """A way to grow trees on some training rows and their folds, and to score rows."""

    support: ClassVar[Support]
    schema: Schema
    plan: Plan

    def grow(self) -> tuple[Tree, list[Trial]]:
        """Return the main tree, with its values not yet shrunk, and a trial for each fold."""

    def training_losses(self, tree: Tree) -> Array:
        """Return each node's mean loss on the main tree's rows, times its share of them."""

    def finish(self, model: Model, trials: list[Trial]) -> Model:
        """Return the model with what only the rows can tell, such as the evidence in its nodes."""

    def is_worth_trying(self, model: Model, trials: list[Trial], to_beat: float) -> bool:
        """Say whether this backend might better another's model, and a loss on the first fold."""
        return True

    def prefers(self, ours: Model, theirs: Model) -> bool:
        """Say whether this backend's model, `ours`, should take the place of `theirs`."""
        return False

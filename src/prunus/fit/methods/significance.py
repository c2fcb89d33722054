"""The whole grown tree, since its growth stopped where no question was significant."""

from prunus.fit.methods import Choice, Validation


def choose(validation: Validation) -> Choice:
    return Choice(validation.tree.is_split)

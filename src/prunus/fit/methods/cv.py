"""Cross-validation of every size in the pruning sequence."""

from prunus.fit.methods import Choice, Validation
from prunus.pruning.trials import describe_sizes, totals_by_size


def choose(validation: Validation) -> Choice:
    sizes, rule = validation.sizes, validation.plan.options.size_rule
    scores = validation.scores(totals_by_size(validation.trials, sizes))
    candidates = describe_sizes(sizes) | {"train_error": validation.training_loss_by_size()}
    size = validation.pick(rule, scores, candidates)
    return Choice(sizes.cut(size), sizes.held_out[size], (validation.depth_curve(),))

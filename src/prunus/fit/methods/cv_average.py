"""The mean of the penalties that are best on several held-out parts."""

import numpy as np

from prunus.fit.methods import Choice, Validation
from prunus.model.options import is_auto
from prunus.pruning.trials import probes
from prunus.pruning.weakest_link import cut_at


def choose(validation: Validation) -> Choice:
    rule, sizes = validation.plan.options.size_rule, validation.sizes
    rule, best = "min" if is_auto(rule) else rule, []
    train = validation.training_loss_by_size()
    for trial in validation.trials:
        n_sizes = len(trial.candidates["cp"])
        scores = validation.scores(trial.by_size[:n_sizes], [trial])
        # A fold's tree is gone by now, so the training loss is the main tree's at that many leaves.
        train_error = np.interp(trial.candidates["n_leaves"], sizes.n_leaves(), train)
        size = validation.pick(rule, scores, trial.candidates | {"train_error": train_error})
        best.append(probes(trial.candidates["cp"])[size])
    cut = cut_at(sizes.collapse, max(np.mean(best) * (sizes.risk[0] or 1.0), sizes.penalty[-1]))
    held_out = sizes.held_out[sizes.find(cut) or 0]
    return Choice(cut, held_out, (validation.depth_curve(),))

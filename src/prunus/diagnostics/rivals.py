"""The other kind of tree that a fit could have given: with adjustments, or without."""

from dataclasses import replace

from prunus.common.messages import InputError
from prunus.model.options import AUTO, Options
from prunus.tasks.base import Task


def with_adjustments(task: Task, options: Options) -> Options | None:
    """Return the options with adjustments; None if they have them already, or cannot."""
    from prunus.fit.adjusting import check_adjustable  # a saved model's views need no grower

    if options.adjustments or not options.procedure.chooses_size:
        return None
    adjusted = replace(options, adjustments=AUTO)
    try:
        check_adjustable(task, adjusted)
    except InputError:
        return None
    return adjusted

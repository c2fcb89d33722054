"""How a tree was made, and with what settings, in plain words."""

import re
from typing import Any

from prunus.common import formats
from prunus.model.fitted import Model
from prunus.model.options import DECLARED

_SIZING = {
    "cv": "The rows were dealt into parts. Trees were grown without each part in turn, and every "
    "size was tried on the part that was left out.",
    "cv_average": "Several times over, some rows were set aside, and every size was tried on them.",
    "holdout": "Some rows were set aside, and the tree grew only while it got better on them.",
    "reduced_error": "Some rows were set aside, and branches that did not help on them were cut.",
    "pessimistic": "Branches were cut unless they helped even on a gloomy view of their errors.",
    "limits": "Several limits on depth and on group size were tried on rows that were set aside.",
    "significance": "A group was split only if its best question had a p-value of at most "
    "{alpha:g}, allowing for all the columns and cuts that were tried.",
}
_ADJUSTING = (
    "Again and again, whatever told most was added: a question that splits a group, or an "
    "adjustment that holds in every group. The starts and the amounts were fitted together, and "
    "then rounded."
)
_SAID_ELSEWHERE = ("costs", "monotonic_cst", "n_jobs", "cv")


def steps(model: Model) -> list[str]:
    made, options = model.provenance, model.options
    said = ["The rows were split again and again, each time by the question that told most."]
    if model.adjusted:
        said = [_ADJUSTING]
    if made.search == "guided":
        said.append(
            "A larger model, too complex to read, was fitted first. The questions were chosen to "
            "follow it, which makes them depend less on single rows."
        )
    if options.procedure.chooses_size:
        said.append(_SIZING[options.method].format(alpha=options.alpha))
        if options.size_rule == "auto" and options.sizing.has_size_rule:
            part = "question or adjustment" if model.adjusted else "group"
            said.append(
                f"The tree was then cut back to a size at which each further {part} still pays its "
                "way."
            )
    else:
        said.append("Its size follows from the settings, and was not tried on other rows.")
    if model.adjusted:
        said.append(
            "It was kept since it did better than a plain tree, or as well and was smaller."
        )
    elif options.adjustments:
        said.append("Adjustments were allowed, but the plain tree was kept.")
    if model.steering:
        said.append("It was then edited by hand, as listed at the top.")
    if made.resized:
        said.append("The size was then changed by hand.")
    if made.shrinkage > 0:
        said.append(
            "The estimates of small groups are pulled towards those of the wider groups that they "
            "belong to, since a few rows can mislead."
        )
    return said


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{formats.printable(key)}: {item}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return formats.names(value)
    return str(value) if isinstance(value, str | int | float) else "given in Python"


def settings(model: Model) -> list[tuple[str, str, str]]:
    """List the meaning, keyword and value of each changed option that no other part states."""
    options = model.options
    given = {name: _value(getattr(options, name)) for name in options.changed()}
    return [
        (re.split(r"[;:.] ", DECLARED[name].help)[0].rstrip("."), name, value)
        for name, value in given.items()
        if name not in _SAID_ELSEWHERE
    ]

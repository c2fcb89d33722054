"""Every role that a column can have beside the target, once.

The keywords of the estimators' methods, the flags, their help and the choices on the page of
`explore` all follow from this table. `prunus.data.rows` reads the columns that have them.
"""

from typing import Literal, NamedTuple


class Role(NamedTuple):
    keyword: str
    flag: str
    label: str  # on the page
    help: str
    # An amount is a number or a duration. A moment only orders the rows, and stays a predictor.
    holds: Literal["number", "amount", "event", "group", "moment"]
    is_outcome: bool = False  # it makes the target another kind of target
    shapes_folds: bool = False  # so only calls that hold rows out take it
    on_cluster: bool = False


ROLES = {
    "weight": Role(
        "sample_weight",
        "--weight",
        "Weight",
        "How much each row matters. A heavy row is still one row of evidence.",
        "number",
        on_cluster=True,
    ),
    "frequency": Role(
        "frequency",
        "--frequency",
        "Frequency",
        "How many equal rows each row stands for.",
        "number",
        on_cluster=True,
    ),
    "groups": Role(
        "groups",
        "--group-by",
        "Group: set whole ones aside",
        "Rows with the same value, such as one customer's, stay in one fold.",
        "group",
        shapes_folds=True,
        on_cluster=True,
    ),
    "order": Role(
        "order",
        "--order-by",
        "Time: set the latest aside",
        "A time for each row. Folds then train on the past, and validate on what follows.",
        "moment",
        shapes_folds=True,
    ),
    "exposure": Role(
        "exposure",
        "--exposure",
        "Exposure, for counts",
        "For counts: the time, say, in which each row's events came. The tree predicts a rate.",
        "amount",
        is_outcome=True,
    ),
    "event": Role(
        "event",
        "--event",
        "Event, for survival",
        "For survival: 1, true or yes where the event came at that time. Other rows are censored.",
        "event",
        is_outcome=True,
    ),
}


def roles_taken(with_folds: bool) -> dict[str, Role]:
    """Return the roles of a call that holds rows out, or of one that does not."""
    return {name: role for name, role in ROLES.items() if with_folds or not role.shapes_folds}


def target_role(output: int) -> str:
    """Return the role of the output at this position: "target", "target 2" and so on."""
    return f"target {output + 1}" if output else "target"


def keyword_of(role: str) -> str:
    """Return the parameter that gives a role, the target, or another column such as `by`."""
    return ROLES[role].keyword if role in ROLES else "y" if role.startswith("target") else role


def called(role: str) -> str:
    """Return the name by which messages know a role's values."""
    return "The target y" if role.startswith("target") else f"{keyword_of(role)}="

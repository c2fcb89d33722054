"""How a tree is to be drawn."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from prunus.common.messages import InputError, no_such

if TYPE_CHECKING:
    from prunus.views.profiles import Profile

LAYOUTS = ("across", "down")
MARGIN, LINE, SMALL = 14.0, 14.0, 10.0


@dataclass(frozen=True)
class Style:
    max_leaves: int | None = None
    max_depth: int = 12
    highlight: int | None = None  # a leaf
    layout: str = "across"
    title: str | None = None
    headings: bool = True
    grey: bool = False
    impurity: bool = False
    numbers: bool = True
    counts: bool = True
    rounded: bool = True
    decimals: int | None = None
    profiles: Mapping[int, "Profile"] = field(default_factory=dict)  # by split

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise no_such("layout", self.layout, LAYOUTS)
        if self.profiles and self.layout != "down":
            raise InputError("Rows are drawn inside the nodes, which needs layout='down'.")

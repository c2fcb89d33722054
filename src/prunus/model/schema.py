"""What a model knows about its columns and its target."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np

from prunus.common.arrays import Array
from prunus.common.formats import label_text, printable
from prunus.common.messages import no_such

Label: TypeAlias = str | bool | int | float
Kind: TypeAlias = Literal["number", "date", "datetime", "month", "time", "duration", "category"]
Titles: TypeAlias = tuple[tuple[str, str], ...]  # real names, each with the one that views show

UNSEEN = -1.0  # the code of a category that training never had, or too rarely to name it
RARE_ROWS = 5  # a level with fewer rows is never named
SMALL_TABLE = 100  # rows; under this, a few rows are all that any level has
FEW_LEVELS = 12  # with more, a column has to show that its levels differ by more than chance
# Dates are encoded as microseconds since 1970, times of day and durations as microseconds, and
# months as their number since January 1970.
SECOND = 1_000_000
MINUTE, HOUR, DAY = 60 * SECOND, 3_600 * SECOND, 86_400 * SECOND
FIRST_MOMENT, LAST_MOMENT = -719_162 * DAY, 2_932_897 * DAY - 1  # the years 1 to 9999
FIRST_YEAR = 1950  # unless a column shows otherwise, two-digit years are 1950 to 2049
CALENDAR_KINDS, CLOCK_KINDS = ("date", "datetime", "month"), ("time", "duration")
SCALING_UNITS = ("%", "k", "K", "M")  # without one, a number may be meant on another scale
BOOLEANS = {"false": False, "true": True}  # in any letter case
_NAMES_NO_EVENT = ("y", "target", "class", "label", "outcome", "response")


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Plain data that goes into the model file as it is."""


class Column(Record, frozen=True):
    name: str
    kind: Kind
    levels: tuple[Label, ...] = ()
    ordered: bool = False
    whole: bool = False
    has_blanks: bool = False
    utc: bool = False  # the values had a time zone
    left_out: bool = False
    spelling: str = ""  # in training: the decimal mark, the order of a date's parts, or a pattern
    n_rare: int = 0  # levels with too few rows to be named; they travel together, as "other"
    rare_share: float = 0.0  # of the training rows
    variants: tuple[tuple[str, Label], ...] = ()  # other texts for a level, as "Rent" for "rent"
    blanks: tuple[str, ...] = ()  # texts that stood for a blank, such as "NA"
    as_typed: bool = False  # the levels were declared, so training merged none by letter case
    first_year: int = FIRST_YEAR  # of the hundred that a two-digit year can mean
    step: int = 1  # every time or duration was a whole number of these microseconds
    fine: bool = False  # float32 cannot tell some threshold from a training value above it
    title: str = ""  # what views call it: the user's label, or that in a file of SPSS, Stata or SAS
    labels: tuple[tuple[Label, str], ...] = ()  # such a file's codes, each with its text
    stand_ins: tuple[str, ...] = ()  # values that mean "unknown" wherever they turn up, as -200
    unit: str | None = None  # of numbers, as training wrote it: "", "$", "%" or "bhp"; if known
    abbreviated: bool = False  # some were written as 5.6M
    beyond_shares: bool = False  # some were too large to be shares, so 41% would not be 0.41
    most: float = 0.0  # under a scaling unit: the largest, rounded up to a power of two
    years: tuple[int, int] | None = None  # of dates: the first and the last
    least: float = 0.0  # if `abbreviated`: the smallest but 0, rounded down to a power of two
    binary: bool = False  # training had no number but 0 and 1
    level_titles: Titles = ()

    @property
    def shown(self) -> str:
        """The name that views give the column."""
        return printable(self.title or self.name)

    def shown_levels(self, levels: Iterable[Label] | None = None) -> list[str]:
        """Return the names that views give these levels; by default all, in order."""
        titles = dict(self.level_titles)
        texts = map(label_text, self.levels if levels is None else levels)
        return [printable(titles.get(text, text)) for text in texts]

    @property
    def has_scale(self) -> bool:
        """Whether a number without training's sign or letter may be meant on another scale."""
        return self.unit in SCALING_UNITS or self.abbreviated

    @property
    def is_plain_number(self) -> bool:
        """Whether any real number in the column stands for itself."""
        return self.kind == "number" and not self.stand_ins and not self.has_scale

    @property
    def has_text_levels(self) -> bool:
        """Whether the column is a category of texts, rather than of booleans or numeric codes."""
        return self.kind == "category" and (not self.levels or isinstance(self.levels[0], str))

    @property
    def is_boolean(self) -> bool:
        return bool(self.levels) and isinstance(self.levels[0], bool)

    def with_levels(self, levels: tuple[Label, ...]) -> "Column":
        """Return the column with just these levels, and without any spelling of the others."""
        kept = set(levels)
        variants = tuple(pair for pair in self.variants if pair[1] in kept)
        labels = tuple(
            (code, text)
            for code, text in self.labels
            if text in kept or self.kind != "category" or label_text(code) in self.stand_ins
        )
        return msgspec.structs.replace(self, levels=levels, variants=variants, labels=labels)

    @property
    def unordered(self) -> bool:
        """Whether the column is a category without an order, and so is split by sets of levels."""
        return self.kind == "category" and not self.ordered

    @property
    def has_many_levels(self) -> bool:
        return self.unordered and len(self.levels) + self.n_rare > FEW_LEVELS


class RoleColumn(Record, frozen=True):
    """A model's record of the values that had a role in training, such as the weights."""

    name: str = ""  # of the column that other tables hold them in; empty if none is known to
    # Their mean and standard deviation, if training saw them but not a column of that name.
    moments: tuple[float, float] | None = None
    in_days: bool = False  # they were durations


class Schema(Record, frozen=True):
    columns: tuple[Column, ...]
    named: bool  # an array's columns have no names of their own, and are matched by position
    others: tuple[str, ...] = ()  # the table's columns that were ignored, or had another role
    roles: dict[str, RoleColumn] = {}
    readings: dict[str, Column] = {}  # by role: the labels, stand-ins or unit of its column

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def traits(self, positions: Array, trait: Callable[[Column], int]) -> Array:
        """Return a trait of the column at each position, or 0 where that is -1."""
        by_column = np.zeros(len(self.columns) + 1, np.int64)
        for position in np.flatnonzero(np.bincount(positions + 1)[1:]).tolist():
            by_column[position] = trait(self.columns[position])
        return by_column[positions]

    def position(self, column: str | int) -> int:
        """Return the position of a column that is given by name or by position."""
        if isinstance(column, int | np.integer) and 0 <= column < len(self.columns):
            return int(column)
        if str(column) not in self.names:
            raise no_such("column", column, self.names)
        return self.names.index(str(column))


class FollowUp(Record, frozen=True):
    """The rest of a survival target beside its time: the status column and the baseline hazard."""

    status: str  # the column that says whether the event happened at that time
    happened: Label | None = None  # its value where it did, unless that is 1, true or yes
    spelling: str = "1, true or yes"  # that value, as training had it
    statuses: tuple[str, ...] = ()  # with `happened`: all the values that training had, if few
    times: tuple[float, ...] = ()  # and the cumulative hazard of all the training rows at each
    hazards: tuple[float, ...] = ()


def round_times(end: float) -> list[float]:
    """Return up to seven evenly spaced round times, from 0 to at most the end of a follow-up."""
    end = end or 1.0
    unit = 10.0 ** np.floor(np.log10(end / 7))
    step = next(unit * factor for factor in (1, 2, 5, 10) if end < 7 * unit * factor)
    return [float(f"{step * place:.6g}") for place in range(int(end / step + 1e-9) + 1)]


class Target(Record, frozen=True):
    name: str
    classes: tuple[Label, ...] = ()  # empty for a number
    span: tuple[float, float] | None = None  # of a number: the means of its lowest and highest rows
    reach: tuple[float, float] | None = None  # of a number: how low and high a new row could be
    event: int | None = None  # the class whose chance is shown and ranked; of many, only if named
    class_shares: tuple[float, ...] = ()  # of the training weight, before any `class_weight`
    exposure: str = ""  # for counts: the column that they are a rate of
    follow_up: FollowUp | None = None  # for survival, whose `name` is that of the time
    outputs: tuple["Target", ...] = ()  # if there are several
    scaled: bool = False  # whether those count alike, whatever their units
    titles: Titles = ()  # of the columns in `names`
    class_titles: Titles = ()

    def shown(self, name: str | None = None) -> str:
        """Return the name that views give the target, or one of its other columns."""
        if self.outputs:
            return ", ".join(output.shown() for output in self.outputs)
        return printable(dict(self.titles).get(name or self.name, name or self.name))

    @property
    def is_flag(self) -> bool:
        """Whether its classes are 0 and 1, or false and true, and so go by the target's name."""
        says_what = self.shown().casefold() not in _NAMES_NO_EVENT and not self.shown().isdigit()
        return self.classes == (0, 1) and says_what and not self.class_titles

    @property
    def shown_classes(self) -> list[str]:
        """The names that views give the classes, in order."""
        if self.is_flag:
            return [f"not {self.shown()}", self.shown()]
        return self.shown_values

    @property
    def shown_values(self) -> list[str]:
        """The classes as they follow the target's name, as in "Survived is 1"."""
        shown = msgspec.structs.replace(self.column, level_titles=self.class_titles).shown_levels()
        if self.classes == (0, 1) and len(self.class_titles) == 1:  # a bare 0 would say nothing
            named = list(map(label_text, self.classes)).index(self.class_titles[0][0])
            shown[1 - named] = f"not {shown[named]}"
        return shown

    @property
    def row_limits(self) -> tuple[float, float]:
        """The ends that a row's range stays within. A model saved without a reach has its span."""
        return self.reach or self.span or (-np.inf, np.inf)

    @property
    def names(self) -> list[str]:
        """The names of all the columns that make up the target."""
        more = [self.exposure, self.follow_up.status if self.follow_up else ""]
        return [x.name for x in self.outputs] or [self.name, *filter(None, more)]

    @property
    def column(self) -> Column:
        """The column by which a single target is encoded."""
        return Column(self.name, "category" if self.classes else "number", self.classes)

    @property
    def each_output(self) -> tuple["Target", ...]:
        return self.outputs or (self,)

    @property
    def n_outputs(self) -> int:
        return len(self.each_output)

    @property
    def width(self) -> int:
        """The number of values in a node: one for each class or number, over all outputs."""
        return sum(x.width for x in self.outputs) or len(self.classes) or 1


def as_labels(values: list[Any]) -> list[Label]:
    """Convert values to labels of one plain type.

    A mixture of types, or anything that JSON cannot hold, becomes text.
    """
    values = [
        value.item() if isinstance(value, np.number | np.bool_) else value for value in values
    ]
    types = {type(value) for value in values}
    if types == {bool}:
        return values
    if types <= {int, float} and all(abs(value) < 2**63 for value in values):
        return [int(value) for value in values] if all(v == int(v) for v in values) else values
    return [label_text(value) for value in values]


def reads_as_yes(label: Label) -> bool:
    return label_text(label).casefold() in ("1", "true", "yes", "y")

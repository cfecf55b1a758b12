"""What a tree remembers about its columns and its target."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from msgspec import Struct, structs

Label = str | int | float | bool

# A last category that stands for all those that training seldom or never saw.
OTHER = "(any other)"


MICROSECONDS_A_DAY = 86_400_000_000


class DType(StrEnum):
    """How a column's values are stored."""

    NUMBER = "number"
    DATE = "date"  # whole days since 1970-01-01
    MOMENT = "moment"  # whole microseconds since 1970-01-01 00:00, in UTC if it had a zone
    TIME = "time"  # whole microseconds since midnight
    DURATION = "duration"  # whole microseconds
    TEXT = "text"
    BOOLEAN = "boolean"  # the categories "false" and "true"
    CODE = "code"  # numbers taken as categories, each in its shortest text: "7", "2.5"

    @cached_property
    def numeric(self) -> bool:
        """Whether values are stored as numbers. The others are codes into a list of categories."""
        return self not in _CODED


CLOCKS = (DType.TIME, DType.DURATION)
_CODED = (DType.TEXT, DType.BOOLEAN, DType.CODE)


class Scale(StrEnum):
    """Which splits a column admits."""

    CONTINUOUS = "continuous"
    ORDINAL = "ordinal"  # categories listed lowest first
    NOMINAL = "nominal"

    @property
    def ordered(self) -> bool:
        """Whether it takes thresholds."""
        return self is not Scale.NOMINAL


class Feature(Struct, frozen=True):
    """A column as it was in training: enough to read it the same way in another table."""

    name: str
    dtype: DType = DType.NUMBER
    categories: tuple[str, ...] = ()
    # Every other spelling seen in training, and the category that it stands for.
    spellings: Mapping[str, str] = {}
    # Whether case, padding and accent form were ignored, as they are in files.
    loose: bool = False
    # The finite range of a numeric column: unless its table is tiny, trimmed and rounded.
    low: float | None = None
    high: float | None = None
    blanks: int = 0
    # A column of integers too wide for float64 lists its exact thresholds here, in order.
    # Its nodes then hold a position in this list, counted from one.
    cuts: tuple[int, ...] = ()
    # How the training file wrote it, to settle a later file too short to tell: a date order
    # such as "dmy", or the decimal mark followed by the separator, such as ",;".
    # Text has "exact" if spellings were kept apart on request.
    notation: str = ""
    # About three quarters of its values were no higher than this.
    upper: float | None = None
    scale: Scale = Scale.CONTINUOUS  # categories are nominal unless given as ordinal
    # Words that several training rows had among its numbers, such as "exempt". They are blanks.
    words: tuple[str, ...] = ()
    # What its numbers were written with besides digits: "%", "€", and the mark between thousands.
    signs: tuple[str, ...] = ()
    heading: str = ""  # its name as the file wrote it, where `name` is a tidied form of that
    zoned: bool = False  # its moments had a time zone, and are shown in UTC
    # Whether a float32 cell stands for its short decimal, 0.7, and not for 0.699999988.
    decimal32: bool = False

    fractions: bool = False  # some of its numbers were not whole
    unranked: int = 0  # an ordinal feature's first categories that are off its scale, such as "NP"

    def __post_init__(self) -> None:
        if self.dtype in _CODED and self.scale is Scale.CONTINUOUS:
            structs.force_setattr(self, "scale", Scale.NOMINAL)

    @property
    def pooled(self) -> bool:
        return self.categories[-1:] == (OTHER,)

    def replace(self, **changes: object) -> Feature:
        return structs.replace(self, **changes)

    def codes(self, categories: Iterable[str]) -> list[int]:
        """Each category's position in training. A new one has that of `OTHER`, or else -1."""
        positions = {name: code for code, name in enumerate(self.categories)}
        other = positions[OTHER] if self.pooled else -1
        return [positions.get(name, other) for name in categories]


@dataclass(frozen=True)
class Condition:
    """A test on one column, such as `G3 < 10`."""

    operator: str  # one of < <= > >= = !=
    value: int | float | str  # a number in the column's own units, or a category


@dataclass(frozen=True)
class Target:
    """What the tree answers."""

    feature: Feature
    # Empty for a numeric target. A condition's classes are (its no, its yes).
    classes: tuple[Label, ...] = ()
    condition: Condition | None = None
    # The position in `classes` to watch for, and whether the user named it.
    flag: int | None = None
    flag_chosen: bool = False
    # How many false alarms are as bad as one missed flagged row.
    miss_cost: float = 1.0
    # What words among a condition's numbers count as: "yes", "no" or "skip".
    words: str | None = None
    # The column that weighed the rows, if any.
    weight: str | None = None
    # Whether a numeric target is answered by medians, and not by means.
    median: bool = False

    @property
    def numeric(self) -> bool:
        return not self.classes

    @property
    def watched(self) -> int | None:
        """The one class that risk is of, if any: the flagged one, or else the second of two."""
        return 1 if self.flag is None and len(self.classes) == 2 else self.flag

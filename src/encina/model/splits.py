"""A split in the user's units, as plain data."""

from dataclasses import dataclass
from enum import IntEnum

from encina.model.schema import DType

NO, YES = 0, 1

# A node, as the `Split.branch_names` that lead to it from the root.
NodePath = tuple[str | None, ...]


class Form(IntEnum):
    LEAF = 0
    AT_LEAST = 1  # column >= threshold
    AMONG = 2  # column is one of these categories
    BLANK = 3  # column is blank
    EACH = 4  # one branch per category


@dataclass(frozen=True)
class Split:
    """One question about one column.

    A yes/no question has the branches `NO` and `YES`. `Form.EACH` has one branch per category,
    in order, and one more at the end if training saw blanks.
    """

    column: str
    dtype: DType
    form: Form
    threshold: int | float | None = None
    categories: tuple[str, ...] = ()
    # Where a blank goes. If training saw none here, that is the larger branch.
    blank_branch: int = NO
    blanks_seen: bool = False
    # Where a category goes that is not listed: `NO`, or the largest branch of `Form.EACH`.
    other_branch: int = NO
    zoned: bool = False  # as in `Feature`
    ordinal: bool = False  # its categories are the top of a scale, from the first of them up

    @property
    def branches(self) -> int:
        return len(self.categories) + self.blanks_seen if self.form is Form.EACH else 2

    @property
    def branch_names(self) -> NodePath:
        """Each branch's name in a `NodePath`. A branch of blanks alone is None."""
        if self.form is not Form.EACH:
            return ("no", "yes")
        return (*self.categories, *[None] * self.blanks_seen)

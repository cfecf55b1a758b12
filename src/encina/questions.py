"""The kinds of question, as plain data."""

from dataclasses import dataclass

from encina.nodes import Form
from encina.schema import Kind

NO, YES = 0, 1


@dataclass(frozen=True)
class Question:
    """One question about one column.

    A yes/no question has the branches `NO` and `YES`. `Form.EACH` has one branch per category,
    in order, and one more at the end if training saw blanks.
    """

    column: str
    kind: Kind
    form: Form
    threshold: int | float | None = None
    categories: tuple[str, ...] = ()
    # Where a blank goes. If training saw none here, that is the larger branch.
    blank_branch: int = NO
    blanks_seen: bool = False
    # Where a category goes that is not listed: `NO`, or the largest branch of `Form.EACH`.
    other_branch: int = NO

    @property
    def branches(self) -> int:
        return len(self.categories) + self.blanks_seen if self.form is Form.EACH else 2

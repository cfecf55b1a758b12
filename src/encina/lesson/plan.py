"""What the teacher asks for: which exercises, on how many rows, in how many versions."""

from collections.abc import Iterable
from dataclasses import dataclass

from encina.errors import EncinaError, Option
from encina.runtime.language import N_, _, listing
from encina.runtime.notices import note

FEWEST_ROWS, MOST_ROWS = 6, 30
MOST_VERSIONS = 50
PERIOD = 50  # minutes

TITLES = {
    "entropy": N_("How mixed is a group?"),
    "gain": N_("Which question gains more?"),
    "change": N_("What if one label changes?"),
    "branches": N_("What does each branch ask next?"),
    "thresholds": N_("Where do we cut a number?"),
    "depth": N_("Is a deeper tree better?"),
    "explore": N_("Make the gains move"),
}
# Unless the teacher chooses, a sheet has the first of these, and the others while time lasts.
ESSENTIAL = ("entropy", "gain", "explore")
WELCOME = ("branches", "depth")
_AFTER_GAIN = ("change", "branches")


@dataclass(frozen=True)
class SheetPlan:
    rows: int | None = None
    versions: int = 1
    exercises: tuple[str, ...] = ()  # names or numbers; none means those that fit `minutes`
    minutes: int = PERIOD

    def __post_init__(self) -> None:
        _check_range("rows", self.rows, FEWEST_ROWS, MOST_ROWS)
        _check_range("versions", self.versions, 1, MOST_VERSIONS)
        chosen = {name for text in self.exercises for name in _named(text)}
        if "gain" not in chosen and chosen.intersection(_AFTER_GAIN):
            note(_("Added “{title}”, which a later one builds on.").format(title=_(TITLES["gain"])))
            chosen.add("gain")
        object.__setattr__(self, "exercises", in_order(chosen))


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(names), key=list(TITLES).index))


def _named(text: str) -> list[str]:
    known = {str(number): [name] for number, name in enumerate(TITLES, 1)}
    known |= {name: [name] for name in TITLES} | {"all": list(TITLES)}
    if (found := known.get(text.strip().lower())) is None:
        message = _('There is no exercise "{name}". {option} takes 1 to {last}, {names}.')
        names = listing([*TITLES, "all"], either=True)
        raise EncinaError(
            message, name=text, option=Option("exercises"), last=len(TITLES), names=names
        )
    return found


def _check_range(name: str, value: int | None, low: int, high: int) -> None:
    if value is not None and not low <= value <= high:
        message = _("{option} must be from {low} to {high}, not {value}.")
        raise EncinaError(message, option=Option(name), low=low, high=high, value=value)

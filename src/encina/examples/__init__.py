"""The tables that come with Encina, each with the target that it was made for."""

from dataclasses import dataclass
from pathlib import Path

from encina.errors import EncinaError
from encina.runtime.language import _, listing

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Example:
    name: str
    path: Path
    target: str
    flag: str | None = None
    labels: tuple[str, ...] = ()  # a condition's names for (yes, no)
    # Written by scripts/simulate_examples.py, and called simulated wherever it is shown.
    simulated: bool = False


EXAMPLES = (
    Example("lesson", _FOLDER / "lesson.csv", "resultado", flag="suspende"),
    Example("students", _FOLDER / "students.csv", "resultado", flag="suspende", simulated=True),
    Example("bikes", _FOLDER / "bikes.csv", "hires>=300", labels=("busy", "quiet"), simulated=True),
)


def find(name: str) -> Example:
    """The example that `example:NAME` stands for."""
    for example in EXAMPLES:
        if example.name == name.strip().casefold():
            return example
    names = listing((f"example:{example.name}" for example in EXAMPLES), either=True)
    raise EncinaError(
        _('There is no example called "{name}". Use {names}.').format(name=name, names=names)
    )

"""The tables that come with Encina, each with the target that it was made for.

A name always means the same columns and values, whatever the language, so a translation is an
example of its own. The tennis table is from J. R. Quinlan, "Induction of Decision Trees" (1986).
"""

from dataclasses import dataclass
from pathlib import Path

from encina.errors import EncinaError
from encina.runtime.language import _, current, listing


@dataclass(frozen=True)
class Example:
    name: str
    target: str
    flag: str | None = None
    labels: tuple[str, ...] = ()  # a condition's names for (yes, no)
    # Written by scripts/simulate_examples.py, and called simulated wherever it is shown.
    simulated: bool = False
    source: str | None = None  # whom to credit
    spanish: str | None = None  # the example that is this one in Spanish

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.csv")

    @property
    def translated(self) -> Example:
        """This table in the reader's language, if it comes in it."""
        return find(self.spanish) if self.spanish and current() == "es" else self


EXAMPLES = (
    Example("lesson", "resultado", flag="suspende"),
    Example("students", "resultado", flag="suspende", simulated=True),
    Example("bikes", "hires>=300", labels=("busy", "quiet"), simulated=True, spanish="bicis"),
    Example("tennis", "play", source="Quinlan (1986)", spanish="tenis"),
    Example("pupils", "result", flag="fail", simulated=True, spanish="students"),
    Example("bicis", "alquileres>=300", labels=("ajetreado", "tranquilo"), simulated=True),
    Example("tenis", "jugar", source="Quinlan (1986)"),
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

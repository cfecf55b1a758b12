"""What the guides under docs/ tell a reader to type and to press."""

import re
import shlex
from pathlib import Path

import encina
from encina.runtime.language import _, speaking


def guide(name):
    return (Path(__file__).parents[1] / "docs" / name).read_text(encoding="utf-8")


def follow(name, run):
    """`run(*arguments)` gives what a command prints, which must be what the guide shows."""
    blocks = "".join(re.findall(r"```console\n(.*?)```", guide(name), re.DOTALL))
    sessions = blocks.split("$ encina ")[1:]
    assert sessions
    for session in sessions:
        command, shown = session.split("\n", 1)
        printed = run(*shlex.split(command))
        for excerpt in shown.split("...\n"):
            assert excerpt in printed, f"{command}\n{printed}"


def missing_controls(name, language):
    """The guide's bold words that no page of the app has."""
    templates = (Path(encina.__file__).parent / "app").rglob("*")
    source = "".join(p.read_text("utf-8") for p in templates if p.suffix in (".html", ".py"))
    with speaking(language):
        controls = {_(text) for text in re.findall(r'_\("([^"]+)"', source)}
    named = set(re.findall(r"\*\*(.+?)\*\*", guide(name)))
    assert named
    return named - controls

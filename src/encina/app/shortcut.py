"""An icon that opens the app without a terminal."""

import sys
from pathlib import Path

from pyshortcuts import make_shortcut

from encina.app.pages import STATIC
from encina.runtime import language
from encina.runtime.language import _


def add_shortcut() -> Path:
    """On the desktop and in the menu, for this Python and in the present language."""
    python = Path(sys.executable)
    if sys.platform == "win32":
        python = python.with_name("pythonw.exe")  # which opens no console
    suffix = {"win32": "ico", "darwin": "icns"}.get(sys.platform, "png")
    made = make_shortcut(
        f"-m encina app --lang {language.current()}",
        name="Encina",
        description=_("Which question separates these rows best?"),
        icon=str(STATIC / f"icon.{suffix}"),
        terminal=False,
        # Only on Windows does the library quote a path that has spaces.
        executable=str(python) if sys.platform == "win32" else f'"{python}"',
    )
    return Path(made.desktop_dir, made.target)

"""Start `encina classroom` from the app, which itself never listens beyond loopback."""

import atexit
import subprocess
import sys
import threading
from collections import deque
from pathlib import Path

from encina.errors import EncinaError
from encina.runtime.language import current

# By file: the process, its host and the teacher's address.
_running: dict[Path, tuple[subprocess.Popen[str], str, str]] = {}


def launch(path: Path, host: str) -> str:
    """Gives the teacher's address. The class stops when the app does, if not before."""
    if path in _running:
        process, last_host, address = _running.pop(path)
        if process.poll() is None and last_host == host:
            _running[path] = process, host, address
            return address
        process.terminate()
        process.wait()
    options = ["--host", host, "--no-browser", "--lang", current()]
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "encina", "classroom", str(path), *options],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    atexit.register(process.terminate)
    assert process.stdout is not None
    line = ""
    for line in process.stdout:
        if line.startswith("http://"):
            # A pipe that nobody reads would fill, and halt the class.
            threading.Thread(target=deque, args=(process.stdout, 0), daemon=True).start()
            _running[path] = process, host, line.strip()
            return line.strip()
    process.wait()
    raise EncinaError(line.strip())

"""The guide's commands run, and print what it shows."""

import re
import shlex
from pathlib import Path

from terminal import output

GUIDE = (Path(__file__).parents[2] / "docs" / "guide.md").read_text(encoding="utf-8")


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sessions = "".join(re.findall(r"```console\n(.*?)```", GUIDE, re.DOTALL))
    assert sessions
    for session in sessions.split("$ encina ")[1:]:
        command, shown = session.split("\n", 1)
        printed = output(*shlex.split(command), width=80)
        for excerpt in shown.split("...\n"):
            assert excerpt in printed, command


def test_the_python(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (program,) = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
    exec(program, {})
    assert "['suspende']" in capsys.readouterr().out

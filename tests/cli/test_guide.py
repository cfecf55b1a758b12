"""The guide's commands run, and print what it shows."""

import re
from functools import partial

from guides import follow, guide
from terminal import output


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("guide.md", partial(output, width=80))


def test_the_python(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (program,) = re.findall(r"```python\n(.*?)```", guide("guide.md"), re.DOTALL)
    exec(program, {})
    assert "['suspende']" in capsys.readouterr().out

import errno
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from terminal import output, refusal, run, write_csv

from encina.cli import listener, main
from encina.cli.program import COMMANDS

ENCINA = [sys.executable, "-m", "encina"]


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "encina", *map(str, arguments)]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in trace.splitlines()}


def test_light_commands_import_nothing_heavy(tree):
    heavy = {"numba", "polars", "sklearn"}
    assert "click" in (by_help := imported_by("--help"))
    assert not by_help & {*heavy, "numpy", "rich", "babel", "jinja2"}
    assert not imported_by("entropy", 8, 2) & {*heavy, "numpy"}
    for form in ("text", "html", "sql"):
        assert not imported_by("show", tree, "--format", form) & heavy


def test_the_reference_has_every_command_and_option():
    reference = (Path(__file__).parents[2] / "docs" / "reference.md").read_text("utf-8")
    commands = [main.get_command(click.Context(main), name) for name in COMMANDS]
    names = {f"encina {name}" for name in COMMANDS} | {
        name
        for command in (main, *commands)
        for parameter in command.params
        if isinstance(parameter, click.Option)
        for name in (*parameter.opts, *parameter.secondary_opts)
    }
    assert [name for name in names if not re.search(rf"`{name}[ `]", reference)] == []
    assert set(re.findall(r"`(--[a-z-]+)", reference)) - names <= {"--help"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rank", "nowhere.csv", "-t", "y"], "nowhere.csv"),
        (["rank", "example:nothing"], "lesson"),
        (["rank", "example:lesson", "-t", "resultdo"], "resultado"),
        (["grow", "example:lesson", "--min-leaf", "0"], "min"),
        (["show", "nowhere.json"], "nowhere.json"),
        (["entropy", "3", "-2"], "negative"),
        (["entropy", "0", "0"], "above zero"),
        (["entropy", "nan", "1"], "Counts"),
        (["entropy", "many"], "not a number"),
        (["rank", "--frobnicate"], "--frobnicate"),
    ],
)
def test_a_mistake_gets_its_cause_in_two_lines(arguments, cause):
    assert cause in refusal(*arguments)


def test_hostile_names_stay_text(tmp_path):
    name, label = "[bold red]x\x1b]0;title\x07\u202e", "[/]\x1b[2J:smile:"
    table = write_csv(tmp_path / "t.csv", {name: [1, 2, 8, 9], "y": [label, label, "b", "b"]})
    tree = tmp_path / "tree.json"
    for arguments in (
        ["rank", table, "-t", "y", "--steps"],
        ["grow", table, "-t", "y", "--no-prune", "-o", tree],
        ["show", tree, "--format", "rules"],
        ["predict", tree, table],
    ):
        text = re.sub(r"\x1b\[\d+m", "", output(*arguments, width=200, colour=True))
        assert not set(text) & set("\x1b\x07\u202e")
        assert r"[bold red]x\x1b]0;title\x07" in text
        assert r"[/]\x1b[2J:smile:" in text
    assert "\x1b" not in refusal("rank", table, "-t", "other\x1b[2J", colour=True)


def test_only_what_the_user_looks_for_gets_the_warning_colour(marks):
    assert "\x1b[33mG3 < 10" in output("grow", marks, "-t", "G3<10", width=80, colour=True)
    arguments = ("grow", "example:students")
    plain = (*arguments, "-t", "repite", "--no-prune", "--max-depth", 4)
    assert "\x1b[33m" not in output(*plain, width=80, colour=True)
    assert "\x1b[33msuspende" in output(*arguments, "--flag", "suspende", width=80, colour=True)


@pytest.mark.parametrize(
    ("failure", "status"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space"), 1)]
)
def test_an_interrupted_write_leaves_the_old_file(failure, status, marks, tree, monkeypatch):
    def fail(_descriptor):
        raise failure

    before, files = tree.read_bytes(), set(tree.parent.iterdir())
    monkeypatch.setattr(os, "fsync", fail)
    assert run("grow", marks, "-t", "G3", "-o", tree).exit_code == status
    assert (tree.read_bytes(), set(tree.parent.iterdir())) == (before, files)


@pytest.mark.parametrize("command", ["show", "predict"])
def test_a_closed_pipe_ends_quietly(command, tree, marks):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [command, tree, *[marks] * (command == "predict")]
    result = subprocess.run([*ENCINA, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert result.stderr == b""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_standard_output_gets_one_line(tree):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([*ENCINA, "show", tree], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("watched", [True, False])
def test_progress_is_drawn_only_on_a_terminal(watched, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: watched)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(listener, "PATIENCE", 0)
    with listener.ErrorStream() as stream:
        stream.progress("Growing", 1, 4)
        stream.note("A note.")
        stream.note("A note.")
    printed = capsys.readouterr()
    assert ("Growing" in printed.err) == watched
    assert (printed.out, printed.err.count("A note.")) == ("", 1)

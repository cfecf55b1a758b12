"""Run the command in this process, as if piped or on a terminal."""

import csv
import io
import json
from pathlib import Path
from unittest.mock import patch

from click.testing import CliRunner

from encina.cli import main


def run(*arguments, width=None, stdin=None, colour=False):
    """With a `width`, standard output is a terminal that wide."""
    environment = {"COLUMNS": str(width or 80), "NO_COLOR": None, "TERM": "xterm"}
    with patch("encina.cli.streams.watched", return_value=width is not None):
        return CliRunner().invoke(
            main,
            [str(argument) for argument in arguments],
            input=stdin,
            env=environment,
            color=colour,
            catch_exceptions=False,
        )


def output(*arguments, **settings):
    result = run(*arguments, **settings)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def refusal(*arguments, **settings):
    """The message of a command that must fail, in at most two lines and with no result."""
    result = run(*arguments, **settings)
    assert result.exit_code != 0
    assert not result.stdout
    assert 1 <= len(result.stderr.splitlines()) <= 2, result.stderr
    return result.stderr


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def record(*arguments, **settings):
    return strict_json(output(*arguments, "--json", **settings))


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def write_csv(path: Path, columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))
    return path

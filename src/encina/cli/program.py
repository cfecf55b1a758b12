"""The program around the commands: its language, its errors and its exit codes."""

import atexit
import gc
import gettext
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import click

import encina
from encina.cli.shared import Command, Translated, environment, option
from encina.errors import EncinaError, Option, options_worded_by
from encina.runtime import language
from encina.runtime.language import N_, _

COMMANDS = ("app", "entropy", "rank", "grow", "predict", "evaluate", "show", "lesson", "classroom")


def _asked_language(arguments: Sequence[str]) -> str | None:
    words = [part for argument in arguments for part in argument.split("=", 1)]
    asked = [words[at + 1].lower() for at, word in enumerate(words[:-1]) if word == "--lang"]
    return asked[-1] if asked and asked[-1] in language.LANGUAGES else None


@contextmanager
def _in_language(name: str) -> Iterator[None]:
    """Choose through the environment, which Click's messages, threads and workers all read."""
    gettext.bindtextdomain("encina", Path(encina.__file__).parent / "locale")
    domain = gettext.textdomain()
    gettext.textdomain("encina")
    try:
        with environment("LANGUAGE", name):
            yield
    finally:
        gettext.textdomain(domain)


def _fail(message: str, status: int = 1) -> NoReturn:
    from encina.runtime.notices import printable

    lines = _("Error: {message}").format(message=message).split("\n")
    click.echo("\n".join(map(printable, lines)), err=True)
    sys.exit(status)


def _discard_output() -> None:
    """Python flushes both streams once more on exit, and would report the same failure."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def _plain_failures() -> Iterator[None]:
    try:
        yield
    except EncinaError as error:
        _discard_output()
        _fail(str(error))
    except click.UsageError as error:
        hint = _("See: {command} --help")
        command = error.ctx.command_path if error.ctx else "encina"
        _fail(f"{error.format_message()}\n{hint.format(command=command)}", 2)
    except click.Abort, KeyboardInterrupt:
        click.echo(_("Stopped."), err=True)
        sys.exit(130)
    except BrokenPipeError:
        _discard_output()
        sys.exit(1)
    except OSError as error:
        _discard_output()
        _fail(_("The system could not read or write: {cause}.").format(cause=error))
    except MemoryError:
        _fail(_("The memory ran out. For a table this large, add --scheduler local."))


class Program(Command, click.Group):
    subcommand_metavar: Any = Translated()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            from difflib import get_close_matches

            message = _("There is no command {name}. Use {commands}.")
            names = language.listing(get_close_matches(cmd_name, COMMANDS) or COMMANDS, either=True)
            raise click.UsageError(message.format(name=cmd_name, commands=names), ctx)
        found: click.Command = getattr(import_module(f"encina.cli.{cmd_name}"), cmd_name)
        return found

    def _flag(self, option: Option) -> str:
        from encina.cli.flags import as_flag

        context = click.Context(self)
        return as_flag(filter(None, (self.get_command(context, name) for name in COMMANDS)), option)

    def main(  # type: ignore[override]
        self, args: Sequence[str] | None = None, prog_name: str | None = None
    ) -> NoReturn:
        # Collecting Numba's objects on the way out takes a tenth of a short run.
        atexit.register(gc.freeze)
        arguments = sys.argv[1:] if args is None else args
        sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
        sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115
        if isinstance(sys.stdout, io.TextIOWrapper):
            # What is piped or redirected becomes a file, and pages and programs declare UTF-8.
            sys.stdout.reconfigure(
                encoding=None if sys.stdout.isatty() else "utf-8", errors="replace"
            )
        spoken = _asked_language(arguments) or language.current()
        with _in_language(spoken), options_worded_by(self._flag), _plain_failures():
            status = super().main(args, prog_name, standalone_mode=False)
            sys.stdout.flush()
            _discard_output()
        sys.exit(status or 0)


@click.group(
    "encina",
    cls=Program,
    invoke_without_command=True,
    subcommand_metavar=N_("COMMAND ..."),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    help=N_(
        "Which question separates these rows best?\n\n"
        "TABLE is a CSV, Excel or Parquet file, - for standard input, or one of "
        "example:lesson, example:students, example:bikes and example:tennis."
    ),
    examples=(
        "encina app",
        "encina rank example:lesson --steps",
        "encina grow example:students -o tree.json --report tree.html",
        "encina predict tree.json example:students --top 8",
    ),
)
@option("--version", is_flag=True, help=N_("Show the version and exit."))
@click.pass_context
def main(context: click.Context, version: bool) -> None:
    if version:
        click.echo(f"encina {encina.__version__}")
        context.exit()
    if context.invoked_subcommand is None:
        click.echo(context.get_help())
    else:
        from encina.cli.listener import ErrorStream
        from encina.runtime.notices import heard_by

        context.with_resource(heard_by(context.with_resource(ErrorStream())))

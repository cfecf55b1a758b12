"""What the commands share: translated help, and the options that several of them take.

`--help` imports this module, so it and every command module import the rest of Encina late.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from encina.options import CRITERIA, ROW_RULES, TASKS
from encina.runtime.language import LANGUAGES, N_, _

Tables = str | list[str]  # what was typed for TABLE

# Whoever opens the file says what is wrong with it.
FILE = click.Path(readable=False, path_type=Path)


class Translated:
    """An attribute that is set in English on import, and read in the user's language."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = f"_english_{name}"

    def __set__(self, instance: object, text: str | None) -> None:
        setattr(instance, self._name, text)

    def __get__(self, instance: object, owner: type) -> Any:
        text = getattr(instance, self._name, None)
        return text and _(text)


class TranslatedOption(click.Option):
    help: Any = Translated()
    metavar: Any = Translated()


class TranslatedArgument(click.Argument):
    metavar: Any = Translated()


class Command(click.Command):
    options_metavar: Any = Translated()
    help: Any = Translated()
    short_help: Any = Translated()

    def __init__(self, name: str, examples: tuple[str, ...] = (), **settings: Any) -> None:
        super().__init__(name, options_metavar=N_("[OPTIONS]"), **settings)
        self.examples = examples
        # The value is taken before parsing, so that help and parsing errors obey it too.
        self.params.append(
            TranslatedOption(
                ["--lang"],
                type=click.Choice(LANGUAGES, case_sensitive=False),
                expose_value=False,
                help=N_("Language of everything shown. By default, that of your system."),
            )
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would keep only the last value of an option that takes one."""
        _values, _rest, given = self.make_parser(ctx).parse_args(list(args))
        for each in given:
            single = isinstance(each, TranslatedOption) and not (each.multiple or each.is_flag)
            if single and each.expose_value and given.count(each) > 1:
                message = _("{option} takes one value, and was given more than once.")
                raise click.UsageError(message.format(option=max(each.opts, key=len)), ctx)
        return super().parse_args(ctx, args)

    def get_help_option(self, ctx: click.Context) -> click.Option | None:
        # Click keeps this option, in whichever language it was first asked for.
        if help_option := super().get_help_option(ctx):
            help_option.help = _("Show this help and exit.")
        return help_option

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.examples:
            with formatter.section(_("Examples")):
                formatter.write("".join(f"  {example}\n" for example in self.examples))


def command(name: str, **settings: Any) -> Callable[[Callable[..., Any]], Command]:
    """`click.command` with `--lang`, `examples`, and `help` and `short_help` marked by `N_`."""
    return click.command(name, cls=Command, **settings)


def option[Function: Callable[..., Any]](
    *names: str, **settings: Any
) -> Callable[[Function], Function]:
    """`click.option` with `help` and `metavar` marked by `N_`."""
    return click.option(*names, cls=TranslatedOption, **settings)


def argument[Function: Callable[..., Any]](
    name: str, **settings: Any
) -> Callable[[Function], Function]:
    return click.argument(name, cls=TranslatedArgument, **settings)


def together[Function: Callable[..., Any]](
    *decorators: Callable[[Any], Any],
) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


class Number(click.ParamType):  # type: ignore[type-arg]
    """A number typed with either decimal mark."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return float(str(value).replace(",", "."))
        except ValueError:
            self.fail(_("{value} is not a number.").format(value=value), param, ctx)


class Count(click.ParamType):  # type: ignore[type-arg]
    """A whole number. Click's own type would name itself in English."""

    name = "n"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return int(value)
        except ValueError:
            self.fail(_("{value} is not a whole number.").format(value=value), param, ctx)


@contextmanager
def environment(name: str, value: str) -> Iterator[None]:
    before = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        if before is None:
            del os.environ[name]
        else:
            os.environ[name] = before


def _limit_threads(
    context: click.Context, _option: click.Parameter, jobs: int | None
) -> int | None:
    """Reading, predicting and writing take their thread count from the environment."""
    if jobs is not None and jobs > 0:
        for name in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS"):
            context.find_root().with_resource(environment(name, str(jobs)))
    return jobs


def _one_or_several(
    _context: click.Context, _argument: click.Parameter, names: tuple[str, ...]
) -> Tables | None:
    return list(names) if len(names) > 1 else next(iter(names), None)


def table_argument[Function: Callable[..., Any]](
    *, required: bool = True
) -> Callable[[Function], Function]:
    metavar = N_("TABLE") if required else N_("[TABLE]")
    return argument("table", nargs=-1, required=required, metavar=metavar, callback=_one_or_several)


def output_option[Function: Callable[..., Any]](explanation: str) -> Callable[[Function], Function]:
    return option("-o", "--output", type=FILE, metavar=N_("FILE"), help=explanation)


def _columns_option[Function: Callable[..., Any]](
    name: str, explanation: str
) -> Callable[[Function], Function]:
    return option(name, multiple=True, metavar="A,B", help=explanation)


# Each of these options is named after its field of `Options` or `Reading`.
target_options = together(
    option(
        "-t",
        "--target",
        metavar=N_("COLUMN"),
        help=N_('What to answer: a column, or a condition on one such as "G3<10".'),
    ),
    option("--flag", metavar=N_("LABEL"), help=N_("The class to watch for.")),
    option("--labels", metavar=N_("YES,NO"), help=N_("Names for a condition's yes and no.")),
    option(
        "--words",
        metavar=N_("[yes|no|skip]"),
        help=N_("What words among a condition's numbers, such as NP, count as."),
    ),
)

column_options = together(
    _columns_option("--ignore", N_("Leave these columns out. * stands for any text.")),
    _columns_option("--use", N_("Ask only about these columns, even if they would be set aside.")),
    _columns_option("--categorical", N_("The numbers in these columns are codes.")),
    option(
        "--order",
        multiple=True,
        metavar=N_("COLUMN=A,B,C"),
        help=N_("The categories of this column have an order, lowest first."),
    ),
    option(
        "--for",
        "for_table",
        metavar=N_("TABLE"),
        help=N_("Ask only about the columns that are filled in this table."),
    ),
)

scoring_options = together(
    option(
        "--task",
        type=click.Choice(TASKS),
        help=N_("By default, a numeric target with more than 10 values means regression."),
    ),
    option("--weight", metavar=N_("COLUMN"), help=N_("The column that weighs each row.")),
    option("--count", metavar=N_("COLUMN"), help=N_("Each row stands for this many cases.")),
    option(
        "--group",
        metavar=N_("COLUMN"),
        help=N_("The column that names the person or site whose rows belong together."),
    ),
    option(
        "--multiway",
        is_flag=True,
        help=N_("One branch per category, instead of yes/no groups of categories."),
    ),
    option(
        "--criterion",
        type=click.Choice(CRITERIA),
        help=N_(
            "How questions are scored. By default, entropy; for a number, squared_error. "
            "poisson suits counts, and absolute_error skewed amounts."
        ),
    ),
)

reading_options = together(
    option("--encoding", metavar=N_("NAME"), help=N_("The file's encoding, such as cp1252.")),
    option("--separator", metavar=N_("MARK"), help=N_("What separates the cells.")),
    option("--decimal", type=click.Choice([".", ","]), help=N_("The decimal mark.")),
    option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"]),
        help=N_("The order of day, month and year in dates."),
    ),
    option(
        "--header-row",
        type=Count(),
        help=N_("The row that holds the column names, counted from 1; 0 if there is none."),
    ),
    option(
        "--sheet",
        multiple=True,
        metavar=N_("NAME"),
        help=N_("The sheet of a workbook. Repeat it, or say all, to join several."),
    ),
    option(
        "--odd-rows",
        type=click.Choice(ROW_RULES),
        help=N_("What to do with a first or last row that may not be a case."),
    ),
    option(
        "--where",
        multiple=True,
        metavar=N_("CONDITION"),
        help=N_('Only the rows that meet it, such as "group=A" or "age<18". Can be repeated.'),
    ),
    option(
        "--exact-text",
        is_flag=True,
        help=N_("Keep apart values that differ only by case, spaces or accent form."),
    ),
)

seed_option = option("--seed", type=Count(), help=N_("Seed of every random choice. By default, 0."))
jobs_option = option(
    "--jobs",
    "n_jobs",
    type=Count(),
    callback=_limit_threads,
    help=N_("Threads to use. By default, all CPUs."),
)
json_option = option("--json", "as_json", is_flag=True, help=N_("Print the result as JSON."))
scheduler_option = option(
    "--scheduler",
    metavar=N_("ADDRESS"),
    help=N_('Work on a Dask cluster, for tables larger than memory. "local" starts one here.'),
)
running_options = together(seed_option, jobs_option, scheduler_option)

tree_argument = argument("tree", type=FILE, metavar=N_("TREE.json"))
steps_option = option("--steps", is_flag=True, help=N_("Show the arithmetic."))
report_option = option(
    "--report", type=FILE, metavar=N_("FILE"), help=N_("Write a printable HTML report.")
)

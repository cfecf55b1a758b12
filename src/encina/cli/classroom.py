"""`encina classroom`."""

from pathlib import Path
from typing import Any

import click

from encina.cli import shared
from encina.cli.lesson import asked_for, sheet_options
from encina.runtime.language import N_, _, current, listing, ngettext
from encina.runtime.notices import printable


@shared.command(
    "classroom",
    short_help=N_("Run a class from this computer: a worksheet, a contest and the marks."),
    help=N_(
        "Run a class from this computer. Pupils join from a browser, fill in a worksheet and "
        "build a tree each in a contest. Other computers on your network can reach it. The same "
        "command, or its file in place of the table, carries on a class that was stopped."
    ),
    examples=(
        "encina classroom",
        'encina classroom marks.csv --target "G3<10" -o group-a.sqlite',
        "encina classroom group-a.sqlite",
    ),
)
@shared.table_argument(required=False)
@shared.output_option(N_("The file that keeps the class’s work. By default, class-TABLE.sqlite."))
@shared.option(
    "--host",
    default="0.0.0.0",
    metavar=N_("ADDRESS"),
    help=N_("Listen only on this address; 127.0.0.1 lets no one else in. By default, on all."),
)
@shared.option(
    "--port",
    type=click.IntRange(0, 65_535),
    metavar="N",
    help=N_("The port to listen on. By default the class’s last one, or 8400, or any free one."),
)
@shared.option("--no-browser", is_flag=True, help=N_("Only print the address."))
@sheet_options
@shared.option(
    "--versions", type=shared.Count(), help=N_("Different worksheets to deal out. By default, 12.")
)
@shared.reading_options
@shared.seed_option
def classroom(
    table: str | list[str] | None,
    output: Path | None,
    host: str,
    port: int | None,
    no_browser: bool,
    **values: Any,
) -> None:
    from encina.app.classroom.addresses import host_named
    from encina.app.classroom.content import USUAL_VERSIONS
    from encina.app.classroom.serving import ClassServer
    from encina.app.classroom.store import SUFFIX, Store, names_a_class, open_class
    from encina.app.server import open_in_browser

    address = host_named(host)
    if output is None and isinstance(table, str) and names_a_class(Path(table)):
        store = Store(Path(table))
    elif table is None and output is not None and output.exists() and not any(values.values()):
        store = Store(output)
    else:
        values["versions"] = USUAL_VERSIONS if values["versions"] is None else values["versions"]
        usual = "example:lesson" if current() == "es" else "example:pupils"
        source, options, plan = asked_for(table, values, usual)
        name = source.files[0].stem if source.files else "table"
        store = open_class(output or Path(f"class-{name}{SUFFIX}"), source, options, plan)
    server = ClassServer(store, address, port)
    click.echo(server.address)
    lines = [_("That is the teacher’s page. It opens only on this computer."), ""]
    if addresses := server.pupils_addresses():
        line = _("Pupils go to {addresses}, and give the code {code}.")
        places = listing((f"http://{one}" for one in addresses), either=True)
        lines.append(line.format(addresses=places, code=store.state.code))
    else:
        lines.append(_("This computer is on no network, so pupils cannot reach it yet."))
    if server.public:
        lines.append(
            _("Encina is listening beyond this computer: anyone on its network can reach it.")
        )
    else:
        lines.append(_("Only this computer can join."))
    lines += store.content.about
    if joined := len(store.pupils()):
        line = ngettext(
            "Carrying on, with {count} pupil.", "Carrying on, with {count} pupils.", joined
        )
        lines.append(line.format(count=joined))
    lines.append(_("The work is kept in {path}. Ctrl-C stops the class.").format(path=store.path))
    click.echo("\n".join(map(printable, lines)), err=True)
    if not no_browser:
        open_in_browser(server.address)
    server.run()

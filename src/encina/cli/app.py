"""`encina app`."""

import click

from encina.cli import shared
from encina.runtime.language import N_, _


@shared.command(
    "app",
    short_help=N_("Open Encina in the browser."),
    help=N_(
        "Open Encina in the browser: drop a file, get the list, or build a tree by hand. "
        "Only this computer can reach it, and nothing is written unless you save it."
    ),
    examples=("encina app", "encina app marks.xlsx", "encina app --shortcut"),
)
@shared.table_argument(required=False)
@shared.option("--no-browser", is_flag=True, help=N_("Only print the address."))
@shared.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=0,
    metavar="N",
    help=N_("The port to listen on. By default, any free one."),
)
@shared.option(
    "--shortcut", is_flag=True, help=N_("Put an icon on the desktop and in the menu, and exit.")
)
def app(table: str | list[str] | None, no_browser: bool, port: int, shortcut: bool) -> None:
    if shortcut:
        from encina.app.shortcut import add_shortcut

        click.echo(_("Wrote {path}.").format(path=add_shortcut()))
        return
    from encina.app.server import App, open_in_browser
    from encina.table import parts

    if table:
        parts(table)  # a mistyped name is best told here
    running = App(port, table)
    click.echo(running.address)
    click.echo(_("Encina is open at that address. Ctrl-C closes it."), err=True)
    if not no_browser:
        open_in_browser(running.address)
    running.run()

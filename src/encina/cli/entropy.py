"""`encina entropy`."""

import json
import math

import click

from encina.cli import shared, streams
from encina.errors import EncinaError
from encina.model import impurity
from encina.runtime.language import N_, _, fixed


@shared.command(
    "entropy",
    short_help=N_("Entropy of a group with these counts."),
    help=N_(
        "How mixed is a group with these counts of each class? "
        "0 bits means one class only, and 1 bit means two classes half and half."
    ),
    examples=("encina entropy 8 2", "encina entropy 5 3 2 --steps"),
    # So that -2 is refused as a count, not as an option.
    context_settings={"ignore_unknown_options": True},
)
@shared.argument("counts", metavar=N_("COUNTS..."), nargs=-1, required=True, type=shared.Number())
@shared.steps_option
@shared.json_option
def entropy(counts: tuple[float, ...], steps: bool, as_json: bool) -> None:
    if min(counts) < 0 or not 0 < sum(counts) < math.inf:
        raise EncinaError(_("Counts cannot be negative, and at least one must be above zero."))
    bits = impurity.entropy(counts)
    if as_json:
        click.echo(json.dumps({"entropy": bits}))
        return
    screen = streams.terminal()
    screen.say(_("Entropy {entropy} bits.").format(entropy=fixed(bits)))
    if steps:
        from encina.views.summaries.steps import entropy_working
        from encina.views.terminal.writers import write_steps

        names = [_("class {number}").format(number=at + 1) for at in range(len(counts))]
        write_steps(screen, entropy_working(names, counts))
    click.echo(screen)

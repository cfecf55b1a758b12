"""The `encina` command."""

import gc
import signal
import sys
from typing import Any

__all__ = ["main", "run"]


def __getattr__(name: str) -> Any:
    if name != "main":
        raise AttributeError(name)
    from encina.cli.program import main

    return main


def run() -> None:
    """Start the program. Ctrl-C is quiet even while its libraries are being imported."""
    heard = []

    def interrupt(number: int, _frame: object) -> None:
        heard.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    # The libraries' many objects last until the end, so searching them for garbage is wasted time.
    gc.set_threshold(100_000)
    try:
        from encina.cli.program import main

        main(prog_name="encina")
    except BaseException:
        # A library that is interrupted half imported may raise anything.
        if not heard:
            raise
        sys.exit(130)

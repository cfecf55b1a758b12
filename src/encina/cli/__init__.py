"""The `encina` command."""

from encina.cli.program import main

__all__ = ["main"]

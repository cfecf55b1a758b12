"""A pickled model carries a version, so that a later layout is refused and not misread."""

from encina.errors import EncinaError
from encina.runtime.language import _

# A release that changes what a `Model` holds raises this, and migrates the earlier pickles.
VERSION = 2


def unfilled(cls: type, version: int) -> object:
    """What pickle goes on to fill."""
    if version > VERSION:
        raise EncinaError(_("This tree was pickled by a newer Encina. Upgrade Encina to open it."))
    return object.__new__(cls)

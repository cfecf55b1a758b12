"""A pickled model carries a version, so that one of another layout is refused and not misread."""

from encina.errors import EncinaError
from encina.runtime.language import _

# Raise it in any release that changes what a `Model` holds or what its arrays mean.
VERSION = 2


def unfilled(cls: type, version: int) -> object:
    """What pickle goes on to fill."""
    if version != VERSION:
        raise refusal()
    return object.__new__(cls)


def refusal() -> EncinaError:
    return EncinaError(
        _(
            "This tree was pickled by another version of Encina. Fit it again; or open it in that "
            'version, call tree.save("tree.json"), and read that file with encina.load.'
        )
    )

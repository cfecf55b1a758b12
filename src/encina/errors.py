"""What Encina raises and warns with."""


class EncinaError(ValueError):
    """A mistake that the user can mend. The message names the cause and the fix."""


class EncinaWarning(UserWarning):
    """The answer was computed, but there is a reason to doubt it."""

"""What Encina raises and warns with, and how a message names an option."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    """An option in a message, by its Python keyword. It prints as the caller would type it."""

    name: str
    value: object = None  # what to set it to; None only names it

    def __str__(self) -> str:
        return _wording.get()(self)


def as_keyword(option: Option) -> str:
    return option.name if option.value is None else f"{option.name}={option.value!r}"


_wording: ContextVar[Callable[[Option], str]] = ContextVar("wording", default=as_keyword)


@contextmanager
def options_worded_by(wording: Callable[[Option], str]) -> Iterator[None]:
    """Inside the block, options print in the terms of another interface: a flag, or a control."""
    token = _wording.set(wording)
    try:
        yield
    finally:
        _wording.reset(token)


class EncinaError(ValueError):
    """A mistake that the user can mend. The message names the cause and the fix.

    With `fields`, the message is a template. It is filled when shown, so that the interface which
    shows it words each `Option` among them.
    """

    def __init__(self, message: str, /, **fields: object) -> None:
        super().__init__(message)
        self.fields = fields

    @property
    def options(self) -> tuple[Option, ...]:
        """The options that caused it or would mend it."""
        return tuple(field for field in self.fields.values() if isinstance(field, Option))

    def __str__(self) -> str:
        message: str = self.args[0]
        return message.format(**self.fields) if self.fields else message


class EncinaWarning(UserWarning):
    """The answer was computed, but there is a reason to doubt it."""

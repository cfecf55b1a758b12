"""An option in a message, as it would be typed in a shell."""

import re
import shlex
from collections.abc import Iterable, Mapping

import click

from encina.errors import Option


def as_flag(commands: Iterable[click.Command], option: Option) -> str:
    name, value = option.name, option.value
    flags = {each.name: max(each.opts, key=len) for command in commands for each in command.params}
    flag = flags.get(name, "--" + name.replace("_", "-"))
    if value is None or isinstance(value, bool):
        return flag.replace("--", "--no-", 1) if value is False else flag
    if isinstance(value, Mapping):
        return " ".join(f"{flag} {quoted(f'{key}={_text(own)}')}" for key, own in value.items())
    return f"{flag} {quoted(_text(value))}"


def _text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def quoted(text: str) -> str:
    """Double quotes work in every shell, and on Windows, unless the text could expand in them."""
    if re.fullmatch(r"(?=.*\w)[\w.,:/=+-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`!\\]', text) else f'"{text}"'

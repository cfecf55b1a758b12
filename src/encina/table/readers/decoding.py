"""A text file's bytes as UTF-8."""

import codecs
import mmap
import re

import numpy as np

from encina.errors import EncinaError, Option
from encina.runtime.language import _
from encina.runtime.notices import note

Content = bytes | mmap.mmap  # a large file is mapped into memory, and not copied there

_START, _BLOCK = 1 << 16, 1 << 19
_BINARY = re.compile(rb"[\x01-\x06]|\x00[^\x00]\x00[^\x00]\x00|\A\x00")


def as_utf8(data: Content, name: str, encoding: str | None) -> Content:
    """`data` itself where it needs no change."""
    plain = np.frombuffer(data, np.uint8).max(initial=0) < 128
    found = encoding or ("utf_8" if plain else _detected(data, name))
    if found != "utf_8":
        data = _decoded(data[:], found, name).encode(errors="replace")
    if _BINARY.search(data, 0, _START):
        raise _not_text(name)
    if found == "cp1252" and not encoding:
        message = _("Read the text as Windows-1252. If accents look wrong, see {option}.")
        note(message.format(option=Option("encoding")))
    return data[:-1] if data[-1:] == b"\x1a" else data


def _detected(data: Content, name: str) -> str:
    """A block of lines at a time, which is quicker, until one is no UTF-8."""
    from charset_normalizer import from_bytes

    start = 0
    while start < len(data):
        # UTF-16, with its zero bytes, cannot be cut after just any line feed.
        end = 0 if b"\x00" in data[:_START] else data.find(b"\n", start + _BLOCK) + 1
        # Names and codes are not prose: judge by what decodes, and not by how messy it looks.
        match = from_bytes(
            data[start : end or None],
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            steps=1,
            chunk_size=1,
            threshold=100,
            preemptive_behaviour=False,
        ).best()
        if match is None:
            raise _not_text(name)
        if match.encoding != "utf_8":
            return match.encoding
        start = end or len(data)
    return "utf_8"


def _decoded(data: bytes, encoding: str, name: str) -> str:
    try:
        return codecs.decode(data, encoding)
    except UnicodeError as error:
        message = _(
            "Line {line} of {name} is not {encoding} text. "
            "Save the file again as UTF-8, or name its encoding with {option}."
        )
        line = data[: getattr(error, "start", 0)].count(b"\n") + 1
        raise EncinaError(
            message, line=line, name=name, encoding=encoding, option=Option("encoding")
        ) from error


def _not_text(name: str) -> EncinaError:
    message = _(
        "{name} is not a table that Encina reads. "
        "Save it as CSV, xlsx or Parquet; if it is text, name its encoding with {option}."
    )
    return EncinaError(message, name=name, option=Option("encoding"))

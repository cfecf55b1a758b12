"""Compile the Spanish catalogue, and list the messages that it lacks.

Run `python scripts/catalogues.py` after changing a message or a translation.
"""

import os
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

PACKAGE = Path(__file__).resolve().parents[1] / "src" / "encina"
SPANISH = PACKAGE / "locale" / "es"


def translations():
    merged = Catalog(locale="es", fuzzy=False)
    merged.mime_headers = [("Plural-Forms", "nplurals=2; plural=(n != 1);")]
    for path in sorted(SPANISH.glob("*.po")):
        with path.open("rb") as file:
            for message in read_po(file):
                if message.id:
                    merged[message.id] = message
    return merged


def compile_catalogue():
    compiled = SPANISH / "LC_MESSAGES" / "encina.mo"
    compiled.parent.mkdir(exist_ok=True)
    # Test workers compile side by side; none may read half a file.
    draft = compiled.with_suffix(f".{os.getpid()}.mo")
    with draft.open("wb") as file:
        write_mo(file, translations())
    draft.replace(compiled)


def messages_in_source():
    """Map each message, or (singular, plural) pair, to a file that uses it."""
    methods = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
    options = {"**.html": {"trimmed": "true", "silent": "false"}}
    found = extract_from_dir(PACKAGE, methods, options, DEFAULT_KEYWORDS)
    return {message: path for path, _line, message, _comments, _context in found}


def untranslated():
    catalogue = translations()

    def translated(message):
        entry = catalogue.get(message)
        if entry is None or entry.fuzzy:
            return False
        return all(entry.string) if entry.pluralizable else bool(entry.string)

    return {text: path for text, path in messages_in_source().items() if not translated(text)}


if __name__ == "__main__":
    compile_catalogue()
    for text, path in untranslated().items():
        print(f"{path}: {text!r}")

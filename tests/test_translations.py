from string import Formatter

import catalogues
import pytest
from babel.messages.pofile import read_po
from terminal import output, refusal

from encina.cli.program import COMMANDS
from encina.runtime.language import listing, speaking
from encina.views.summaries.wording import rows_text


def fields(text):
    return {name for _text, name, _spec, _conversion in Formatter().parse(text) if name is not None}


def entries():
    for path in sorted(catalogues.SPANISH.glob("*.po")):
        with path.open("rb") as file:
            yield from ((path.name, message) for message in read_po(file) if message.id)


def forms(texts):
    return (texts,) if isinstance(texts, str) else tuple(texts)


def test_every_message_is_translated():
    assert catalogues.untranslated() == {}


def test_translations_keep_their_fields():
    mismatched = [
        (name, english)
        for name, message in entries()
        for english, spanish in zip(forms(message.id), forms(message.string), strict=True)
        if fields(english) != fields(spanish)
    ]
    assert mismatched == []


def test_no_translation_outlives_its_message():
    used = catalogues.messages_in_source()
    stale = [(name, entry.id) for name, entry in entries() if entry.id not in used]
    assert [entry for entry in stale if entry[0] != "click.po"] == []


def test_a_message_in_two_catalogues_has_one_translation():
    merged = catalogues.translations()
    differing = [
        (name, message.id)
        for name, message in entries()
        if forms(merged[message.id].string) != forms(message.string)
    ]
    assert differing == []


def test_plurals_are_spanish_for_every_count():
    with speaking("es"):
        assert [rows_text(rows).split()[-1] for rows in (0, 1, 2, 1_000_000)] == [
            "filas",
            "fila",
            "filas",
            "filas",
        ]


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_help_has_no_english(command):
    words = set(output(*command, "--help", "--lang", "es").split("Ejemplos:")[0].lower().split())
    assert "uso:" in words
    assert not words & {"usage:", "options:", "commands:", "the", "and", "of", "integer", "text"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["rank"], "Falta el argumento 'TABLA'"),
        (["rank", "t.csv", "--targt", "y"], "Querías decir"),
        (["rank", "t.csv", "--target"], "necesita un valor"),
        (["rank", "t.csv", "--steps=1"], "no lleva valor"),
        (["rank", "t.csv", "--criterion", "x"], "no está entre"),
        (["grow", "t.csv", "--max-depth", "x"], "no es un número entero"),
        (["show", "a", "b", "c"], "Sobran argumentos"),
        (["gro"], "Usa grow"),
    ],
)
def test_mistyped_commands_are_answered_in_spanish(arguments, expected):
    assert expected in refusal("--lang=es", *arguments)


def test_the_locale_chooses_the_language_and_lang_overrides_it(monkeypatch):
    monkeypatch.delenv("LANGUAGE")
    monkeypatch.setenv("LC_ALL", "es_AR.UTF-8")
    assert output("entropy", 8, 2) == "Entropía: 0,722 bits.\n"
    assert output("entropy", 8, 2, "--lang", "en") == "Entropy 0.722 bits.\n"


def test_spanish_conjunctions_change_before_their_own_sound():
    with speaking("es"):
        said = [listing(["Ana", last]) for last in ("Inés", "hierro", "Olga")]
        assert said == ["Ana e Inés", "Ana y hierro", "Ana y Olga"]
        assert listing(["siete", "ocho"], either=True) == "siete u ocho"

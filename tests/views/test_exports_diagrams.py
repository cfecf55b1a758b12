import os
import re
import shutil
import subprocess
from html import unescape
from xml.etree import ElementTree

import awkward
import pytest

from encina.runtime.language import speaking
from encina.views.exports import export

CLASSES = ["<15", "a,b", "dir\\", "&amp; \\N `x` #35; $$y$$ *z*", "two\nlines"]
SHOWN = [*CLASSES[:-1], "two\\nlines"]

needs_graphviz = pytest.mark.skipif(
    not shutil.which("dot") and os.environ.get("CI") != "true", reason="Graphviz is not installed"
)


def hostile_tree():
    return awkward.grow({awkward.NUMBER: [10, 20, 30, 40, 50] * 2, "y": CLASSES * 2})


def drawn_texts(model):
    source = export(model, "dot").encode()
    done = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
    assert not done.stderr
    return [text.text for text in ElementTree.fromstring(done.stdout).findall(".//{*}text")]


@needs_graphviz
def test_graphviz_shows_the_exact_text():
    assert {*SHOWN, f"{awkward.NUMBER} >= 25?", "yes", "no"} <= set(drawn_texts(hostile_tree()))


@needs_graphviz
@pytest.mark.parametrize("seed", [0, 2, 4])
def test_graphviz_draws_every_node(seed):
    model, _training = awkward.grown(seed, rows=40)
    counts = [text for text in drawn_texts(model) if re.search(r"\d (of \d+|rows?)$", text or "")]
    assert len(counts) == len(model.nodes)


@needs_graphviz
def test_graphviz_takes_a_label_longer_than_its_strings():
    model = awkward.grow({"x": [1, 2], "y": ["&" * 5000, "b"]})
    assert "&" * 5000 in drawn_texts(model)


def test_mermaid_labels_hold_no_syntax_and_decode_to_the_exact_text():
    shown = set()
    for line in export(hostile_tree(), "mermaid").splitlines()[1:]:
        if not line.startswith("  style"):
            label = re.fullmatch(r'  n\d+(?:\[|\(| -->\|)"([^"]*)"(?:\]|\)|\| n\d+)', line)[1]
            for part in label.split("<br>"):
                assert not re.search(r"[<>&`$*\\#;%]", re.sub(r"#\w+;", "", part))
                shown.add(unescape(re.sub(r"#(\d+;)|#(\w+;)", _as_html, part)))
    assert {*SHOWN, f"{awkward.NUMBER} >= 25?"} <= shown


def _as_html(entity):
    return f"&#{entity[1]}" if entity[1] else f"&{entity[2]}"


@pytest.mark.parametrize("format", ["dot", "mermaid"])
def test_diagrams_speak_spanish_and_put_yes_first(format):
    model = awkward.grow({"nota": [4.2, 4.8], "y": ["suspende", "aprueba"]})
    with speaking("es"):
        text = export(model, format)
    assert "= 4,5?" in text
    assert text.index('"sí"') < text.index('"no"')
    assert text.index("aprueba") < text.index("suspende")

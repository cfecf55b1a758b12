"""A tree as the source of a diagram: Graphviz's DOT, or Mermaid."""

import re
from collections.abc import Iterator

from encina.model.model import Model
from encina.runtime.notices import printable
from encina.views.summaries import wording
from encina.views.svg import palette

_MOST_CATEGORIES = 12
# Graphviz refuses a quoted string of more than 16 kB, but joins pieces written with "+".
_DOT_PIECE = 2000
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
# Mermaid reads its own syntax, HTML, Markdown and maths in a label, so few signs are safe.
_MERMAID_UNSAFE = re.compile(r"[^\w =?¿,±.+-]|_|^ | $| (?= )|^[+-](?= )|(?<=\d)\.(?= )")
_MERMAID_NAMES = {"<": "lt", ">": "gt", '"': "quot", "&": "amp"}


def to_dot(model: Model) -> str:
    lines = [
        "digraph tree {",
        "  ordering=out;",
        '  node [shape=box, fontname="Helvetica"];',
        '  edge [fontname="Helvetica"];',
    ]
    for node in model.walk():
        style = ""
        if not model.children(node):
            style = f', style="rounded,filled", fillcolor="{_fill(model, node)}"'
        label = ' + "\\n" + '.join(map(_dot_text, _node_lines(model, node)))
        lines.append(f"  n{node} [label={label}{style}];")
        for child, answer in _branches(model, node):
            lines.append(f"  n{node} -> n{child} [label={_dot_text(answer)}];")
    return "\n".join([*lines, "}", ""])


def to_mermaid(model: Model) -> str:
    lines = ["flowchart TD"]
    for node in model.walk():
        label = "<br>".join(map(_mermaid_text, _node_lines(model, node)))
        lines.append(f'  n{node}["{label}"]' if model.children(node) else f'  n{node}("{label}")')
        if not model.children(node):
            lines.append(f"  style n{node} fill:{_fill(model, node)},color:#000")
        for child, answer in _branches(model, node):
            lines.append(f'  n{node} -->|"{_mermaid_text(answer)}"| n{child}')
    return "\n".join([*lines, ""])


def _node_lines(model: Model, node: int) -> tuple[str, str]:
    if question := model.split(node):
        asked = wording.question_text(question, _MOST_CATEGORIES)
        return asked, wording.rows_text(model.rows(node))
    return wording.answer_text(model, node), wording.support_text(model, node)


def _branches(model: Model, node: int) -> Iterator[tuple[int, str]]:
    if question := model.split(node):
        for branch in model.branch_order(node):
            yield model.children(node)[branch], wording.branch_text(question, branch)


def _fill(model: Model, node: int) -> str:
    if model.target.numeric:
        return palette.MAIN.wash
    return palette.class_colour(model.target, int(model.answers[node])).wash


def _dot_text(text: str) -> str:
    text = printable(text)
    pieces = (text[start : start + _DOT_PIECE] for start in range(0, len(text) or 1, _DOT_PIECE))
    return " + ".join(f'"{piece.translate(_DOT_ESCAPES)}"' for piece in pieces)


def _mermaid_text(text: str) -> str:
    def entity(found: re.Match[str]) -> str:
        return f"#{_MERMAID_NAMES.get(found[0], ord(found[0]))};"

    # An empty label is a syntax error.
    return _MERMAID_UNSAFE.sub(entity, printable(text) or " ")

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "examples"


def notebook(language):
    return nbformat.read(FOLDER / f"lesson.{language}.ipynb", as_version=4)


def code_cells(book):
    return [cell for cell in book.cells if cell.cell_type == "code"]


@pytest.mark.parametrize(
    ("language", "agreed", "word"),
    [("en", "agree on 0.610", "0.971 bits"), ("es", "coinciden en 0.610", "0,971 bits")],
)
def test_the_notebook_runs_and_teaches_what_it_says(language, agreed, word, tmp_path):
    book = notebook(language)
    assert not any(cell.outputs for cell in code_cells(book))
    NotebookClient(book, timeout=300).execute(cwd=tmp_path)
    outputs = [output for cell in code_cells(book) for output in cell.outputs]
    shown = "\n".join(output.get("text") or output.data["text/plain"] for output in outputs)
    assert all(text in shown for text in (agreed, word, "0.469", "0.125", "0.396", "0.322"))
    depths = re.findall(r"^ +\d+ +\d+ +(\d+)% +(\d+)%$", shown, re.MULTILINE)
    seen, unseen = ([int(percent) for percent in column] for column in zip(*depths, strict=True))
    assert seen[-1] == max(seen)
    assert unseen[-1] <= max(unseen) - 3


def test_the_check_against_rank_catches_a_pupils_mistake():
    sources = [cell.source for cell in code_cells(notebook("en"))]
    program = "\n".join(sources).replace("after += len(group) / len(labels) * ", "after += ")
    with pytest.raises(AssertionError, match="should be"):
        exec(program, {})

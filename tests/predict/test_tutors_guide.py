"""The tutors' guides, followed on a simulated school's workbooks."""

import numpy as np
import polars as pl
import pytest
from guides import follow, missing_controls
from terminal import output
from xlsxwriter import Workbook

GUIDES = {"es": "es/tutores.md", "en": "tutors.md"}
FILES = {"es": ("cursos", "enero", "junio"), "en": ("years", "january", "june")}
HEADINGS = {
    "es": ("Alumno", "Grupo", "1ª Ev", "2ª Ev", "Final"),
    "en": ("Pupil", "Group", "Term 1", "Term 2", "Final"),
}


def year(seed, headings, *, absent):
    """The first pupil missed the exam in the column `absent`."""
    random = np.random.default_rng(seed)
    marks = (random.uniform(2, 9, 40) + random.normal(0, 1, (3, 40))).clip(0, 10).round(1)
    names = [f"Pupil {seed}-{row}" for row in range(40)]
    columns = [names, ["A", "B"] * 20, *marks.astype(str).tolist()]
    columns[absent][0] = "NP"
    return pl.DataFrame(dict(zip(headings, columns, strict=True)))


@pytest.mark.parametrize("language", GUIDES)
def test_the_commands(language, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (past, january, june), headings = FILES[language], HEADINGS[language]
    with Workbook(f"{past}.xlsx") as book:
        for seed in range(3):
            year(seed, headings, absent=4).write_excel(book)
    year(3, headings, absent=2).write_excel(f"{june}.xlsx")
    year(3, headings, absent=2).drop(headings[3:]).write_excel(f"{january}.xlsx")
    follow(GUIDES[language], lambda *words: output(*words, "--lang", language, width=100))


@pytest.mark.parametrize("language", GUIDES)
def test_the_app_has_the_controls_that_are_named(language):
    assert not missing_controls(GUIDES[language], language)

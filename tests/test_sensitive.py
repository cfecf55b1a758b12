import re
import shlex

import numpy as np
import pytest
from terminal import output, write_csv

import encina
from encina.model.sensitive import is_sensitive


@pytest.mark.parametrize(
    "name",
    [
        *("Sexo", "GÉNERO", "sex", "Nacionalidad", "PaísDeOrigen", "native-country", "race"),
        *("Religión", "N.E.A.E.", "Educational special needs", "health", "Pareja", "romantic"),
        *("Mother's occupation", "estudios_madre", "Estado civil", "Medu", "Beca comedor"),
        *("Nombre", "Apellido(s)", "Last name"),
    ],
)
def test_headings_that_tell_who_someone_is(name):
    assert is_sensitive(name)


@pytest.mark.parametrize(
    "name",
    [
        *("Faltas", "1ª Ev", "Essex", "trace", "Lengua extranjera", "Foreign language", "G1"),
        *("Nota Religión", "Tarea:La familia (Real)", "alcohol", "SeniorCitizen", "Repite"),
    ],
)
def test_headings_that_do_not(name):
    assert not is_sensitive(name)


def test_categories_tell_under_any_heading():
    assert is_sensitive("A1", ["Hombre", "Mujer"])
    assert is_sensitive("personal_status", ["male single", "female div/dep/mar"])
    assert not is_sensitive("bed", ["single", "double"])
    assert not is_sensitive("fruit", ["mango", "mandarin"])


def people(matters):
    random = np.random.default_rng(0)
    sex, mark = random.choice(["F", "M"], 300), random.integers(0, 10, 300)
    fails = mark + 4 * matters * (sex == "F") + random.normal(0, 0.5, 300) < 5
    return {"Sexo": sex, "nota": mark, "faltas": random.integers(0, 9, 300), "y": fails}


def test_a_tree_that_asks_about_one_says_so_first_with_the_score_without_it():
    tree = encina.grow(people(matters=True), "y")
    without = encina.grow(people(matters=True), "y", ignore="Sexo").unseen.accuracy
    assert without < tree.unseen.accuracy - 0.05
    first = tree.export("text").splitlines()[0]
    assert "Sexo, which is sensitive" in first
    assert f"then right {without:.0%}" in first
    page = tree.export("html")
    assert page.index("which is sensitive") < page.index('id="picture"')


def test_a_tree_that_does_not_keeps_no_counts_by_it():
    tree = encina.grow(people(matters=False), "y")
    assert {one.column for one in tree.model.diagnostics.competitors[0]} == {"nota", "faltas"}
    assert "Sexo" not in tree.export("html")


@pytest.mark.parametrize("width", [60, 80, 100])
def test_the_option_that_leaves_one_out_can_be_pasted(width, tmp_path):
    columns = {"Sexo del alumno (F/M)": list("FM") * 20, "mark": [1, 1, 2, 2] * 10}
    table = write_csv(tmp_path / "t.csv", columns | {"y": list("ab") * 20})
    command = ("grow", table, "-t", "y", "--shuffle")
    fix = re.search(r'--ignore ".*"', output(*command, width=width))[0]
    assert "sensitive" not in output(*command, *shlex.split(fix))

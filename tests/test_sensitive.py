import pytest

from encina.model.sensitive import is_sensitive


@pytest.mark.parametrize(
    "name",
    [
        *("Sexo", "GÉNERO", "sex", "Nacionalidad", "PaísDeOrigen", "native-country", "race"),
        *("Religión", "N.E.A.E.", "Educational special needs", "health", "Pareja", "romantic"),
        *("Mother's occupation", "estudios_madre", "Estado civil", "Medu", "Beca comedor"),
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

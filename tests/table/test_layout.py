import pytest

from encina.errors import EncinaError

HEADER = "nombre;nota;faltas\n"
BODY = "Ana;7;1\nLuis;4;6\nEva;10;2\n"
ROWS = [("Ana", "7", "1"), ("Luis", "4", "6"), ("Eva", "10", "2")]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Notas del curso\n\n" + HEADER + BODY, "1 line above the header, which is row 3"),
        ("Notas, 2026;;\n;;\n" + HEADER + BODY, "which is row 3"),
        ("Curso:;2026;\nTutora:;Pérez;\n" + HEADER + BODY, "2 lines above"),
        ("Curso;2026\n" + HEADER + BODY, "1 line above"),
        (";Primer trimestre;\n" + HEADER + BODY, "1 line above"),
        (HEADER + "\n" + BODY.replace("Eva", ";;\nEva"), "2 empty rows"),
        (HEADER + BODY.replace("Eva", HEADER + "Eva"), "repeats the header"),
        (HEADER + ";kg;\n" + BODY, "describes the columns"),
        (HEADER + ";-;-\n" + BODY, "describes the columns"),
        (HEADER + ";puntos;días\n" + BODY, "describes the columns"),
        (HEADER + BODY + "TOTAL;21;9\n", 'row 5 ("TOTAL"), which sums up'),
        (HEADER + BODY + ";21;9\n", "sums up"),
        (HEADER + BODY + "-----\n", "notes below the table"),
        (HEADER + BODY + "Total;;\n", "sums up"),
        (HEADER + BODY + "\nMedia;7;3\n", '("Media")'),
        (HEADER + BODY + "Total del grupo;21;9\nPromedio;7,0;3,0\n", '("Promedio")'),
        (HEADER + BODY + "Total;21;9\nFuente: el centro\n", '"Fuente: el centro"'),
        ("sep=;\n" + HEADER + BODY + "\n\n", None),
        ("".join(f";{line};;\n" for line in (HEADER + BODY).splitlines()), None),
        (" nombre ; nota;faltas\t\n" + BODY, None),
        (HEADER + BODY.replace("\n", ";\n"), None),
    ],
)
def test_what_surrounds_the_table_is_skipped_and_said(text, said, load, notes):
    read = load(text)
    assert (read.names, read.frame.rows()) == (("nombre", "nota", "faltas"), ROWS)
    assert any(said in note for note in notes) if said else not notes


@pytest.mark.parametrize(
    "text",
    [
        "nivel;nota\nalta;7\nbaja;4\nmedia;9\n",
        "empresa;país;ventas\nRepsol;España;7\nEni;Italia;4\nTotal;Francia;9\n",
        "grado;nota\ntotal;7\nparcial;4\ntotal;11\n",
        "nombre;nota;faltas\nAna;7;1\nLuis;4;6\nEva;;\n",
        "nombre;nota;faltas\nAna;NP;NP\nLuis;4;6\nEva;5;1\n",
        "nombre;nota;faltas\nAna;7;1\nLuis;4;6\nEva;10;2\n;8;5\n",
        "nota;faltas\nNP;NP\n4;6\n5;1\n",
        "país;2019;2020\nPerú;1;2\nChile;3;4\nCuba;5;6\n",
        "0,1,2\n5,6,7\n1,2,3\n4,4,4\n",
        "nota\n7,5\n\n8,25\n",
        "Apellidos, Nombre;nota\nPérez, Ana;7,5\nGil, Luis;4,5\nRuiz, Eva;6,5\n",
    ],
)
def test_rows_that_only_look_special_are_kept(text, load):
    read = load(text)
    first, *rows = text.splitlines()
    separator = ";" if ";" in first else ","
    assert read.names == tuple(first.split(separator))
    assert read.rows == len(rows)


def test_a_total_that_does_not_add_up_is_kept_and_pointed_out(load, notes):
    assert load(HEADER + BODY + "TOTAL;5;4\n" + BODY).rows == 7
    assert notes[0].startswith('1 row is marked "TOTAL", but does not add up')


def test_unnamed_and_repeated_columns_get_names(load, notes):
    read = load(",nota,nota,nota_2,vacía\n0,1,2,3,\n1,4,5,6,\n")
    assert read.names == ("column_1", "nota", "nota_3", "nota_2", "vacía")
    assert "column_1 and nota_3" in notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ana;7,5;sí\nLuis;4;no\nEva;9;sí\n", "Row 1 .* looks like data"),
        (HEADER + BODY + "Juan;7;5;2\n", "Line 5 .* has 4 cells and the header has 3"),
        (HEADER + 'Ana;"7;1\nLuis;4;6\n', "Line 2 .* opens a quote"),
        (HEADER + '"Ana;7;1\n"Luis";4;6\nEva;9;2\n', "Line 2 .* opens a quote"),
        ("", "is empty"),
        ("\n ;\n", "is empty"),
    ],
)
def test_a_broken_layout_is_named(text, cause, load):
    with pytest.raises(EncinaError, match=cause):
        load(text)


def test_header_row_overrides(load):
    read = load("a;b\n\nc;d\n1;2\n", header_row=3)
    assert (read.names, read.rows) == (("c", "d"), 1)
    with pytest.raises(EncinaError, match=r"Row 9 .* header_row"):
        load("a;b\n1;2\n", header_row=9)


def test_short_rows_are_filled_and_said(load, notes):
    assert load(HEADER + BODY + "Juan;5\n").frame.row(-1) == ("Juan", "5", None)
    assert "Line 5 has fewer cells" in notes[0]


def test_quotes(load):
    read = load('a,b\n5" disk,1\n"two\nlines, ""quoted""",2\n')
    assert read.frame["a"].to_list() == ['5" disk', 'two\nlines, "quoted"']


def test_a_nul_or_a_very_long_cell_is_only_text(load):
    essay = "word " * 30_000
    read = load(f'a,b\nAna\x00,1\n"{essay}",2\n')
    assert read.column("a").categories == ("Ana", essay.strip())

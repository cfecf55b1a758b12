"""Which rows are cases, and which cells are the table."""

import random

import pytest

from encina.errors import EncinaError, Option

NAMES = ["Ana", "Blas", "Cris", "Dani", "Eva", "Fran", "Gema", "Hugo"]
QUIZ, EXAM = [2, 3, 4, 4, 6, 7, 8, 9], [12, 31, 20, 42, 55, 71, 64, 90]  # means 5.375, 48.125
HEADER = "name,id,group,quiz,exam\n"
PUPILS = "".join(
    f"{name},{507 + 13 * at},{'AB'[at % 2]},{quiz},{exam}\n"
    for at, (name, quiz, exam) in enumerate(zip(NAMES, QUIZ, EXAM, strict=True))
)
BARE = "".join(f"{n},{q},{e}\n" for n, q, e in zip(NAMES, QUIZ, EXAM, strict=True))


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("", "Moyenne générale,,,5.38,48.13\n"),
        ("", "Summe,,,43,385\n"),
        ("", "Beste,,,9,90\nAnzahl,,,8,8\n"),
        ("", ",,,5.4,48.1\n"),
        ("", "Schnitt,,,5.4,48.1\n% bestanden,,,50,50\nBeste,,,9,90\n"),
        ("", "\nOverall average,,,5.38 (8),48.13 (8)\n"),
        ("Durchschnitt,,,5.38,48.13\n", ""),
        ("Barème,,,10,100\n", ""),
        ("Termin,,,12-oct-2025,9-nov-2025\nPunkte,,,10,100\n", "Schnitt,,,5.4,48.1\n"),
        (",,,Manual,Manual\n    Points Possible,,,10.00,(read only)\n", ""),
    ],
)
def test_rows_that_are_no_cases_go_in_any_language(above, below, load, notes):
    assert load(HEADER + above + PUPILS + below).frame["name"].to_list() == NAMES
    skipped = [note for note in notes if note.startswith("Skipped row")]
    assert len(skipped) == len((above + below).split("\n")) - (above + below).split("\n").count("")


def test_means_alone_give_a_row_away(load):
    assert load("name,quiz,exam\n" + BARE + "Klasse,5.375,48.125\n").rows == 8
    assert load("name,quiz,exam\n" + BARE + "Hoch,9,90\nTief,2,12\nKlasse,5.375,48.125").rows == 8
    # A pupil who ties with the best is counted in the mean.
    assert load("name,quiz,exam\n" + BARE + "Zoe,9,90\nKlasse,5.778,52.778").rows == 9


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Zoe,999,A,10,100\n", ""),
        ("", "Zoe,999,B,10,100\n"),
        ("", "Zoe,999,B,5.38,48.13\n"),
        ("", "Zoe,,B,6,50\n"),
        ("", "Zoe,,,,\n"),
        ("", "Zoe,999,,0,0\n"),
        ("Zoe,999,A,exempt,moved\n", ""),
        ("Max Mean,999,A,10,100\n", ""),
    ],
)
def test_a_real_pupil_stays(above, below, load):
    assert load(HEADER + above + PUPILS + below).rows == 9


@pytest.mark.parametrize("first", ["Zoe,10,100", "Máximo Gil,10,100", "Zoe,5,48"])
def test_a_pupil_stays_with_nothing_but_a_name_and_marks(first, load):
    assert load(f"name,quiz,exam\n{first}\n" + BARE).rows == 9
    assert load("name,quiz,exam\n" + BARE + first).rows == 9


def test_no_row_of_an_ordinary_class_is_dropped(load):
    chance = random.Random(1)
    for _class in range(150):
        marks, size = chance.randint(1, 4), chance.randint(4, 30)
        cells = [[str(chance.randint(0, 20) / 2) for _ in range(marks)] for _ in range(size)]
        rows = [
            ",".join([f"pupil {n}", *(cell * (chance.random() > 0.1) for cell in row)])
            for n, row in enumerate(cells)
        ]
        text = "\n".join([",".join(["name", *"abcd"[:marks]]), *rows])
        assert load(text, odd_rows="keep").rows == size, text


def test_a_doubtful_row_is_named_and_the_user_decides(load):
    text = HEADER + PUPILS + "Zoe,,,6,50\n"
    with pytest.raises(EncinaError, match=r'Row 10 .* \("Zoe"\)') as refusal:
        load(text)
    assert refusal.value.options == (Option("odd_rows", "skip"), Option("odd_rows", "keep"))
    assert (load(text, odd_rows="skip").rows, load(text, odd_rows="keep").rows) == (8, 9)


def test_subtotals_are_skipped(load, notes):
    lines = PUPILS.splitlines(keepends=True)
    text = "".join([HEADER, *lines[:4], "Total,,,13,105\n", *lines[4:], "Total,,,30,280\n"])
    assert load(text + ",,,43,385\n").frame["name"].to_list() == NAMES
    assert "rows 6, 11 and 12" in notes[0]


@pytest.mark.parametrize("answers", [("Never,No", "Often,Yes"), ("1,No", "3,Yes")])
def test_a_surveys_questions_are_no_answers(answers, load):
    top = 'Q1,Q2\nDo you practise?,Did you pass?\n"{""Id"":""1""}","{""Id"":""2""}"\n'
    read = load(top + "\n".join(answers * 10))
    assert (read.rows, read.column("Q2").categories) == (20, ("No", "Yes"))


def test_a_table_with_no_header_stops_and_can_be_read(load):
    for text in (BARE, "Ana,12\nBlas,31\nCris,20\n", "sun,yes\nrain,no\nsun,no\nrain,yes\n"):
        with pytest.raises(EncinaError, match="looks like data") as refusal:
            load(text)
        assert Option("header_row", 0) in refusal.value.options
        read = load(text, header_row=0)
        assert (read.rows, read.names[:2]) == (text.count("\n"), ("column_1", "column_2"))


@pytest.mark.parametrize(
    ("top", "names"),
    [
        (",T1,,T2,\nname,a,b,a,b\n", ("name", "T1 a", "T1 b", "T2 a", "T2 b")),
        ("name,T1,,T2,\n,a,b,a,b\n", ("name", "T1 a", "T1 b", "T2 a", "T2 b")),
        ("name,Marks,,,\n,a,b,c,d\n", ("name", "a", "b", "c", "d")),
    ],
)
def test_a_stacked_header_is_read_as_one(top, names, load):
    read = load(top + "Ana,1,2,3,4\nEva,5,6,7,8\nLuis,2,4,6,9\n")
    assert (read.names, read.rows) == (names, 3)


def test_tables_one_under_another_are_never_joined(load, notes):
    main = "name,quiz,exam\n" + BARE
    assert load(main + "\ngroup,mean,size\nA,5.5,4\nB,6.5,4\n").rows == 8
    assert "header_row=11" in notes[0]
    two = main + "Second term\n" + main.replace("Hugo", "Iris")
    with pytest.raises(EncinaError, match="several tables, with headers in rows 1 and 11"):
        load(two)
    assert [load(two, header_row=row).frame["name"][-1] for row in (1, 11)] == ["Hugo", "Iris"]


def test_a_small_table_beside_the_main_one_is_skipped(load):
    beside = [",,grade,from", ",,pass,5", ",,merit,7", *[",,,"] * 6]
    lines = ("name,quiz,exam\n" + BARE).splitlines()
    read = load("\n".join(line + more for line, more in zip(lines, beside, strict=True)))
    assert (read.names, read.rows) == (("name", "quiz", "exam"), 8)


def test_rs_row_names_and_blanks(load, shown):
    read = load('"x"\t"y"\n"Ana"\t2\t"NA"\n"Eva"\t3\tNA\n"Luis"\tNA\t"EU"\n')
    assert [shown(read.column(name)) for name in "xy"] == [[2, 3, None], ["NA", None, "EU"]]
    assert shown(load('"x","y"\n1,"a"\n2,NA\n').column("y")) == ["a", None]
    assert shown(load('"x","y"\n1,EU\n2,NA\n').column("y")) == ["EU", "NA"]
    with pytest.raises(EncinaError):
        load("name,mark\nAna,7,5\nEva,4,5\nLuis,6,5\n")


def test_weka_files(load, shown):
    read = load(
        "% A remark\n@RELATION r\n@attribute 'año, x' numeric\n@attribute g {1, 2}\n"
        "@attribute t string\n@data\n1.234, 2, 'it\\'s, so' % more\n?,1,'?'\n{0 5, 2 \"a b\"}\n"
    )
    assert [shown(column) for column in read.columns(["año, x", "g", "t"])] == [
        [1.234, None, 5],
        ["2", "1", "1"],
        ["it's, so", "?", "a b"],
    ]


def test_orange_files(load, shown):
    read = load(
        "x\tg\twho\ty\nc\td\tstring\tno yes\n\t\tmeta\tclass\n1\t2\tAna\tno\n?\t1\tEva\t?\n"
    )
    assert [shown(read.column(name)) for name in "xgy"] == [[1, None], ["2", "1"], ["no", None]]
    assert list(read.aside) == ["who"]


@pytest.mark.parametrize(
    "below", ["Media,5.38,48.13\n% aprobados,50,88\n", "Mean,5.38,48.13\nSD,2.5,26.73\n"]
)
def test_further_summaries_under_a_labelled_mean(below, load):
    assert load("name,quiz,exam\n" + BARE + below).frame["name"].to_list() == NAMES


@pytest.mark.parametrize("name", ["Maximiliano Gil", "Maxime Dupont", "MÁXIMO GIL", "Minimol Roy"])
def test_a_name_that_begins_like_a_statistic_is_a_pupil(name, load):
    assert load(f"name,quiz,exam\n{name},10,100\n{BARE}{name} Paz,9,90\n").rows == 10


def test_a_pupil_typed_under_the_mean_is_never_dropped(load):
    assert load("name,quiz,exam\n" + BARE + "Media,5.38,48.13\nZoe,7,33\n").rows == 9
    with pytest.raises(EncinaError, match="Zoe"):
        load(HEADER + PUPILS + "Media,,,5.38,48.13\nZoe,,,7,33\n")


def test_the_weights_of_the_tasks_are_no_pupil(load):
    assert load("name,quiz,exam\nPeso,40%,60%\n" + BARE).rows == 8

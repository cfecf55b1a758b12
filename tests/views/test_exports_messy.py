"""On a table as its user has it, an export gives predict's answer, or fails."""

import csv
import os
import random
import sqlite3
from dataclasses import replace
from datetime import date, timedelta
from functools import cache

import duckdb
import engines
import pandas as pd
import polars as pl
import pytest
from engines import function_of

import encina
from encina.errors import EncinaError
from encina.model.risk import Term
from encina.predict.predictor import Predictor
from encina.table import read

pytestmark = pytest.mark.filterwarnings("ignore::encina.EncinaWarning")
everywhere = pytest.mark.parametrize("run", engines.ALL)


def writers(chance, spanish, new):
    """By heading, how a file writes a level from 0 to 3. A `new` one has what training lacked."""

    def local(text):
        return text.translate(str.maketrans(".,", ",.")) if spanish else text

    def padded(text):
        return " " * chance.choice([0, 0, 1]) + text + " " * chance.choice([0, 0, 2])

    def word(words):
        cases = [str, str, str, str.lower] + [str.upper, str.capitalize] * new
        return lambda level: padded(chance.choice(cases)(words[level]))

    def day(level):
        when = date(2025, 12, 20) + timedelta(level * 20 + chance.randrange(20))
        return f"{when.day}/{when.month}/{when.year}" if spanish else str(when)

    zeros = new and chance.random() < 0.5
    return {
        "Nota  final ": lambda level: padded(
            local(f"{level * 2.5 + chance.randrange(25) / 10:.1f}")
        ),
        " faltas": lambda level: str(level * 5 + chance.randrange(5)),
        "importe": lambda level: local(f"{level * 700 + chance.randrange(70000) / 100:,.2f} €"),
        "asistencia": lambda level: f"{level * 25 + chance.randrange(25)}%",
        "código": lambda level: ["08001", "28001", "01002", "41001"][level].lstrip("0" * zeros),
        "zona": word(["Álava", "La Coruña", "north", "it's"]),
        "gen": lambda level: padded(["AA", "Aa", "aa", "Other"][level]),
        "beca": word(["TRUE", "TRUE", "FALSE", "FALSE"]),
        "repite": word(["no", "no", "yes", "yes"]),
        "aula": lambda level: ["7", "101", "12", "3"][level],
        "fecha": day,
        "1ª Ev": word(["IN", "SU", "BI", "SB" if new else "NT"]),
        "llegada": lambda level: f"{8 + level}:{chance.randrange(60):02}",
        "tiempo": lambda level: f"{level * 11}:{chance.randrange(60):02}:{chance.randrange(60):02}",
        "test": lambda level: f"{level * 2 + chance.randrange(2)}.00 / 10",
        "entrega": lambda level: (
            f"2026-03-01{chance.choice(' T')}{level * 6:02}:{chance.randrange(60):02}:00"
        ),
    }


def write_messy(path, seed, new=False):
    """Three columns decide the label, with noise."""
    chance, spanish = random.Random(seed + 1000 * new), seed % 2
    columns = writers(chance, spanish, new)
    names = [list(columns)[(3 * (seed // 2) + at) % len(columns)] for at in range(3)]
    gaps = {name: random.Random(f"{seed}{name}").random() < 0.6 or new for name in names}
    with path.open("w", encoding="utf-8", newline="") as file:
        out = csv.writer(file, delimiter=";" if spanish else ",")
        out.writerow([*names, "y"])
        for row in range(150 if new else 400):
            levels = [chance.randrange(4) for _name in names]
            cells = [columns[name](level) for name, level in zip(names, levels, strict=True)]
            for at, name in enumerate(names):
                odd = ["", " ", "#N/A", "#DIV/0!"] + ["Cádiz", "enfermo"] * new
                if name in ("Nota  final ", " faltas", "fecha"):
                    odd += ["NP", "-", "n/a", "exento"] + ["3*", "S.D."] * new
                elif name == "aula":
                    odd = ["", "NA"] + ["55", "gym"] * new
                if gaps[name] and chance.random() < 0.12:
                    cells[at] = chance.choice(odd)
                if row < 4 and seed % 3 and name in ("zona", "aula", "código", "gen"):
                    cells[at] = f"90{row}"  # categories too rare to keep
            out.writerow([*cells, "pass" if sum(levels) + chance.gauss(0, 0.4) > 4.5 else "fail"])
    return names


def as_text(path):
    with path.open(encoding="utf-8", newline="") as file:
        separator = ";" if ";" in file.readline() else ","
        file.seek(0)
        return pl.DataFrame(list(csv.DictReader(file, delimiter=separator)))


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    @cache
    def made(seed):
        old, new = (tmp_path_factory.mktemp("messy") / name for name in ("old.csv", "new.csv"))
        codes = [name for name in write_messy(old, seed) if name == "aula"]
        write_messy(new, seed, new=True)
        shape = {"multiway": seed % 3 == 2, "prune": seed % 5 != 4, "max_leaf_nodes": 24}
        tree = encina.grow(old, "y", categorical=codes, assess=False, search=False, **shape)
        assert len(tree.columns_used) == 3
        return tree, old, new

    return made


def leaves(tree, table):
    return tree.apply(table).tolist()


SEEDS = range(11)


@everywhere
@pytest.mark.parametrize("seed", SEEDS)
def test_a_messy_file_imported_as_text_gets_the_same_answers(run, seed, messy):
    tree, *paths = messy(seed)
    rows = pl.concat(map(as_text, paths))
    assert run(tree.model, rows, returns="leaf") == [
        n for path in paths for n in leaves(tree, path)
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_messy_file_typed_by_its_importer_gets_the_same_answers(seed, messy):
    tree, path, _new = messy(seed)
    marks = {"sep": ";", "decimal": ","} if seed % 2 else {}
    frame = pd.read_csv(path, **marks)
    expected, sql = leaves(tree, path), tree.export("sql", returns="leaf")
    assert frame.apply(function_of(tree.model, returns="leaf"), axis=1).tolist() == expected
    database = sqlite3.connect(":memory:")
    frame.to_sql("t", database)
    assert [leaf for (leaf,) in database.execute(f"SELECT {sql} FROM t")] == expected
    names = list(frame.columns)  # DuckDB would trim them
    imported = duckdb.read_csv(str(path), names=names, header=True)
    assert [leaf for (leaf,) in imported.select(sql).fetchall()] == expected


COLUMNS = {
    "whole": ["1", "2", "3", "5", "900", "1100", "1300", "", "exento"],
    "point": ["0.5", "1.1", "1.3", "4.5", "7.25", "1100.5", "1300.5"],
    "comma": ["0,5", "1,1", "1,3", "4,5", "7,25", "1100,5", "1300,5", ""],
    "money": ["$0.50", "$1.10", "$1.30", "$7.25", "$1,100.50", "$1,300.00", "-$6.00"],
    "share": ["5%", "20%", "60%", "95%", "100%"],
    "day": ["2026-01-05", "2026-02-28", "2026-03-01", "2026-03-02", "2026-04-03", ""],
    "day first": ["15/01/2026", "28/02/2026", "01/03/2026", "02/03/2026", "03/04/2026"],
    "moment": ["2026-03-01 00:30", "2026-03-01 09:00", "2026-03-01 11:00", "2026-03-02 01:00"],
    "text": ["Sí", "A veces", "nunca", "08001", "4,5", "Ñu", ""],
    "genes": ["AA", "Aa", "aa", "Other"],
    "time": ["0:30", "8:30", "09:00:30", "10:45", "23:00", ""],
    "length": ["-0:05:00", "0:30:00", "9:00:00", "25:00:00", "27:00:00", "50:00:00"],
    "mark": ["2 / 10", "5 / 10", "8 / 10", "10 / 10"],
    "truth": ["TRUE", "FALSE", ""],
}
FAMILIES = dict.fromkeys(["day", "day first", "moment"], "date")
FAMILIES |= dict.fromkeys(["text", "genes", "truth"], "text")
FAMILIES |= dict.fromkeys(["time", "length"], "clock")
WORDS = "NP|N.A.|--|\\N|#REF!|#¿NOMBRE?|Err:502|#hash|EXENTO|sin datos|\xa0|3*"
ODD = {
    "number": "1.200|1,200|1.2|1,2|1 200|1.200,5|1,200.5|7'5|(6)|6-|−6|+6|6.|.5|1e3|1_0|1.2.3|5-6|"
    "２|１１００.５|"
    "007|inf|-Inf|Infinity|nan|95 %|0.95|1|0|$7|US$7|8.00 / 10|8 / 100|A1|12 kg|off|true|10:30",
    "date": "2026-03-01|2026/03/01|20260301|1/3/2026|3.4.2026|13-1-26|4/13/2026|31/04/2026|"
    "1 March 2026|2026-03-01T10:00:00Z|2026-03-01 23:30:00-05:00|2026-03-01 9:00|"
    "2026/03/01 3:20:10 p. m. GMT-5|2026-03-01 10:00 pm|2026-13-01|2026-02-30",
    "clock": "10:30|3:20 p. m.|6 mins 2 secs|1 day|2 days|1 day 02:00:00|1 day, 2:00:00|9:00:00.5|"
    "-1 days +23:55:00|-1 day -02:00:00|-26:00:00|1:02:03:04|1.5:30|9:75|3600|1 mon 2 days|9:00+02",
    "text": "SÍ|Si\u0301|sÍ|si|\tnunca|nunca\xa0|\ufeffnunca|A   VECES|a\tveces|8001|8001.0|"
    "8001.00|008001|4.5|4,50|ñU|aA|AA |OTHER|oTHER|true|Verdadero|FALSO|yes|1|1.0",
}


@everywhere
@pytest.mark.parametrize("kind", COLUMNS)
def test_an_odd_cell_gets_the_same_answer_or_an_error(run, kind, tmp_path):
    if run is engines.in_duckdb and engines.in_postgres.variable not in os.environ:
        pytest.skip("A query for each cell is slow in DuckDB; it runs under .ci/databases")
    tree, cases = odd_cases(kind, tmp_path.parent)
    found = engines.each_or_error(run, tree.model, list(cases))
    assert {
        cell: (answer, leaf)
        for (cell, leaf), answer in zip(cases.items(), found, strict=True)
        if answer not in (leaf, None)
    } == {}
    assert None not in found[: len(COLUMNS[kind])]


@cache
def odd_cases(kind, folder):
    """A tree with a leaf for each usual cell, and where predict puts each odd one among them."""
    usual, path = COLUMNS[kind], folder / "cells.csv"

    def written(cells):
        rows = "".join(f'"{cell}";c{at % len(usual)}\n' for at, cell in enumerate(cells))
        path.write_text("x;y\n" + rows, encoding="utf-8")
        return path

    tree, cases = encina.grow(written(usual * 12), "y", assess=False, search=False), {}
    for cell in [*usual, *f"{ODD[FAMILIES.get(kind, 'number')]}|{WORDS}".split("|")]:
        try:
            cases[cell] = leaves(tree, written([cell, *usual * 2]))[0]
        except EncinaError:
            cases[cell] = None
    return tree, cases


@everywhere
@pytest.mark.parametrize("seed", [0, 1, 6, 9])
def test_an_export_can_give_each_figure_that_predict_does(run, seed, messy):
    tree, _old, path = messy(seed)
    expected, rows = Predictor(tree.model).beside_input(read(path)), as_text(path)
    for key in ("prediction", "probability", "needs_review"):
        assert run(tree.model, rows, returns=key) == expected[key].to_list()
    assert expected["risk"].n_unique() > expected["probability"].n_unique()
    assert run(tree.model, rows, returns="risk") == pytest.approx(tree.risk(path), abs=1e-14)


@pytest.mark.parametrize("seed", [1, 3, 7, 9])
def test_sqlite_parses_the_longest_readings_at_the_deepest_nesting(seed, messy, tmp_path):
    _tree, path, _new = messy(seed)
    rows = as_text(path).with_columns(y=pl.Series(random.Random(0).choices("ab", k=400)))
    rows.write_csv(tmp_path / "noise.csv", separator=";")
    tree = encina.grow(tmp_path / "noise.csv", "y", prune=False, assess=False)
    stopping = replace(tree.model.method, stops=True)
    model = replace(tree.model, method=stopping, terms=(Term(tree.columns_used[0], 0.5),))
    database = sqlite3.connect(":memory:")
    engines.in_sqlite.store(database.cursor(), rows)
    sql = encina.Tree(model).export("sql", returns="risk")
    query = f"SELECT COUNT(risk) FROM (SELECT ROUND({sql}, 3) AS risk FROM t)"
    assert database.execute(query).fetchall() == [(400,)]


@cache
def rare_values():
    """Rare texts, codes and off-scale words with an outcome of their own; and new ones."""
    chance = random.Random(0)
    rows = [
        [chance.choice(each) for each in (["none", "late"], [101, 202], ["IN", "SU", "BI", "NT"])]
        for _row in range(150)
    ]
    for at in range(6):
        rows[at][0], rows[6 + at][1], rows[12 + at][2] = f"note {at}", 900 + at, f"word {at}"
    frame = pl.DataFrame(rows, ["note", "code", "mark"], orient="row")
    risky = (pl.col("note") != "none", pl.col("code") != 101, ~pl.col("mark").is_in(["BI", "NT"]))
    frame = frame.with_columns(y=pl.sum_horizontal(risky))
    changes = [{"note": pl.lit("new")}, {"code": 7}, {"mark": pl.lit("new")}, {"note": None}]
    new = (frame.tail(20).with_columns(**change) for change in changes)
    return frame, pl.concat([frame, *new], how="vertical_relaxed")


@everywhere
@pytest.mark.parametrize("options", [{}, {"prune": False}, {"multiway": True}], ids=str)
def test_pooled_rare_values_get_the_same_answers(run, options):
    training, given = rare_values()
    tree = encina.grow(training, "y>=2", categorical=["code"], assess=False, **options)
    assert len(tree.columns_used) == 3
    assert run(tree.model, given, returns="leaf") == tree.apply(given).tolist()
    risks = [*map(float, run(tree.model, given, returns="risk"))]
    assert risks == pytest.approx(tree.risk(given).tolist())

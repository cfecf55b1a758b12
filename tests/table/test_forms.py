"""Random tables, saved in random forms, read back as the clean table."""

import csv
import gzip
import io
import json
import random
from datetime import date, timedelta

import numpy as np
import openpyxl
import polars as pl
import pytest
import xlwt
from odf import opendocument
from odf import table as odf_table
from odf.text import P

import encina
from encina import table
from encina.table.readers import delimited

TOWNS = ["Málaga", "A Coruña", "Rioja, La", "L'Hospitalet", 'El "Puerto"', "NA", "a;b"]


def random_table(chance, rows):
    """Its first row is full, and has the values that rule out the other reading of a form."""
    makers = {
        "código": (lambda: f"{chance.randrange(30):05d}", "00042"),
        "nota": (lambda: chance.randrange(1001) / 100, 7.25),
        "renta (€)": (lambda: chance.randrange(-(10**6), 10**8) / 100, 1234.5),
        "faltas": (lambda: chance.randrange(5000), 1234),
        "día": (lambda: date(2026, 1, 1) + timedelta(chance.randrange(400)), date(2026, 3, 25)),
        "ciudad": (lambda: chance.choice(TOWNS), "Málaga"),
        "beca": (lambda: chance.random() < 0.5, True),
    }
    names = ["nota", *chance.sample(sorted(makers.keys() - {"nota"}), chance.randint(1, 6))]
    chance.shuffle(names)
    columns = {
        name: [makers[name][1]]
        + [None if chance.random() < 0.1 else makers[name][0]() for _ in range(rows - 1)]
        for name in names
    }
    passes = [(mark or 0) + chance.gauss(0, 2) > 5 for mark in columns["nota"]]
    return columns | {"resultado": ["aprobó" if passed else "suspende" for passed in passes]}


def as_typed(columns, chance):
    """The cells as text, in one country's habits."""
    marks = str.maketrans(",.", chance.choice([",.", ".,", " ,"]))
    grouping = chance.choice(["", ","])
    dates = chance.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y"])
    truths = chance.choice([("false", "true"), ("FALSO", "VERDADERO")])
    blank, money = chance.choice(["", "NP", "#N/A"]), chance.choice(["", " €"])

    def text(name, value):
        if value is None:
            return blank if name == "nota" else ""
        if isinstance(value, bool):
            return truths[value]
        if isinstance(value, int | float):
            return f"{value:{grouping}}".translate(marks) + (money if "€" in name else "")
        return (
            value.strftime(dates) if isinstance(value, date) else value + chance.choice(["", " "])
        )

    return {name: [text(name, value) for value in cells] for name, cells in columns.items()}


def laid_out(columns, chance):
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    width = len(columns)
    if chance.random() < 0.3:
        rows.insert(chance.randrange(len(rows)), [None] * width)
    if chance.random() < 0.3 and len(columns["nota"]) > 2:
        rows.append(["TOTAL"] + [None] * (width - 1))
    rows.insert(0, [name + chance.choice(["", " "]) for name in columns])
    if chance.random() < 0.4:
        rows[:0] = [["Notas del curso"] + [None] * (width - 1), [None] * width]
    return [[None, *row] for row in rows] if chance.random() < 0.2 else rows


def as_csv(columns, chance):
    separator, end = chance.choice(",;\t|"), chance.choice(["\n", "\r\n", "\r"])
    text = io.StringIO()
    if chance.random() < 0.15:
        text.write(f"sep={separator}{end}")
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerows(laid_out(as_typed(columns, chance), chance))
    content = text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(content) if chance.random() < 0.2 else content


def as_xlsx(columns, chance):
    book = openpyxl.Workbook()
    for row in laid_out(chance.choice([columns, as_typed(columns, chance)]), chance):
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def as_xls(columns, chance):
    book = xlwt.Workbook()
    sheet, dated = book.add_sheet("Hoja"), xlwt.easyxf(num_format_str="DD/MM/YYYY")
    for i, row in enumerate(laid_out(columns, chance)):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell, *[dated] * isinstance(cell, date))
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def ods_cell(value):
    if value is None:
        return odf_table.TableCell()
    if isinstance(value, bool):
        return odf_table.TableCell(valuetype="boolean", booleanvalue=str(value).lower())
    if isinstance(value, date):
        return odf_table.TableCell(valuetype="date", datevalue=value.isoformat())
    if not isinstance(value, str):
        return odf_table.TableCell(valuetype="float", value=value)
    cell = odf_table.TableCell(valuetype="string")
    cell.addElement(P(text=value))
    return cell


def as_ods(columns, chance):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), odf_table.Table(name="Hoja")
    for cells in laid_out(columns, chance):
        sheet.addElement(row := odf_table.TableRow())
        for cell in cells:
            row.addElement(ods_cell(cell))
    book.spreadsheet.addElement(sheet)
    book.write(buffer := io.BytesIO())
    return buffer.getvalue()


def as_json_lines(columns, chance):
    records = pl.DataFrame(columns).to_dicts()
    return "\n".join(json.dumps(record, default=str) for record in records).encode()


def as_parquet(columns, chance):
    pl.DataFrame(columns).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


FORMS = {as_csv: 150, as_xlsx: 20, as_xls: 8, as_ods: 8, as_json_lines: 8, as_parquet: 2}


@pytest.mark.parametrize(
    ("form", "seed"), [(form, seed) for form, count in FORMS.items() for seed in range(count)]
)
def test_a_table_reads_back_from_any_form(form, seed, load, shown, monkeypatch):
    chance = random.Random(seed)
    if seed % 2:
        monkeypatch.setattr(delimited, "LARGE", 300)
    columns = random_table(chance, chance.choice([1, 3, 12, 40]))
    read = load(form(columns, chance), "table")
    assert read.names == tuple(columns)
    for name, cells in columns.items():
        expected = [str(cell).lower() if isinstance(cell, bool | date) else cell for cell in cells]
        assert shown(read.column(name)) == expected, name


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_ranking_and_predictions(form, load):
    chance = random.Random(5)
    columns = random_table(chance, 80)
    clean, saved = table.read(columns), load(form(columns, chance), "table").files[0]

    def gains(source):
        return [(each.column, each.gain) for each in encina.rank(source, target="resultado")]

    assert gains(saved) == gains(clean)
    trees = [encina.grow(s, target="resultado", prune=False, assess=False) for s in (clean, saved)]
    expected = trees[0].predict(clean)
    assert trees[0].n_leaves > 3
    for tree in trees:
        np.testing.assert_array_equal(tree.predict(saved), expected)
        np.testing.assert_array_equal(tree.predict(clean), expected)

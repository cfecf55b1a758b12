"""What a class works on. It is made once and stored, so that no restart or upgrade changes it."""

import hashlib
from dataclasses import dataclass, fields, replace

from encina.app.classroom.contest import Contest, contest_for
from encina.lesson.blanks import Blank
from encina.lesson.html import body
from encina.lesson.plan import SheetPlan
from encina.lesson.sheets import Sheet, make_sheets
from encina.lesson.summary import about_the_table
from encina.options import Options
from encina.runtime.language import _, current, listing
from encina.table import Table

USUAL_VERSIONS = 12
# What is left of a period once the class has joined and has had its contest.
SHEET_MINUTES = 32


@dataclass(frozen=True)
class ServedSheet:
    html: str  # holds no answers
    key_html: str
    blanks: list[Blank]
    minutes: int


@dataclass(frozen=True)
class ClassContent:
    fingerprint: str
    language: str
    exercises: tuple[str, ...]
    sheets: list[ServedSheet]
    contest: Contest
    about: list[str]  # what the teacher is told of it


def fingerprint(table: Table, options: Options, plan: SheetPlan) -> str:
    """Equal when the same class is asked for again."""
    chosen = [
        (field.name, value)
        for bundle in (options, plan)
        for field in fields(bundle)
        if (value := getattr(bundle, field.name)) != field.default
    ]
    cells = table.frame.head(10_000).rows()
    return hashlib.sha256(repr((chosen, table.names, table.rows, cells)).encode()).hexdigest()


def content_for(table: Table, options: Options, plan: SheetPlan) -> ClassContent:
    sheets = make_sheets(table, options, replace(plan, minutes=SHEET_MINUTES))
    contest = contest_for(sheets[0].material)
    if contest.simulated and table.example is None:
        about = _(
            "The contest is on simulated rows: w"
            "hat may be shown of your table is too little to memorise."
        )
    elif contest.simulated:
        about = _("The contest is on simulated rows.")
    else:
        about = _("The contest shows these columns, in rows that single out nobody: {columns}.")
    return ClassContent(
        fingerprint=fingerprint(table, options, plan),
        language=current(),
        exercises=sheets[0].exercises,
        sheets=[_served(sheet) for sheet in sheets],
        contest=contest,
        about=[*about_the_table(sheets), about.format(columns=listing(contest.seen))],
    )


def _served(sheet: Sheet) -> ServedSheet:
    html, blanks = body(sheet, "served")
    return ServedSheet(str(html), str(body(sheet, "key")[0]), list(blanks), sheet.total_minutes)

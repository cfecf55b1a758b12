"""Files that the user has given, kept in memory, and the table that they make."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from encina import table as tables
from encina.app import controls
from encina.app.controls import Question
from encina.app.jobs import Job, Notes
from encina.app.pages import Call, count_in, unusable
from encina.errors import EncinaError, options_worded_by
from encina.options import as_tuple, reading_of
from encina.runtime import language, notices
from encina.runtime.language import _
from encina.table import Column, NamedBytes, Table
from encina.views.summaries.wording import names_text

MOST_BYTES = 500_000_000


def files_in(call: Call) -> list[NamedBytes]:
    """The body is the files end to end, and the query gives each one's name and size.

    A multipart form would be spooled to disk.
    """
    names, sizes = call.query.getlist("name"), [*map(count_in, call.query.getlist("size"))]
    if not names or len(names) != len(sizes) or sum(sizes) != len(call.body):
        raise unusable()
    files, start = [], 0
    for name, size in zip(names, sizes, strict=True):
        # A name is only ever shown.
        plain = name.replace("\\", "/").rpartition("/")[2][:200] or _("table")
        files.append(NamedBytes(plain, call.body[start : start + size]))
        start += size
    return files


@dataclass(eq=False)
class Contents:
    """An upload as it was read, with what was said of it in one language."""

    table: Table | None = None
    problem: Question | None = None  # why there is no table
    columns: dict[str, Column] = field(default_factory=dict)
    doubts: dict[str, Question] = field(default_factory=dict)  # of the columns not read
    notes: list[str] = field(default_factory=list)
    spoken: str = field(default_factory=language.current)


@dataclass(eq=False)
class Upload:
    about: str  # its part in the work: "table", "current", "outcomes" or "listed"
    source: list[NamedBytes] | list[str] | str  # only the command line and the examples give text
    reading: dict[str, Any] = field(default_factory=dict)
    contents: Contents | None = None

    @property
    def names(self) -> list[str]:
        given = [self.source] if isinstance(self.source, str) else self.source
        return [one if isinstance(one, str) else one.name for one in given]

    @property
    def title(self) -> str:
        return names_text([name.replace("\\", "/").rpartition("/")[2] for name in self.names])

    @property
    def sheet_text(self) -> str:
        return ", ".join(as_tuple(self.reading.get("sheet")))

    @property
    def stale(self) -> bool:
        return self.contents is None or self.contents.spoken != language.current()

    def shares_a_file_with(self, other: Upload) -> bool:
        """Two sheets of one workbook are different files here."""
        mine, theirs = (
            {one.data for one in upload.source if isinstance(one, NamedBytes)}
            for upload in (self, other)
        )
        return self.sheet_text in (other.sheet_text, "all") and bool(mine & theirs)

    def set(self, changes: dict[str, Any]) -> None:
        """None goes back to the default."""
        merged = {
            key: value for key, value in (self.reading | changes).items() if value is not None
        }
        reading_of(merged)
        if merged != self.reading:
            self.reading, self.contents = merged, None

    def read(self, job: Job) -> None:
        notes, contents = Notes(job), Contents()
        with notices.heard_by(notes), options_worded_by(controls.as_buttons(self.about)):
            try:
                contents.table = tables.read(self.source, reading_of(self.reading), echo=True)
                # A later table is read as the tree's own was, a column at a time.
                if self.about == "table":
                    _type_columns(contents.table, contents)
            except EncinaError as error:
                contents.table, contents.problem = None, Question.of(error, self.about)
        job.check()
        contents.notes, self.contents = notes.lines, contents


def _type_columns(table: Table, contents: Contents) -> None:
    if not table.rows:
        raise EncinaError(_("The table has no rows."))
    with suppress(EncinaError):  # Together is quicker, and the loop says which one failed.
        table.columns(table.names)
    for name in table.names:
        try:
            contents.columns[name] = table.column(name)
        except EncinaError as error:
            contents.doubts[name] = Question.of(error)

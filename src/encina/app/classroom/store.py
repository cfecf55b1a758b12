"""A class in one SQLite file. Every change is on disk before the call that made it returns."""

import secrets
import sqlite3
import threading
import time
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import msgspec

from encina.app.classroom.content import ClassContent, content_for, fingerprint
from encina.errors import EncinaError, Option
from encina.lesson.plan import SheetPlan
from encina.options import Options
from encina.runtime import files
from encina.runtime.language import _
from encina.table import Table

SUFFIX = ".sqlite"
APPLICATION_ID = int.from_bytes(b"Enci")
SCHEMA_VERSION = 1
MOST_PUPILS = 60
# No vowels, so a code spells nothing; and no two signs that look alike from the back row.
_SIGNS = "CDFHJKMNPRTVWX3479"

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
CREATE TABLE class (
    code TEXT NOT NULL, token TEXT NOT NULL, stage TEXT NOT NULL, admitting INTEGER NOT NULL,
    port INTEGER
);
CREATE TABLE content (json TEXT NOT NULL);
CREATE TABLE pupils (
    id INTEGER PRIMARY KEY AUTOINCREMENT, nickname TEXT NOT NULL, folded TEXT NOT NULL UNIQUE,
    secret TEXT NOT NULL UNIQUE, pin TEXT NOT NULL, version INTEGER NOT NULL, joined REAL NOT NULL,
    tree TEXT, leaves INTEGER, seen REAL
);
CREATE TABLE answers (
    pupil INTEGER NOT NULL REFERENCES pupils ON DELETE CASCADE, blank INTEGER NOT NULL,
    text TEXT NOT NULL, verdict TEXT NOT NULL, misses INTEGER NOT NULL, at REAL NOT NULL,
    PRIMARY KEY (pupil, blank)
);
"""
_PUPILS = "SELECT id, nickname, secret, pin, version, joined, tree, leaves, seen FROM pupils"


class Stage(StrEnum):
    SHEET = "sheet"
    CONTEST = "contest"
    RESULTS = "results"


@dataclass(frozen=True)
class ClassState:
    code: str  # to join with
    token: str  # the teacher's
    stage: Stage
    admitting: bool
    port: int | None  # where it was last served, which pupils' pages will try again


@dataclass(frozen=True)
class Pupil:
    id: int
    nickname: str
    secret: str  # in the cookie
    pin: str  # to come back with, from another browser
    version: int  # counted from one
    joined: float
    tree: str | None  # a saved tree
    leaves: int | None
    seen: float | None


@dataclass(frozen=True)
class Attempt:
    """What stands in a blank."""

    text: str
    verdict: str  # as in `Answer`; "wrong"; or "" if it is empty or is words
    misses: int = 0
    at: float = 0.0

    @property
    def right(self) -> bool:
        return self.verdict in ("right", "carried")


def _code(length: int) -> str:
    return "".join(secrets.choice(_SIGNS) for _sign in range(length))


def _folded(nickname: str) -> str:
    return unicodedata.normalize("NFKC", nickname).casefold()


class Store:
    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.RLock()
        if not path.is_file():
            raise EncinaError(_("There is no class in {path}. Check the name."), path=path)
        try:
            address = f"{path.absolute().as_uri()}?mode=rw"
            self._db = sqlite3.connect(address, uri=True, check_same_thread=False)
        except sqlite3.Error as error:
            raise self._failure(error) from error
        try:
            self.content = self._content()
        except EncinaError:
            self._db.close()
            raise
        self.state = self._state()

    @classmethod
    def create(cls, path: Path, content: ClassContent) -> Store:
        with files.atomic(path) as draft:
            draft.chmod(0o600)
            db = sqlite3.connect(draft)
            try:
                db.executescript(_SCHEMA)
                state = (_code(6), secrets.token_urlsafe(24), Stage.SHEET)
                db.execute("INSERT INTO class VALUES (?, ?, ?, 1, NULL)", state)
                db.execute(
                    "INSERT INTO content VALUES (?)", [msgspec.json.encode(content).decode()]
                )
                db.commit()
            except sqlite3.Error as error:
                raise OSError(str(error)) from error
            finally:
                db.close()
        return cls(path)

    def _content(self) -> ClassContent:
        try:
            ours, version = (
                self._db.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version")
            )
            if ours == APPLICATION_ID and version > SCHEMA_VERSION:
                message = _("{path} is from a newer Encina. Upgrade to open it.")
                raise EncinaError(message, path=self.path)
            if ours == APPLICATION_ID:
                self._db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
                (text,) = self._db.execute("SELECT json FROM content").fetchone() or ("",)
                return msgspec.json.decode(text, type=ClassContent)
        except sqlite3.DatabaseError, msgspec.DecodeError:
            pass
        message = _("{path} is not a class’s file, or is damaged. Give the class another name.")
        raise EncinaError(message, path=self.path)

    def _failure(self, error: sqlite3.Error) -> EncinaError:
        message = _("The class’s file cannot be used: {cause}.")
        return EncinaError(message, cause=error)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def _state(self) -> ClassState:
        with self._transaction() as db:
            code, token, stage, admitting, port = db.execute("SELECT * FROM class").fetchone()
        return ClassState(code, token, Stage(stage), bool(admitting), port)

    def change(
        self, *, stage: Stage | None = None, admitting: bool | None = None, port: int | None = None
    ) -> None:
        with self._lock:
            with self._transaction() as db:
                db.execute(
                    "UPDATE class SET stage = coalesce(?, stage), "
                    "admitting = coalesce(?, admitting), port = coalesce(?, port)",
                    (stage, admitting, port),
                )
            self.state = self._state()

    def pupils(self) -> list[Pupil]:
        return self._pupils("ORDER BY folded")

    def with_secret(self, secret: str) -> Pupil | None:
        return next(iter(self._pupils("WHERE secret = ?", secret)), None)

    def called(self, nickname: str) -> Pupil | None:
        return next(iter(self._pupils("WHERE folded = ?", _folded(nickname))), None)

    def _pupils(self, clause: str, *values: str) -> list[Pupil]:
        with self._transaction() as db:
            return [Pupil(*row) for row in db.execute(f"{_PUPILS} {clause}", values)]

    def admit(self, nickname: str) -> Pupil | None:
        """Gives the version that fewest have. None if the nickname is taken."""
        with self._transaction() as db:
            taken = [version for (version,) in db.execute("SELECT version FROM pupils")]
            if len(taken) >= MOST_PUPILS:
                raise EncinaError(_("The class is full: it takes {most}."), most=MOST_PUPILS)
            version = min(range(1, len(self.content.sheets) + 1), key=taken.count)
            secret = secrets.token_urlsafe(24)
            db.execute(
                "INSERT OR IGNORE INTO pupils (nickname, folded, secret, pin, version, joined) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (nickname, _folded(nickname), secret, _code(4), version, time.time()),
            )
        return self.with_secret(secret)

    def remove(self, pupil: int) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM pupils WHERE id = ?", [pupil])

    def attempts(self, pupil: Pupil) -> dict[int, Attempt]:
        query = "SELECT blank, text, verdict, misses, at FROM answers WHERE pupil = ?"
        with self._transaction() as db:
            return {blank: Attempt(*rest) for blank, *rest in db.execute(query, [pupil.id])}

    def record(self, pupil: Pupil, attempts: Mapping[int, Attempt]) -> None:
        """An answer that is sent again, as after a lost connection, counts once."""
        with self._transaction() as db:
            db.executemany(
                "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (pupil, blank) "
                "DO UPDATE SET text = excluded.text, verdict = excluded.verdict, at = excluded.at, "
                "misses = misses + excluded.misses WHERE text != excluded.text",
                [
                    (pupil.id, blank, one.text, one.verdict, one.misses, one.at)
                    for blank, one in attempts.items()
                ],
            )

    def keep_tree(self, pupil: int, tree: str, leaves: int, seen: float) -> None:
        """An edit that crosses with the revealing of the hidden rows comes too late."""
        with self._transaction() as db:
            if self.state.stage is not Stage.RESULTS:
                query = "UPDATE pupils SET tree = ?, leaves = ?, seen = ? WHERE id = ?"
                db.execute(query, (tree, leaves, seen, pupil))

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def delete(self) -> None:
        self.close()
        self.path.resolve().unlink(missing_ok=True)


def names_a_class(path: Path) -> bool:
    """Whether it is meant as a class's file, and not as a table."""
    with suppress(OSError):
        if path.suffix != SUFFIX and path.is_file():
            with path.open("rb") as file:
                return file.read(16) == b"SQLite format 3\0"
    return path.suffix == SUFFIX


def open_class(path: Path, table: Table, options: Options, plan: SheetPlan) -> Store:
    """A new class, or the one in `path` if it is what these would make."""
    files.check_destination(path, table.files)
    if not path.exists():
        return Store.create(path, content_for(table, options, plan))
    store = Store(path)
    if store.content.fingerprint != fingerprint(table, options, plan):
        store.close()
        message = _("{path} holds a class on another table or other options. Change {option}.")
        raise EncinaError(message, path=path, option=Option("output"))
    return store

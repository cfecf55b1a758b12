"""Run a tree's exports on a frame: in Python, and in each SQL engine."""

import math
import os
import sqlite3
from contextlib import closing
from datetime import date, datetime, time, timedelta

import duckdb
import pg8000.dbapi
import polars as pl
import pymysql
import pytest

from encina.views.exports import export

FAILURES = (ValueError, KeyError, sqlite3.Error, duckdb.Error, pg8000.dbapi.Error, pymysql.Error)


def function_of(model, **options):
    names = {}
    exec(export(model, "python", **options), names)
    return names["predict"]


def in_python(model, frame, **options):
    return list(map(function_of(model, **options), frame.iter_rows(named=True)))


def each_or_error(run, model, cells):
    """The leaf of each value of a column x, or None where the export fails."""

    def attempt(function, argument):
        try:
            return function(argument)
        except FAILURES:
            return None

    if run is in_python:
        return [attempt(function_of(model, returns="leaf"), {"x": cell}) for cell in cells]
    with run.connect() as database:
        cursor = database.cursor()
        run.store(cursor, pl.DataFrame({"x": cells}).with_row_index("place"))

        def first(query):
            cursor.execute(query)
            return cursor.fetchall()[0][0]

        queries = [export(model, "sql", returns="leaf", dialect=each) for each in run.dialects]
        found = [
            {attempt(first, f"SELECT {sql} FROM t WHERE place = {place}") for sql in queries}
            for place in range(len(cells))
        ]
    assert max(len(leaves - {None}) for leaves in found) == 1
    return [max(leaves - {None}, default=None) for leaves in found]


class Engine:
    """Called as `in_python` is. Every dialect that the engine reads must give the same."""

    def __repr__(self):
        return type(self).__name__

    def __call__(self, model, frame, returns=None, **storing):
        found = []
        with self.connect() as database:
            cursor = database.cursor()
            self.store(cursor, frame.with_row_index("place"), **storing)
            for dialect in self.dialects:
                sql = export(model, "sql", returns=returns, dialect=dialect)
                cursor.execute(f"SELECT {sql} FROM t ORDER BY place")
                found.append([row[0] for row in cursor.fetchall()])
        assert found.count(found[0]) == len(found)
        return found[0]


class SQLite(Engine):
    dialects = (None, "sqlite")

    def connect(self):
        return closing(sqlite3.connect(":memory:"))

    def store(self, cursor, frame, moment_text=str):
        def stored(value):
            if isinstance(value, datetime):
                return moment_text(value)
            return str(value) if isinstance(value, date | time | timedelta) else value

        columns = [
            _quoted(name, '"') + " TEXT" * (dtype == pl.String)
            for name, dtype in frame.schema.items()
        ]
        cursor.execute(f"CREATE TABLE t ({', '.join(columns)})")
        rows = [tuple(map(stored, row)) for row in frame.iter_rows()]
        cursor.executemany(f"INSERT INTO t VALUES ({', '.join('?' * frame.width)})", rows)


class DuckDB(Engine):
    dialects = (None, "duckdb")

    def connect(self):
        return duckdb.connect(config={"threads": 1})

    def store(self, cursor, frame, zone="UTC"):
        cursor.execute(f"SET TimeZone = '{zone}'")
        cursor.register("t", frame.to_arrow())


class Server(Engine):
    """`.ci/databases` starts one, and gives its port."""

    @property
    def port(self):
        if self.variable not in os.environ:
            pytest.skip(f"No {self} server is running; .ci/databases starts one")
        return int(os.environ[self.variable])

    def store(self, cursor, frame):
        columns = (f"{self.name(name)} {self.type_of(of)}" for name, of in frame.schema.items())
        cursor.execute(f"CREATE TEMPORARY TABLE t ({', '.join(columns)})")
        row = f"({', '.join(['%s'] * frame.width)})"
        values = [self.stored(value) for cells in frame.iter_rows() for value in cells]
        cursor.execute(f"INSERT INTO t VALUES {', '.join([row] * len(frame))}", values)

    def type_of(self, dtype):
        shared = {pl.String: "TEXT", pl.Boolean: "BOOLEAN", pl.Date: "DATE", pl.Time: "TIME(6)"}
        shared |= {pl.Float64: "DOUBLE PRECISION", pl.Float32: "FLOAT4", pl.Null: "TEXT"}
        return (shared | self.types).get(dtype.base_type(), "BIGINT")


class PostgreSQL(Server):
    dialects, variable = ("postgres",), "ENCINA_TEST_POSTGRES_PORT"

    @property
    def types(self):
        return {pl.Datetime: "TIMESTAMP", pl.Duration: "INTERVAL"}

    def connect(self):
        database = pg8000.dbapi.connect("postgres", host="127.0.0.1", port=self.port)
        database.autocommit = True
        return closing(database)

    def store(self, cursor, frame, zone="UTC"):
        cursor.execute(f"SET TIME ZONE '{zone}'")
        super().store(cursor, frame)

    def type_of(self, dtype):
        return "TIMESTAMPTZ" if getattr(dtype, "time_zone", None) else super().type_of(dtype)

    def name(self, name):
        return _quoted(name, '"')

    def stored(self, value):
        return value


class MariaDB(Server):
    dialects, variable = ("mariadb",), "ENCINA_TEST_MARIADB_PORT"

    @property
    def types(self):
        return {
            pl.String: "TEXT CHARSET utf8mb4",
            pl.Datetime: "DATETIME(6)",
            pl.Duration: "TIME(6)",
        }

    def connect(self):
        return pymysql.connect(host="127.0.0.1", port=self.port, user="root", database="test")

    def name(self, name):
        return _quoted(name.rstrip(), "`")

    def stored(self, value):
        return None if isinstance(value, float) and math.isnan(value) else value


def _quoted(name, mark):
    return mark + name.replace(mark, mark * 2) + mark


ENGINES = in_sqlite, in_duckdb, in_postgres, in_mariadb = (
    SQLite(),
    DuckDB(),
    PostgreSQL(),
    MariaDB(),
)
ALL = [pytest.param(in_python, id="Python"), *(pytest.param(e, id=repr(e)) for e in ENGINES)]

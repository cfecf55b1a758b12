import socket
import sqlite3
from collections import Counter
from contextlib import closing
from ipaddress import IPv4Address
from types import SimpleNamespace

import ifaddr
import pytest
from schoolwork import pupils

from encina.app.classroom.addresses import reachable_at
from encina.app.classroom.contest import Judge, contest_for
from encina.app.classroom.standing import standing_of
from encina.app.classroom.store import Attempt, Store
from encina.app.classroom.throttling import Allowance
from encina.errors import EncinaError
from encina.lesson.material import gather
from encina.model import saved
from encina.options import Options
from encina.table import read


def test_the_address_to_show_is_found_without_a_socket(monkeypatch):
    listed = ("127.0.0.1", "172.17.0.1", "169.254.3.4", "192.168.56.1", "10.2.0.31")
    ips = [SimpleNamespace(ip=ip, is_IPv4=True) for ip in listed]
    ips.append(SimpleNamespace(ip=("fe80::1", 0, 2), is_IPv4=False))
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: [SimpleNamespace(ips=ips)])
    for name in ("socket", "getaddrinfo", "gethostbyname"):
        monkeypatch.delattr(socket, name)
    assert reachable_at(IPv4Address(0)) == [
        "10.2.0.31",
        "192.168.56.1",
        "172.17.0.1",
        "169.254.3.4",
    ]
    assert reachable_at(IPv4Address("127.0.0.1")) == ["127.0.0.1"]


def test_an_allowance_comes_back_with_time_and_is_each_askers_own():
    now = [0.0]
    allowance = Allowance(2, 0.5, lambda: now[0])
    assert [allowance.take(asker) for asker in "aaab"] == [True, True, False, True]
    now[0] = 2.0
    assert [allowance.take("a") for _try in range(2)] == [True, False]
    now[0] = 1e6
    assert [allowance.take("a") for _try in range(3)] == [True, True, False]


def test_silence_counts_as_stuck_sooner_once_the_opening_is_read(store):
    ana = store.admit("Ana")
    assert [standing_of(store, ana).stuck(ana.joined + 60 * m) for m in (9, 11)] == [False, True]
    store.record(ana, {0: Attempt("0", "right", at=ana.joined)})
    standing = standing_of(store, ana)
    assert [standing.stuck(ana.joined + 60 * m) for m in (3, 5)] == [False, True]
    assert standing.step[0].name == "9 and 1: Entropy"


def test_the_file_is_versioned_and_only_a_class_is_opened(store, tmp_path):
    assert Store(store.path).content == store.content
    assert store.path.stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(store.path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(EncinaError, match="newer Encina"):
        Store(store.path)
    with closing(sqlite3.connect(tmp_path / "other.sqlite")) as db:
        db.execute("CREATE TABLE books (title)")
    (tmp_path / "text.sqlite").write_text("name,mark\n" * 50)
    for path in (tmp_path / "other.sqlite", tmp_path / "text.sqlite"):
        before = path.read_bytes()
        with pytest.raises(EncinaError, match="not a class"):
            Store(path)
        assert path.read_bytes() == before


def test_the_memoriser_wins_on_seen_rows_and_loses_on_hidden_ones(content):
    judge = Judge(content.contest)
    own, deep = judge.entry(content.contest.automatic), judge.entry(content.contest.memoriser)
    assert (judge.seen.rows, judge.hidden.rows) == (120, 240)
    assert deep.seen > own.seen
    assert deep.hidden < own.hidden - 0.04


def test_a_stored_tree_resumes_as_it_was(content):
    judge = Judge(content.contest)
    builder = judge.builder(None)
    builder.split((), "transport")
    builder.split(("bus",), "study_hours")
    builder.split(("car",), "group", among=["A", "C"])
    again = judge.builder(saved.dumps(builder.model))
    assert str(again.tree) == str(builder.tree)
    assert judge.entry(saved.dumps(again.model)) == judge.entry(saved.dumps(builder.model))


def test_a_contest_on_real_rows_singles_nobody_out():
    table = pupils(400) | {"name": [f"Pupil {row}" for row in range(400)]}
    table["sex"] = ["FM"[row % 3 % 2] for row in range(400)]
    contest = contest_for(gather(read(table), Options(target="result")))
    assert not contest.simulated
    names = [name for name in contest.seen if name != "result"]
    assert set(names) <= {"mark", "absences", "homework", "seat"}
    real = Counter(zip(*(table[name] for name in names), strict=True))
    shown = [contest.seen[name] + contest.hidden[name] for name in names]
    assert min(Counter(zip(*shown, strict=True)).values()) >= 3
    assert not any(real[row] in (1, 2) for row in zip(*shown, strict=True))

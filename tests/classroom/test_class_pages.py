"""What each side of a served class can and cannot reach."""

import csv
import json
import re

import pytest
from class_load import Visitor, leaves_on

from encina.app.classroom import store as storing
from encina.app.classroom.serving import OnlyHere


def blank(content, name):
    return [one.name for one in content.sheets[0].blanks].index(name)


def give(pupil, at, text):
    return json.loads(pupil.ask(pupil.checker, [{"id": at, "text": text, "plain": text}]).text)[0]


def marks_of(teacher):
    text = teacher.ask("/teacher/marks.csv").text.removeprefix("\ufeff")
    return {row["Nickname"]: row for row in csv.DictReader(text.splitlines())}


def test_answers_are_checked_on_the_server_and_the_page_holds_none(join, content):
    ana, at = join("Ana"), blank(content, "asistencia? Gain")
    assert not re.search(r"0\.(610|125|846)|data-(verdicts|answer)=", ana.ask("/sheet").text)
    assert [give(ana, at, text) for text in ("0.120", "0.1", "0.125", "0.124")] == [
        {"verdict": "wrong"},
        {"verdict": "short"},
        {"verdict": "right"},
        {"verdict": "carried", "answer": "0.125"},
    ]


def test_the_teacher_sees_who_is_stuck_where_and_marks_count_each_try_once(join, teacher, content):
    ana, _ben, at = join("Ana"), join("=Ben()"), blank(content, "asistencia? Gain")
    for text in ("0.5", "0.5"):
        give(ana, at, text)
    assert "wrong" in ana.ask(ana.checker, [{"id": at, "text": "0.5", "plain": "0.125"}]).text
    assert 'id="stuck"' not in teacher.ask("/teacher/").text
    give(ana, at, "0.6")
    stuck = re.search('id="stuck".*?</section>', teacher.ask("/teacher/").text, re.S)[0]
    assert re.search(r"Ana.*2 · asistencia\? Gain.*2 wrong tries; now 0.6", stuck, re.S)
    assert "Ben" not in stuck
    give(ana, at, "0.125")
    give(ana, blank(content, "prácticas? Gain"), "0.610")
    assert 'id="stuck"' not in teacher.ask("/teacher/").text
    marks = marks_of(teacher)
    columns = ("Version", "Right answers", "Right first time", "Out of", "Mark out of 10")
    assert [marks["Ana"][name] for name in columns] == ["1", "2", "1", "35", "0.6"]
    assert marks["'=Ben()"]["Version"] == "2"


def test_a_pupil_reaches_their_own_work_and_nothing_else(join, teacher, store):
    ana, ben = join("Ana"), join("Ben")
    give(ana, 0, "31415")
    assert "31415" in ana.ask("/sheet").text
    assert not re.search("31415|Ana", "".join(ben.ask(path).text for path in ("/", "/sheet")))
    assert ben.ask(ana.checker, [{"id": 0, "text": "x", "plain": None}]).status == 403
    for path in ("", "projector", "key/1", "tree/encina", "pupil/1", "marks.csv", "?token=wrong"):
        assert ben.ask(f"/teacher/{path}").status == 403
        assert teacher.ask(f"/teacher/{path}").status == 200
    for path in ("change", "stop", "pupil/1"):
        assert ben.ask(f"/teacher/{path}", {"stage": "results", "delete": 1}).status == 403
    for path in ("/class.sqlite", "/static/../classroom/store.py", "/work/1", "/files"):
        assert ben.ask(path).status == 404
    stranger = Visitor(teacher.port)
    teacher.ask("/teacher/change", {"stage": "contest"})
    for path in ("/", "/sheet", "/contest"):
        text = stranger.ask(path).text
        assert "Join the class" in text
        assert store.state.code not in text


@pytest.mark.parametrize(("client", "reached"), [("127.0.0.1", True), ("192.0.2.7", False)])
def test_the_teachers_pages_answer_only_this_computer(client, reached):
    """The request is made up, and goes through no socket."""
    heard = []

    async def hear(*arguments):
        heard.append(arguments[0])

    scope = {"type": "http", "client": (client, 50_000)}
    with pytest.raises(StopIteration):  # nothing in it waits, so one step runs it to its end
        OnlyHere(hear)(scope, None, hear).send(None)
    assert (heard[0] is scope) if reached else (heard[0]["status"] == 403)


def test_the_contest_tells_nothing_of_the_hidden_rows_until_trees_are_final(join, teacher, content):
    ana, split = join("Ana"), {"action": "split", "column": "midterm", "revision": 0}
    assert "Hello, Ana" in ana.ask("/contest/edit", split).text
    teacher.ask("/teacher/change", {"stage": "contest"})
    assert ana.ask("/contest/edit", {"action": "grow", "revision": 0}).status == 400
    built = ana.ask("/contest/edit", split).text
    assert leaves_on(built) == 2
    assert "not seen" not in built
    assert marks_of(teacher)["Ana"]["Hidden rows, % right"] == ""
    assert "Hidden rows" not in teacher.ask("/teacher/tree/1").text
    assert 'data-part="hidden"' not in teacher.ask("/teacher/projector").text
    teacher.ask("/teacher/change", {"stage": "results"})
    assert 'href="/teacher/tree/1">Ana' in teacher.ask("/teacher/projector").text
    assert re.search("Hidden rows.*midterm &gt;=", teacher.ask("/teacher/tree/1").text, re.S)
    teacher.ask("/teacher/change", {"stage": "contest"})
    ana.ask("/contest/edit", {"action": "prune", "revision": 1})
    threshold, marks = float(re.search(r"midterm &gt;= ([\d.]+)", built)[1]), marks_of(teacher)
    for rows, name in ((content.contest.seen, "Seen"), (content.contest.hidden, "Hidden")):
        pairs = list(zip(rows["midterm"], rows["result"], strict=True))
        right = sum((mark >= threshold) == (result == "pass") for mark, result in pairs)
        assert float(marks["Ana"][f"{name} rows, % right"]) == round(100 * right / len(pairs), 1)


def test_guessing_the_code_is_slowed_even_when_the_guess_is_right(teacher, store):
    def knock(code):
        return Visitor(teacher.port).ask("/", {"code": code, "nickname": "Ana"}).status

    statuses = [knock("AAAAAA")]
    while statuses[-1] == 403 and len(statuses) < 100:
        statuses.append(knock("AAAAAA"))
    assert len(statuses) > 30
    assert statuses[-1] == 429
    for number in range(3):  # at most one of these can fall on a returning turn
        form = {"code": store.state.code, "nickname": f"Ben {number}"}
        statuses += [Visitor(teacher.port).ask("/", form).status, knock("AAAAAA")]
    assert 429 in statuses[-6::2]


def test_a_nickname_is_one_pupils_who_can_come_back_with_the_key(join, teacher, store):
    give(join("Ana"), 0, "31415")
    teacher.ask("/teacher/change", {"admitting": 0})
    other, code = Visitor(teacher.port), store.state.code.lower()
    tries = [("Ben", ""), (" ANA ", ""), ("ana", "AAAA"), ("x" * 25, "")]
    tries.append(("ana", store.called("Ana").pin))
    assert [
        other.ask("/", {"code": f"{code[:3]} {code[3:]}", "nickname": name, "pin": pin}).status
        for name, pin in tries
    ] == [403, 409, 403, 400, 200]
    assert "31415" in other.ask("/sheet").text
    teacher.ask("/teacher/pupil/1", {})
    assert "Join the class" in other.ask("/sheet").text
    assert b"31415" not in store.path.read_bytes()


def test_requests_and_the_class_have_limits(join, teacher, store, monkeypatch):
    monkeypatch.setattr(storing, "MOST_PUPILS", 1)
    ana, one = join("Ana"), {"id": 0, "text": "1", "plain": "1"}
    late = Visitor(teacher.port).ask("/", {"code": store.state.code, "nickname": "Ben"})
    assert "The class is full" in late.text
    for body in ("[", [one, one], [one | {"id": 999}], [one | {"id": -1}], [one | {"text": 1}]):
        assert ana.ask(ana.checker, body).status == 400
    assert ana.ask(ana.checker, "", **{"Content-Length": "64001"}).status == 413
    assert ana.ask(ana.checker, [one], Origin="http://example.org").status == 403
    assert ana.ask("/", Host=f"example.org:{teacher.port}").status == 403
    assert store.attempts(store.called("Ana")) == {}


def test_the_teacher_can_delete_the_class(join, teacher, store):
    join("Ana")
    assert "The class is deleted" in teacher.ask("/teacher/stop", {"delete": 1}).text
    assert list(store.path.parent.iterdir()) == []

"""Each screen on a real server, against the command on the same files."""

import json
import re
import threading
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from gradebooks import gradebook
from spreadsheets import xlsx
from terminal import output

import encina
from encina.runtime import notices


def chosen(reply, name):
    options = re.search(rf'(?s)<select name="{name}".*?</select>', reply.text)[0]
    return unescape(re.search(r"selected>([^<]*)", options)[1])


def press(client, reply, words):
    """A button within a message."""
    [fix] = reply.attributes(rf'name="fix" value="([^"]*)">{words}<')
    return client.post(reply.attributes(r'id="fix" method="post" action="([^"]*)"')[0], fix=fix)


def give(client, work, name, about="current", step="list"):
    files = {name: Path(name).read_bytes()}
    return client.upload(files, f"{work}/files?about={about}&step={step}")


def tree_of(client, work):
    Path("downloaded.json").write_text(client.get(f"{work}/save/json").text, encoding="utf-8")
    return encina.load("downloaded.json")


def run_script(reply):
    names = {}
    exec(reply.attributes(r'(?s)id="script">(.*?)</pre>')[0], names)
    return names["tree"]


def edit(client, work, action, **fields):
    [revision, *_] = client.get(f"{work}/build").attributes(r'name="revision" value="(\d+)"')
    return client.post(f"{work}/build/edit", action=action, revision=revision, **fields)


@pytest.fixture
def work(client, school):
    """Past years, with January's file given at the goal and NP counted as failing."""
    work = client.upload({"past.csv": school.files["past.csv"]}).work
    press(client, give(client, work, "january.csv", step="goal"), "Count as fails")
    return work


def test_the_table_is_shown_as_it_was_read(client, school):
    words = client.upload({"past.csv": school.files["past.csv"]}).words
    assert "240 rows · 7 columns" in words
    assert "Alumno set aside Sexo 2 categories Aula 4 categories Faltas numbers" in words


@pytest.mark.parametrize(
    ("language", "buttons"),
    [
        ("en", ["Count as fails", "Count as passes", "Leave rows out"]),
        ("es", ["Contar como suspende", "Contar como aprueba", "Dejar fuera esas filas"]),
    ],
)
def test_a_doubt_is_a_question_with_buttons(client, language, buttons):
    client.headers["Cookie"] += f"; encina-language={language}"
    goal = client.get(client.upload({"past.csv": gradebook(100, 0)}).work + "/goal")
    assert goal.attributes(r'name="fix" value="[^"]*">([^<]*)') == buttons
    assert "--" not in goal.words
    answered = press(client, goal, buttons[2])
    assert re.search(r"\b96 (rows|filas);", answered.words)


def test_sheets_files_and_pasted_cells_each_make_one_table(client):
    rows = [["mark", "result"], [3, "fail"], [7, "pass"], [8, "pass"]]
    asked = client.upload({"years.xlsx": xlsx(one=rows, two=rows)})
    assert "6 rows" in press(client, asked, "All the sheets together").words
    assert "6 rows" in client.upload({"a.xlsx": xlsx(a=rows), "b.xlsx": xlsx(b=rows)}).words
    cells = "\n".join("\t".join(map(str, row)) for row in rows)
    assert "3 rows · 2 columns" in client.post("/cells", cells=cells).words


def test_the_first_guess_is_the_final_mark_and_not_a_total_after_it(client):
    marks = np.random.default_rng(0).uniform(2, 10, (60, 2)).round(1)
    lines = ["Quiz,Final exam,Course total", *(f"{a},{b},{(a + b) / 2:.2f}" for a, b in marks)]
    work = client.post("/cells", cells="\n".join(lines)).work
    assert chosen(client.get(f"{work}/goal"), "column") == "Final exam"


def test_sensitive_columns_and_those_not_known_yet_start_unticked(client, work):
    ticked = client.get(f"{work}/goal").attributes(r'name="ask"[^>]* checked>([^<]*)')
    assert ticked == ["Aula", "Faltas", "1ª Ev"]


@pytest.mark.parametrize(
    ("fields", "options"),
    [({}, ()), ({"criterion": "gini", "max_depth": 1}, ("--criterion", "gini", "--max-depth", 1))],
)
def test_what_it_saves_is_what_the_command_saves(client, school, work, fields, options):
    client.post(f"{work}/goal", **fields)
    school.grow("-o", "tree.json", *options)
    assert json.loads(client.get(f"{work}/save/json").text) == json.loads(
        Path("tree.json").read_bytes()
    )
    for form in ("svg", "sql", "python"):
        shown = output("show", "tree.json", "--format", form)
        assert client.get(f"{work}/save/{form}").text.strip() == shown.strip()
    for form in ("csv", "html"):
        top = ("--top", 8) if form == "html" else ()
        output("predict", "tree.json", "january.csv", *top, "-o", f"list.{form}")
        saved = client.get(f"{work}/list/save/{form}").text
        assert saved == Path(f"list.{form}").read_bytes().decode()


def test_the_python_that_it_shows_makes_the_same_tree(client, work):
    assert str(run_script(client.get(f"{work}/tree"))) == str(tree_of(client, work))
    edit(client, work, "prune")
    edit(client, work, "split", column="Faltas", cut=3)
    edit(client, work, "split", at="0", column="Aula", grouped=1, yes=[0, 2])
    edit(client, work, "grow", at="1")
    page = client.post(f"{work}/use-built")
    tree = tree_of(client, work)
    assert "built by hand" in page.words
    assert tree.columns_used[:2] == ["Faltas", "Aula"]
    assert (tree.unseen.rows, tree.model.rows(0)) == (60, 180)
    assert str(run_script(page)) == str(tree)


def test_a_saved_tree_opens_and_gives_the_same_list(client, school, work):
    school.grow("-o", "tree.json")
    opened = client.upload({"tree.json": Path("tree.json").read_bytes()}).work
    again, first = give(client, opened, "january.csv"), client.get(f"{work}/list")
    names = r'/list/(\d+">[^<]*)'
    assert len(first.attributes(names)) == 8
    assert again.attributes(names) == first.attributes(names)


def test_a_review_of_the_rows_that_it_learnt_from_says_so(client, work):
    client.post(f"{work}/files?about=current")
    assert "flatter" in give(client, work, "past.csv", "outcomes", "review").words
    assert "flatter" not in give(client, work, "june.csv", "outcomes", "review").words


def test_a_small_table_cannot_judge_a_tree_built_by_hand(client):
    page = client.get(client.post("/example", name="tennis").work + "/build")
    assert "cannot judge this tree" in page.words
    assert "has not seen" not in page.words


def test_an_edit_from_an_outdated_tab_changes_nothing(client, work):
    before = edit(client, work, "prune").attributes(r'(?s)id="script">(.*?)</pre>')
    late = client.post(f"{work}/build/edit", action="grow", revision=0)
    assert "changed in another tab" in late.words
    assert late.attributes(r'(?s)id="script">(.*?)</pre>') == before


def test_long_work_shows_progress_and_can_be_cancelled(client, work, monkeypatch):
    stopped = threading.Event()

    def endless(*_table, **_options):
        try:
            while not stopped.wait(0.01):
                notices.progress("Testing", 1, 4)
        finally:
            stopped.set()

    monkeypatch.setattr("encina.app.project.grow", endless)
    assert 'value="0.25"' in client.once("GET", f"{work}/tree").text
    assert client.post(f"{work}/cancel").path == f"{work}/goal"
    assert stopped.is_set()
    monkeypatch.undo()
    assert "Ask first" in client.get(f"{work}/tree").words


def test_every_leaf_of_a_large_tree_can_be_reached_and_is_in_the_saved_picture(client):
    xs = np.random.default_rng(0).permutation(1400) % 70
    lines = ["x,y", *(f"{x / 4},{x * 37 % 70 * 100.5}" for x in xs)]
    work = client.post("/cells", cells="\n".join(lines)).work
    leaves, opened, waiting = set(), set(), [f"{work}/tree"]
    for address in waiting:
        page = client.get(address)
        for box in page.attributes(r"<g data-node=[^>]*"):
            node = re.search(r'data-node="(\d+)"', box)[1]
            if 'data-kind="leaf"' in box:
                leaves.add(node)
            elif "data-opens" in box and node not in opened:
                opened.add(node)
                waiting.append(re.search(r'data-href="([^"]*)"', box)[1])
    assert opened
    assert len(leaves) == client.get(f"{work}/save/svg").text.count('data-kind="leaf"') == 70


@pytest.mark.parametrize(
    "path", ["list/0", "list/31", "list/save/exe", "save/exe", "build/try?column=none"]
)
def test_an_address_that_makes_no_sense_gets_a_plain_page(client, work, path):
    reply = client.get(f"{work}/{path}")
    assert reply.status == 400
    assert "makes no sense" in reply.words


@pytest.mark.parametrize(
    ("levels", "told"),
    [
        ("IN SU NT", "fails in 10"),
        ("IN-3 SU-5 NT-8", "fails in 10"),
        ("low medium high", "< medium"),
    ],
)
def test_only_a_scale_of_marks_is_said_to_fail(client, levels, told):
    lines = ["x,outcome", *(f"{row % 4},{levels.split()[row % 3]}" for row in range(30))]
    assert told in client.get(client.post("/cells", cells="\n".join(lines)).work + "/goal").words


def test_a_known_direction_is_kept_until_the_goal_changes(client, work):
    client.post(f"{work}/goal", **{"way-4": 1})  # the opposite of what the first term's marks do
    tree = tree_of(client, work)
    assert tree.model.method.monotonic == {"1ª Ev": 1}
    rows = {"1ª Ev": [2.0, 5.0, 8.0], "Faltas": [7] * 3, "Aula": ["sur"] * 3}
    assert (np.diff(tree.predict_proba(rows)[:, tree.classes.index("fails")]) >= 0).all()
    assert "Undo" in client.get(f"{work}/build").words
    client.post(f"{work}/goal", operator=">=", **{"way-4": 1})
    assert tree_of(client, work).model.method.monotonic == {}


def test_every_rows_answer_can_be_saved_without_choosing_a_class(client):
    work = client.post("/example", name="tennis").work
    page = client.post(f"{work}/own-rows?step=list")
    assert "Which answer should the list look for?" in page.words
    [address] = page.attributes(r'href="([^"]*csv)"')
    assert len(client.get(address).text.splitlines()) == 15


def test_a_table_of_counts_is_told_and_judged_as_its_cases(client):
    cells = "practice,result,pupils\nyes,fail,10\nyes,pass,90\nno,fail,80\nno,pass,20"
    work = client.post("/cells", cells=cells).work
    assert "200 rows; result = fail in 90" in client.post(f"{work}/goal", count=2).words
    assert "right on 50 rows it has not seen" in client.get(f"{work}/build").words


def test_a_size_on_the_pruning_path_is_a_button(client, work):
    assert tree_of(client, work).n_leaves > 1
    press(client, client.get(f"{work}/tree"), "Leaves: 1")
    assert tree_of(client, work).n_leaves == 1

import copy
import json
import pickle
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import awkward
import numpy as np
import polars as pl
import pytest
from sklearn.base import clone

import encina
from encina import table
from encina.errors import EncinaError
from encina.model import pickles, saved
from encina.predict.drift import doubts
from encina.predict.routing import route
from encina.views.exports import FORMATS, export, nodes_frame
from encina.views.html.report import tree_page
from encina.views.summaries.rules import rule_text

FIXTURE = Path(__file__).parent / "fixtures" / "format-1.json"
ROWS = {
    "mark": [3.0, 4.8, 9.0, 9.0, 9.0, None, 9.0],
    "zone": ["north", "north", "north", "SOUTH ", "south", "north", "abroad"],
    "joined": ["2026-01-05"] * 4 + ["2026-03-20"] * 3,
}


def assessed(target="resultado", **options):
    return awkward.grow("example:students", target=target, prune=True, assess=True, **options)


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize("seed", range(15))
def test_a_reloaded_tree_asks_and_answers_the_same(seed):
    model, training = awkward.grown(seed)
    text = saved.dumps(model)
    again = saved.loads(text)
    rows = awkward.trials(model, training, seed)
    assert strict_json(text)["format"] == 2
    assert awkward.predicted(again, rows) == awkward.predicted(model, rows)
    assert np.array_equal(again.estimates, model.estimates)
    assert list(map(type, again.target.classes)) == list(map(type, model.target.classes))
    assert nodes_frame(again).equals(nodes_frame(model))
    assert saved.dumps(again) == text


@pytest.mark.parametrize("seed", range(5))
def test_the_diagnostics_of_any_tree_is_kept(seed):
    model, _training = awkward.grown(seed, assess=True, prune=seed % 2 == 0, max_depth=3)
    assert model.diagnostics.competitors
    assert saved.loads(saved.dumps(model)).diagnostics == model.diagnostics


@pytest.mark.parametrize("example", ["lesson", "students", "bikes"])
def test_a_reloaded_tree_has_the_same_report(example, tmp_path):
    model = awkward.grow(f"example:{example}", target=None, prune=True, assess=True)
    saved.save(model, tmp_path / "tree.json")
    assert tree_page(saved.load(tmp_path / "tree.json")) == tree_page(model)


def test_infinities_are_valid_json():
    rows = {"x": [-np.inf, 1.7976931348623157e308, np.inf], "y": [-np.inf, 0.5, np.inf]}
    text = saved.dumps(awkward.grow(rows, task="classification"))
    assert strict_json(text)["target"]["classes"] == [{"float": "-inf"}, 0.5, {"float": "inf"}]
    assert awkward.predicted(saved.loads(text), rows) == rows["y"]


def test_no_training_row_is_saved():
    rows = {
        "x": [1.0, 2.171717, 8.313131, 9.0],
        "town": ["Lugo", "Soria"] * 2,
        "pay": [31415.0, 27182.0, 27182.0, 31415.0],
        "y": list("aabb"),
    }
    text = saved.dumps(awkward.grow(rows))
    assert '"town"' in text
    assert not [value for value in ("2.17", "8.31", "Lugo", "Soria", "31415") if value in text]


def test_deep_and_large_trees_come_back():
    for model, frame in (awkward.deep(), awkward.balanced(4096)):
        again = saved.loads(saved.dumps(model))
        assert again.depth == model.depth
        assert awkward.predicted(again, frame) == frame["y"].to_list()


def test_the_first_format_still_opens():
    model = saved.load(FIXTURE)
    answers = ["fails", "passes", "passes", "fails", "passes", "fails", "passes"]
    assert awkward.predicted(model, ROWS) == answers
    assert model.diagnostics.unseen.rows == model.rows(0)


def test_a_weighted_tree_of_the_first_format_keeps_its_chances_and_regains_its_class_weights():
    """It asks of wide integers, dates, infinities and a pinned column, a branch for each value."""
    tree = encina.load(FIXTURE.with_name("format-1-weighted.json"))
    rows = pl.read_csv(FIXTURE.with_name("format-1-weighted.csv"), try_parse_dates=True)
    assert tree.predict_proba(rows)[:, 1].tolist() == rows["chance"].to_list()
    leaves, model = route(tree.model, table.read(rows)), tree.model
    for leaf in set(leaves):
        here = rows.filter(leaves == leaf)
        share = here.filter(y="yes")["w"].sum() / here["w"].sum()
        assert model.stats(leaf).shares[1] == pytest.approx(share)
    assert model.splits["pinned"].nonzero()[0].tolist() == [0]


def test_class_weights_and_pins_are_kept():
    rows = {"x": [1, 1, 2, 2, 2], "z": list("pqpqq"), "w": [1, 3, 2, 2, 4], "y": list("abaab")}
    model = awkward.grow(rows, weight="w", first="x")
    again = saved.loads(saved.dumps(model))
    assert [again.stats(node).shares[1] for node in range(3)] == pytest.approx([7 / 12, 0.75, 0.5])
    assert again.stats(0).weight == pytest.approx(12)
    assert again.splits["pinned"].tolist() == model.splits["pinned"].tolist()
    assert again.splits["pinned"][0]


def test_a_later_layout_of_pickle_is_refused(monkeypatch):
    tree = encina.load(FIXTURE)
    pickled = pickle.dumps(tree)
    assert pickle.loads(pickled).to_dict() == tree.to_dict()
    monkeypatch.setattr(pickles, "VERSION", pickles.VERSION - 1)
    with pytest.raises(EncinaError, match="newer Encina"):
        pickle.loads(pickled)


def test_what_the_first_version_pickled_gives_the_answers_that_it_gave():
    """The fixture holds a tree with its JSON, and two estimators with their inputs and answers."""
    stored = pickle.loads(FIXTURE.with_suffix(".pickle").read_bytes())
    assert stored["tree"].to_dict() == encina.Tree(saved.loads(stored["json"])).to_dict()
    for estimator, x, answers in stored["estimators"]:
        assert estimator.predict(x).tolist() == answers
        assert pickle.loads(pickle.dumps(estimator)).predict(x).tolist() == answers
        assert len(clone(estimator).fit(x, answers).predict(x)) == len(answers)


def test_the_words_of_a_table_are_never_taken_for_keys():
    data = json.loads(FIXTURE.read_bytes())
    data["evidence"]["first_wins"] = wins = {"kind": 4, "question": 3, "split": 2, "float": 1}
    assert saved.loads(json.dumps(data)).diagnostics.first_wins == wins


def test_diagnostics_are_cut_to_their_limit_from_the_deepest_nodes(monkeypatch):
    model = assessed()
    many = dict.fromkeys(range(len(model.nodes)), model.diagnostics.competitors[0])
    model = replace(model, diagnostics=replace(model.diagnostics, competitors=many))
    size = len(json.dumps(strict_json(saved.dumps(model))["diagnostics"], ensure_ascii=False))
    monkeypatch.setattr(saved, "MOST_DIAGNOSTICS_BYTES", size - 1000)
    diagnostics = saved.loads(saved.dumps(model)).diagnostics
    assert 0 < len(diagnostics.competitors) < len(many)
    assert list(diagnostics.competitors) == list(range(len(diagnostics.competitors)))
    assert diagnostics.unseen == model.diagnostics.unseen


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a saved Encina tree"),
        (b"a,b\n1,2\n", "not a saved Encina tree"),
        (b"\x80\x04\x95pickle", "not a saved Encina tree"),
        (b'{"format": 1}', "not a saved Encina tree"),
        (b"[" * 100_000, "not a saved Encina tree"),
        (b'{"encina": "tree", "format": 3, "anything": 0}', "newer Encina"),
        (b'{"encina": "tree", "format": true}', r"damaged \(format\)"),
        (b'{"encina": "tree",\n "format": 1, "nod', r"damaged \(line 2\)"),
    ],
    ids=range(8),
)
def test_other_files_get_a_message(content, message, tmp_path):
    (tmp_path / "tree.json").write_bytes(content)
    with pytest.raises(EncinaError, match=rf"tree\.json.*{message}"):
        saved.load(tmp_path / "tree.json")


def test_a_missing_file_or_a_folder_gets_a_message(tmp_path):
    with pytest.raises(EncinaError, match="There is no file"):
        saved.load(tmp_path / "tree.json")
    with pytest.raises(EncinaError, match="Cannot read"):
        saved.load(tmp_path)


def test_the_size_limit_holds_both_ways(monkeypatch, tmp_path):
    model, path = saved.load(FIXTURE), tmp_path / "tree.json"
    path.write_text("the earlier tree")
    monkeypatch.setattr(saved, "MOST_BYTES", 1000)
    with pytest.raises(EncinaError, match="limit for a saved tree"):
        saved.load(FIXTURE)
    with pytest.raises(EncinaError, match="max_leaf_nodes"):
        saved.save(model, path)
    assert path.read_text() == "the earlier tree"


@pytest.mark.parametrize(
    ("place", "value", "where"),
    [
        (("nodes", 0, "children"), [0, 1], "nodes/0/children"),
        (("nodes", 0, "children"), [1, 1], "nodes/0/children"),
        (("nodes", 0, "children"), [1, 99], "nodes/0/children"),
        (("nodes", 0, "split", "blank_branch"), 2, "nodes/0/split"),
        (("nodes", 0, "split", "column"), "other", "nodes/0/split"),
        (("nodes", 0, "split", "threshold"), {"float": "nan"}, "nodes/0/split"),
        (("nodes", 0, "split", "treshold"), 4, "nodes/0/split/treshold"),
        (("nodes", 0, "split", "form"), 1, "nodes/0/split/form"),
        (("nodes", 1, "rows"), "107", "nodes/1/rows"),
        (("nodes", 1, "weights"), [1.0], "nodes/1"),
        (("nodes", 1, "counts"), [1, 1], "nodes/1"),
        (("nodes", 1, "estimates"), [0.9, 0.9], "nodes/1"),
        (("diagnostics", "folds"), 0, "diagnostics/first_wins"),
        (("target", "flag"), 2, "target"),
        (("target", "classes", 0), "\ud800", "target/classes/0"),
    ],
)
def test_damage_is_located(place, value, where):
    data = holder = json.loads(saved.dumps(saved.load(FIXTURE)))
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = value
    with pytest.raises(EncinaError, match=rf"damaged \({where}\)"):
        saved.loads(json.dumps(data))


STRANGE = [None, True, -1, 0, 1, 2, 7, 2**31, 2**70, 10**400, 0.5, 1e308, -1e308, "", "x", [], {}]
STRANGE += [{"float": "nan"}, {"float": "inf"}, [0], "text", "date", "each", "blank", "among"]


def mutated(data, chance):
    """A copy with one value, at any depth, removed, repeated or replaced."""
    data = holder = copy.deepcopy(data)
    while True:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[key] and isinstance(holder[key], dict | list)) or chance.random() < 0.1:
            break
        holder = holder[key]
    change = chance.random()
    if change < 0.2:
        del holder[key]
    elif change < 0.3 and isinstance(holder, list):
        holder.append(holder[key])
    else:
        holder[key] = chance.choice(STRANGE)
    return data


def use_in_every_way(model, rows):
    tree_page(model)
    nodes_frame(model)
    rule_text(model, len(model.nodes) - 1)
    for format in FORMATS:
        export(model, format)
    doubts(model, rows)
    assert not model.nodes["branches"][route(model, rows)].any()


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_a_mutated_file_is_refused_or_works(seed):
    model, training = awkward.grown(seed, rows=40, assess=True, max_leaf_nodes=6)
    data, chance, refused = json.loads(saved.dumps(model)), random.Random(seed), 0
    for _turn in range(150):
        try:
            use_in_every_way(saved.loads(json.dumps(mutated(data, chance))), table.read(training))
        except EncinaError:
            refused += 1
    assert 75 < refused < 150


def test_loading_and_exporting_import_neither_numba_nor_polars():
    program = (
        "import sys; from encina.model import saved\n"
        "from encina.views.exports import FORMATS, export\n"
        "[export(saved.load(sys.argv[1]), format) for format in FORMATS]\n"
        "print({'numba', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, FIXTURE], text=True) == "set()\n"

"""What is shared names nobody: values planted in one row are found in no output."""

import pickle

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import encina
from encina.cli import main

ROWS = 240
SECRETS = ["heart condition", "Quintanilla", "moved away", "987654", "987,654", "31415", "31,415"]


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    note = random.choice(["none", "late", "sport"], ROWS).astype(object)
    income = random.integers(200, 900, ROWS) * 50.0
    pay = 1000 + 900 * (note == "late") + income / 20 + random.normal(0, 50, ROWS).round()
    # The planted rows have extreme outcomes, which makes them worth asking about.
    note[:3], income[3], pay[:4] = ["heart condition", "moved away", "moved away"], 987654, 31415
    pay[1:4] = [9000, 9100, 9200]
    names = [f"Pupil {chr(65 + at % 26)}{at}" for at in range(ROWS - 1)] + ["Quintanilla"]
    return pl.DataFrame({"name": names, "note": note.tolist(), "income": income, "pay": pay})


def leaked(text):
    return [secret for secret in SECRETS if secret in text]


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("pay", {}),
        ("pay>3200", {}),
        ("pay>3200", {"prune": False}),
        ("pay>3200", {"multiway": True}),
        ("pay>3200", {"min_samples_leaf": 20}),
    ],
)
def test_no_form_of_a_tree_holds_a_planted_value(table, tmp_path, target, options):
    tree = encina.grow(table, target, **options)
    assert {"note", "income"} == set(tree.columns_used)
    tree.save(tmp_path / "tree.json")
    assert not leaked((tmp_path / "tree.json").read_text("utf-8"))
    assert not leaked(pickle.dumps(tree).decode("latin-1"))
    for form in ("text", "rules", "svg", "html", "sql", "python", "dot", "mermaid"):
        assert not leaked(tree.export(form)), form


@pytest.mark.parametrize("target", ["pay", "pay>3200"])
def test_nor_does_the_report_of_a_ranking(table, target):
    assert not leaked(encina.rank(table, target).to_html())


def test_nor_does_a_handout(table, tmp_path):
    table.write_csv(tmp_path / "table.csv")
    arguments = ["lesson", tmp_path / "table.csv", "-t", "pay>3200", "-o", tmp_path / "sheets"]
    assert CliRunner().invoke(main, [*map(str, arguments), "--versions", "4"]).exit_code == 0
    sheets = [path.read_text("utf-8") for path in (tmp_path / "sheets").glob("*.html")]
    assert sheets and not leaked("".join(sheets))


@pytest.mark.parametrize(("rare", "marked"), [(9, True), (10, False)])
def test_a_new_category_is_marked_unless_rare_ones_were_many(rare, marked):
    notes = ["late"] * 40 + ["none"] * 40 + [f"note {at}" for at in range(rare)]
    tree = encina.grow({"note": notes, "y": ["fail"] * 40 + ["pass"] * (40 + rare)}, "y")
    new = {"note": ["NP", "none"]}
    assert tree.apply(new)[0] == (0 if marked else tree.apply(new)[1])
    exported = {}
    exec(tree.export("python", returns="needs_review"), exported)
    assert [exported["predict"]({"note": note}) for note in new["note"]] == [marked, False]


@pytest.mark.parametrize("options", [{"prune": False}, {"multiway": True}])
def test_rare_categories_are_answered_as_they_were_learnt(table, options):
    tree = encina.grow(table, "pay>3200", **options)
    nodes = tree.to_frame()
    reached = np.bincount(tree.apply(table), minlength=len(nodes))
    assert reached.tolist() == (nodes["rows"] * nodes["leaf"]).to_list()
    exported = {}
    exec(tree.export("python"), exported)
    rows = pl.concat([table, table.head(40).with_columns(note=pl.lit("new"))])
    assert [exported["predict"](row) for row in rows.to_dicts()] == tree.predict(rows).tolist()


def test_a_pickle_holds_no_value_from_beside_a_threshold():
    values = np.random.default_rng(0).normal(size=60)
    tree = encina.grow({"x": values, "y": values > 0}, "y")
    tree.predict({"x": values})
    pickled = pickle.dumps(tree)
    assert tree.n_leaves == 2
    assert not [value for value in values if value.tobytes() in pickled]

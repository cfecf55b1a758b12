"""The printed rule is the model: read the text as a person would, and compare with `predict`."""

import re

import numpy as np
import pytest

import encina

COLOURS = ["red", "green", "blue", "grey", "pink"]
LINE = re.compile(r"(?P<margin>[│ ]*)[├└]─ (?P<answer>.+?)(?P<star>\*?) → (?P<rest>.*)")


def random_rows(random, rows, colours, blanks):
    def holed(values, share):
        return [None if random.random() < share else value for value in values.tolist()]

    return {
        "whole": holed(random.integers(0, 12, rows), blanks),
        "real": holed(random.normal(size=rows).round(2), blanks),
        "colour": holed(random.choice(colours, rows), blanks),
        "size": holed(random.choice(["S", "M", "L"], rows), blanks / 2),
    }


def random_tree(seed):
    random = np.random.default_rng(seed)
    table = random_rows(random, 90, COLOURS, blanks=0.15 * (seed % 2))
    table["y"] = random.choice(["a", "b", "c"][: 2 + seed % 3 // 2], 90).tolist()
    options = {"multiway": seed % 4 >= 2, "max_depth": 6, "prune": False, "assess": False}
    return encina.grow(table, "y", **options), table, random


def cases(table):
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def named(text):
    return re.split(", | or ", text)


def holds(condition, row):
    """Whether one printed condition is true of a row."""
    condition = condition.removeprefix("(").removesuffix(")")
    column = next(word for word in condition.split() if word in row)
    value = row[column]
    if value is None:
        return condition.endswith((" or blank", " is blank")) or " is blank or " in condition
    condition = condition.removesuffix(" or blank").replace(" blank or other", " other")
    if condition.endswith(" blank"):
        return " is not " in condition
    if found := re.fullmatch(r"\w+ (=|!=|is other than) (.+)", condition):
        return (value in named(found[2])) == (found[1] == "=")
    low = re.match(r"(\S+) <= ", condition) or re.search(r">= (\S+)", condition)
    high = re.search(r" < (\S+)", condition)
    return (not low or value >= float(low[1])) and (not high or value < float(high[1]))


def read_outline(text):
    root = {"text": text.splitlines()[2], "branches": []}
    path = [root]
    for line in filter(None, map(LINE.fullmatch, text.splitlines())):
        node = {
            "answer": line["answer"],
            "star": line["star"],
            "text": line["rest"],
            "branches": [],
        }
        del path[len(line["margin"]) // 3 + 1 :]
        path[-1]["branches"].append(node)
        path.append(node)
    return root


def follow(node, row):
    while branches := node["branches"]:
        question = node["text"].split("?")[0]
        value = row[question.split()[0]]
        if question in row:
            answer = "(blank)" if value is None else value
        elif value is None and "is blank" not in question:
            answer = "or blank"
        elif value == "teal":
            answer = "no" if "is blank" in question else "new"
        else:
            answer = "yes" if holds(question, row) else "no"
        fitting = [branch for branch in branches if answer in branch["answer"].split(", ")]
        node = fitting[0] if fitting else max(branches, key=size_with_star)
    return node["text"].split()[0]


def size_with_star(branch):
    return bool(branch["star"]), int(re.search(r"(\d+)(?: rows?)?\)", branch["text"])[1])


@pytest.mark.parametrize("seed", range(24))
def test_the_outline_predict_and_a_reloaded_tree_agree(seed, tmp_path):
    tree, _table, random = random_tree(seed)
    rows = random_rows(random, 150, [*COLOURS, "teal"], blanks=0.2)
    outline = read_outline(tree.export("text"))
    by_hand = [follow(outline, row) for row in cases(rows)]
    tree.save(tmp_path / "tree.json")
    assert list(tree.predict(rows)) == by_hand
    assert list(encina.load(tmp_path / "tree.json").predict(rows)) == by_hand


@pytest.mark.parametrize("seed", range(24))
def test_exactly_one_rule_fits_each_training_row_and_gives_its_answer(seed):
    tree, table, _random = random_tree(seed)
    rules = re.findall(r"If (.+) → (\w)  \(\d+ of (\d+)\)", tree.export("rules"))
    assert len(rules) == tree.n_leaves
    fitted = []
    for row, answer in zip(cases(table), tree.predict(table), strict=True):
        (rule,) = [r for r in rules if all(holds(part, row) for part in r[0].split(" and "))]
        assert rule[1] == answer
        fitted.append(rule)
    assert [fitted.count(rule) for rule in rules] == [int(rule[2]) for rule in rules]


@pytest.mark.filterwarnings("ignore::encina.EncinaWarning")
@pytest.mark.parametrize("seed", range(12))
def test_reasons_are_true_of_their_row_and_ignore_the_others(seed):
    tree, _table, random = random_tree(seed)
    rows = random_rows(random, 60, [*COLOURS, "teal"], blanks=0.2)
    for row, reason in zip(cases(rows), tree.explain(rows), strict=True):
        parts = re.sub(r"(?<! and) \([^()]*\)", "", reason.rsplit(": ", 1)[0]).split(" and ")
        assert all(holds(part, row) for part in parts), (row, reason)
        columns = [next(word for word in re.findall(r"\w+", part) if word in row) for part in parts]
        assert len(set(columns)) == len(columns)
        assert tree.explain({name: [value] for name, value in row.items()}) == [reason]


def test_repeated_conditions_merge():
    table = {"G1": [6, 7, 8, 10, 11, 12], "y": list("aabbaa")}
    tree = encina.grow(table, "y", prune=False)
    assert tree.explain({"G1": [9]}) == ["8 <= G1 < 11: 2 of 2 such rows had y = b"]

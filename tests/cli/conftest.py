import pytest
from terminal import output, write_csv


@pytest.fixture
def marks(tmp_path):
    """Sixty pupils. Those with a first mark under 8 fail, and those from 8 to 10 sometimes do."""
    first = [5, 6, 7, 8, 9, 10, 11, 13, 15, 17] * 6
    fails = [mark < 8 or (mark < 11 and row % 20 < 10) for row, mark in enumerate(first)]
    columns = {
        "name": [f"pupil {row}" for row in range(60)],
        "G1": first,
        "group": ["A", "B", "C"] * 20,
        "G3": [(4 if fail else 11) + row % 6 for row, fail in enumerate(fails)],
    }
    return write_csv(tmp_path / "marks.csv", columns)


@pytest.fixture
def tree(marks, tmp_path):
    path = tmp_path / "tree.json"
    output("grow", marks, "-t", "G3<10", "--use", "G1", "--no-prune", "-o", path)
    return path

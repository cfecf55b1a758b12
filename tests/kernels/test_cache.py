"""Compiled code is reused when it is current, never when it is stale, and needs no cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import encina

PROGRAM = """
import numpy as np
from encina.kernels.criteria.classes import fill_terms
terms = np.empty(100_000)
fill_terms(terms, False)
print(terms[4])
"""


@pytest.fixture
def install(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(encina.__file__).parent, tmp_path / "encina", ignore=ignored)


def run(install, program=PROGRAM, **variables):
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    variables = {**inherited, "PYTHONPATH": str(install.parent), **variables}
    command = [sys.executable, "-B", "-c", program]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
    return float(done.stdout), "Compiling" in done.stderr


def test_an_upgrade_of_a_formula_in_another_file_is_compiled_afresh(install):
    assert [run(install), run(install)] == [(8, True), (8, False)]
    formulas = install / "model" / "impurity.py"
    formulas.write_text(formulas.read_text().replace("math.log2(weight)", "math.sqrt(weight * 4)"))
    assert run(install) == (16, True)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_truncated_cache_is_compiled_again(install, suffix):
    run(install)
    (file,) = install.glob(f"kernels/criteria/__pycache__/*.{suffix}")
    file.write_bytes(file.read_bytes()[:40])
    assert [run(install), run(install)] == [(8, True), (8, False)]


def test_a_classroom_table_is_ranked_without_compiling(install):
    program = """
import encina
table = {"hours": [1.5, 2, 7, 9], "bus": list("abab"), "y": list("nnyy")}
print(encina.rank(table, "y")[0].gain)
"""
    assert run(install, program) == (1, False)


def test_it_works_with_nowhere_to_keep_a_cache(install):
    # A file where each folder should go stops even the superuser.
    blocked = install / "kernels" / "criteria" / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(blocked))
    assert [run(install, **homes), run(install, **homes)] == [(8, True), (8, True)]


def test_a_worksheet_is_made_without_compiling(install, tmp_path):
    program = f"""
from click.testing import CliRunner
from encina.cli import main
result = CliRunner().invoke(main, ["lesson", "-o", {str(tmp_path / "sheets")!r}])
print(result.exit_code + ("Compiling" in result.stderr))
"""
    assert run(install, program) == (0, False)
    assert not list(install.rglob("*.nbc"))

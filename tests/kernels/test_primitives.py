"""What the kernels' own compiler emits, against NumPy."""

import os
import subprocess
import sys

import numpy as np
import pytest

from encina.kernels.arrays import Marks
from encina.kernels.trees.partitioning import partition_lines

PARTITIONS = f"import runpy; runpy.run_path({__file__!r})['check_partitions']()"
BEFORE_THE_START = """
import numpy as np
from encina.kernels.routing import trace_paths
ends = np.full(20_000, -1, np.int32)
trace_paths(ends[:9] + 1, ends, np.arange(20_001), np.zeros(9, np.int64), ends.copy())
"""


def check_partitions():
    random = np.random.default_rng(0)
    for rows in (5_000, *range(35)):
        marked = random.random(5_000) < random.random()
        lines = np.array([random.permutation(10_000) for _line in range(2)], np.uint32)
        wanted = lines.copy()
        for line in wanted[:, 3 : 3 + rows]:
            line[:] = line[marked[line >> 1].argsort(stable=True)]
        as_bytes, as_bits = marked.view(np.uint8), np.packbits(marked, bitorder="little")
        for marks in (Marks(as_bytes, packed=False), Marks(as_bits, packed=True)):
            found = lines.copy()
            partition_lines(found, 3, 3 + rows, marks, np.empty(rows + 8, np.uint32))
            assert (found == wanted).all()


def run(script, folder, **settings):
    own = {"NUMBA_CACHE_DIR": str(folder), "NUMBA_DISABLE_JIT": "0", **settings}
    return subprocess.run(
        [sys.executable, "-c", script], env=os.environ | own, capture_output=True, text=True
    )


def test_marked_rows_move_to_the_end_in_order_and_no_others_move():
    check_partitions()


def test_so_they_do_on_a_processor_with_no_wide_vectors(tmp_path):
    done = run(PARTITIONS, tmp_path, NUMBA_CPU_NAME="generic")
    assert done.returncode == 0, done.stderr
    assert list(tmp_path.rglob("*partition_lines*.nbi"))


@pytest.mark.parametrize("script", [BEFORE_THE_START, BEFORE_THE_START.replace("-1,", "9,")])
def test_checking_bounds_finds_an_index_past_either_end(script, tmp_path):
    assert "index is out of bounds" in run(script, tmp_path, NUMBA_BOUNDSCHECK="1").stderr

"""Time reading a simulated CSV, clean and as a Spanish Excel saves it, against bare Polars.

    python benchmarks/reading.py [--rows 1000000] [--memory]

Encina's time covers decoding, finding the table and typing every column.
With --memory, it also measures peak memory at that many rows and at ten times as many (Linux).
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from encina import table

TARGETS = {"clean": 2, "Spanish": 4}
BLOCK = 250_000
# Not getrusage, whose peak starts from that of the parent process.
PEAK = """
import sys
from encina import table
read = table.read(sys.argv[1])
read.columns(read.names)
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024)
"""


def simulated(rows, seed):
    """Twelve measurements, four counts, three text columns and a date."""
    random = np.random.default_rng(seed)
    towns = pl.Series(["Málaga", "León", "A Coruña", "Cádiz", "San Sebastián", "Soria"])
    days = np.datetime64("2020-01-01") + random.integers(0, 2000, rows)
    return pl.DataFrame(
        {f"medida_{i}": random.normal(50, 20, rows).round(2 + i % 4) for i in range(12)}
        | {f"cuenta_{i}": random.integers(0, 10 ** (i + 1), rows) for i in range(4)}
        | {f"ciudad_{i}": towns.gather(random.integers(0, len(towns), rows)) for i in range(3)}
        | {"día": days}
    )


def write(path, rows, spanish):
    style = {"separator": ";", "decimal_comma": True, "date_format": "%d/%m/%Y"}
    with path.open("wb") as file:
        for start in range(0, rows, BLOCK):
            block = simulated(min(BLOCK, rows - start), seed=start)
            if spanish:
                text = block.write_csv(include_header=not start, line_terminator="\r\n", **style)
                file.write(text.encode("cp1252"))
            else:
                file.write(block.write_csv(include_header=not start).encode())
    return path


def typed(path):
    read = table.read(path)
    return read.columns(read.names)


def best_times(jobs, repeats=5):
    """The jobs take turns, so that a busy moment does not favour one."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def compare_speed(folder, rows):
    clean = write(folder / "clean.csv", rows, spanish=False)
    spanish = write(folder / "spanish.csv", rows, spanish=True)
    for one, other in zip(typed(clean), typed(spanish), strict=True):
        assert (one.dtype, one.categories) == (other.dtype, other.categories), one.name
        np.testing.assert_array_equal(one.values, other.values)
    best = best_times(
        {
            "polars": lambda: pl.read_csv(clean),
            "clean": lambda: typed(clean),
            "Spanish": lambda: typed(spanish),
        }
    )
    print(f"{rows:,} x 20, bare polars.read_csv of the clean file: {best['polars']:.3f} s")
    for name, target in TARGETS.items():
        ratio = best[name] / best["polars"]
        print(f"{name:8} {best[name]:.3f} s, {ratio:.2f} times as long (target: at most {target})")
    return all(best[name] <= target * best["polars"] for name, target in TARGETS.items())


def compare_memory(folder, rows):
    for name in TARGETS:
        for size in (rows, 10 * rows):
            path = write(folder / "memory.csv", size, spanish=name == "Spanish")
            peak = int(subprocess.check_output([sys.executable, "-c", PEAK, path]))
            ratio = peak / path.stat().st_size
            print(f"{name:8} {size:>12,} rows: peak {peak / 1e6:,.0f} MB, {ratio:.1f} x the file")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--memory", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = compare_speed(Path(folder), arguments.rows)
        if arguments.memory:
            compare_memory(Path(folder), arguments.rows)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

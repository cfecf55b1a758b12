"""Time every interface beside its peers, in one run.

    python benchmarks/speed.py [--data DATA] [--quick] [--only everyday,small] [--write]

DATA adds the races on real tables. --quick uses a tenth of the rows, so its ratios are not the
targets'. --write puts the table and chart into docs/.
"""

import argparse
import html
import math
import platform
import re
import warnings
from importlib.metadata import distributions
from pathlib import Path

import everyday
import processes
import races

from encina.runtime.threads import usable_cpus

DOCS = Path(__file__).resolve().parents[1] / "docs"
HEADING = "| Work | Encina | Against | Theirs | Ratio |\n|---|--:|---|--:|--:|"
# What `--only everyday` stands for.
EVERYDAY = [*everyday.RACES, *processes.RACES[1:]]


def amount(value, unit):
    if unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{value:.3g} {unit}" if value < 999 else f"{value:.0f} {unit}"


def line(result):
    cells = (
        result.work,
        amount(result.ours, result.unit),
        result.peer,
        amount(result.theirs, result.unit),
        f"{result.ratio:.{0 if result.ratio >= 20 else 1}f}×" + " as much" * result.at_most,
    )
    return f"| {' | '.join(cells)} |"


def hardware():
    cpus = Path("/proc/cpuinfo")
    named = cpus.exists() and re.search(r"model name\s*: (.*)", cpus.read_text())
    packages = (
        "numba",
        "numpy",
        "polars",
        "scikit-learn",
        "scikit-learn-intelex",
        "lightgbm",
        "ydf",
    )
    versions = {one.name.replace("_", "-"): one.version for one in distributions()}
    return (
        f"{usable_cpus()} cores of {named[1] if named else platform.machine()}, "
        f"{platform.system()}, Python {platform.python_version()}, "
        + ", ".join(f"{name} {versions[name]}" for name in packages if name in versions)
        + "."
    )


def chart(results):
    """Bars of how many times as fast, on a log scale."""
    faster = [result for result in results if not result.at_most]
    left, decade, step = 470, 130, 20
    height = step * len(faster) + 40

    def across(ratio):
        return left + decade * math.log10(max(ratio, 1))

    parts = [f'<rect width="900" height="{height}" fill="#fff"/>']
    for ratio in (1, 10, 100, 1000):
        parts.append(f'<path d="M{across(ratio):.0f} 22V{height - 8}" stroke="#ddd"/>')
        parts.append(f'<text x="{across(ratio):.0f}" y="16" text-anchor="middle">{ratio}×</text>')
    for place, result in enumerate(faster):
        y, end = 28 + step * place, across(result.ratio)
        name = html.escape(f"{result.work} / {result.peer.split(',')[0]}".replace("`", ""))
        parts += [
            f'<text x="{left - 8}" y="{y + 11}" text-anchor="end">{name}</text>',
            f'<rect x="{left}" y="{y}" width="{end - left:.0f}" height="14" fill="#2b6a8f"/>',
            f'<text x="{end + 5:.0f}" y="{y + 11}">{result.ratio:.1f}</text>',
        ]
    frame = f'viewBox="0 0 900 {height}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])


def write(results):
    page = DOCS / "benchmarks.md"
    table = "\n".join(
        ["<!-- speed -->", hardware(), "", HEADING, *map(line, results), "<!-- end -->"]
    )
    page.write_text(
        re.sub(r"(?s)<!-- speed -->.*?<!-- end -->", table, page.read_text("utf-8")), "utf-8"
    )
    (DOCS / "images" / "speed.svg").write_text(chart(results), "utf-8")


def main():
    groups = {group.__name__: group for group in (*everyday.RACES, *races.RACES, *processes.RACES)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", default=",".join(groups), help="default: %(default)s")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(hardware(), HEADING, sep="\n\n")
    results = []
    names = arguments.only.replace("everyday", ",".join(group.__name__ for group in EVERYDAY))
    for name in names.split(","):
        for result in groups[name](10 if arguments.quick else 1, arguments.data):
            missed = "" if result.met else f" misses its target of {result.target:g}×"
            print(line(result) + missed, flush=True)
            results.append(result)
    if arguments.write:
        write(results)


if __name__ == "__main__":
    main()

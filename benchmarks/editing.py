"""How long an edit takes to show: `python benchmarks/editing.py [ROWS ...]`.

Each time is from sending the edit to a real server until its new page has arrived, so it includes
ranking the chosen node, scoring the tree and drawing it. The last is taken inside Chromium, from
the click until the new page is painted. The table is simulated: eight numbers, two columns of
categories, and two classes.
"""

import io
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import NAMES, installed, settle
from served import Client, serving

ROUNDS = 5
# A task queued in an animation frame runs once that frame is painted.
CLICK_TO_PAINT = """button => new Promise(done => {
  const start = performance.now();
  const painted = () => setTimeout(() => done(performance.now() - start));
  document.addEventListener("encina:page", () => requestAnimationFrame(painted), {once: true});
  button.click();
})"""


def table(rows):
    random = np.random.default_rng(0)
    numbers = random.normal(size=(8, rows)).round(3)
    kinds = random.integers(0, 6, (2, rows))
    signal = numbers[0] + numbers[1] * (kinds[0] < 3) + numbers[2] ** 2 / 2
    columns = {f"x{at}": column for at, column in enumerate(numbers)}
    columns |= {f"kind{at}": np.array([*"abcdef"])[codes] for at, codes in enumerate(kinds)}
    columns["outcome"] = np.where(signal + random.normal(size=rows) > 1, "high", "low")
    pl.DataFrame(columns).write_parquet(file := io.BytesIO())
    return file.getvalue()


def measure(client, tab, rows):
    work = client.upload({"table.parquet": table(rows)}).work
    bench, times = f"{work}/build", defaultdict(list)
    page = client.get(bench)

    def timed(name, action):
        nonlocal page
        start = time.perf_counter()
        reply = action()
        times[name].append(1000 * (time.perf_counter() - start))
        assert reply.status == 200 and 'role="alert">' not in reply.text, reply.words
        page = page if "/try" in reply.path else reply

    def edit(name, **fields):
        revision = page.attributes(r'name="revision" value="(\d+)"')[0]
        timed(name, lambda: client.post(f"{bench}/edit", revision=revision, **fields))

    for turn in range(ROUNDS):
        # A new threshold each time, so that no node below it has been ranked before.
        root = {"column": "x0", "cut": 90 + 5 * turn}
        edit("cut the root", action="prune")
        edit("split the root", action="split", **root)
        timed("choose a new node", lambda: client.get(f"{bench}?at=0"))
        timed("open another column", lambda: client.get(f"{bench}?at=0&column=x5"))
        timed("drag a threshold", lambda: client.get(f"{bench}/try?at=0&column=x5&cut=70"))
        edit("split that node", action="split", at="0", column="kind0")
        edit("move the root's threshold", action="split", **root | {"cut": 91 + 5 * turn})
        edit("undo", action="undo")
        edit("size slider", action="resize", depth=4 + turn)
        edit("undo", action="undo")
        edit("grow from a quarter of the rows", action="grow", at="0.0")
    for turn in range(ROUNDS):
        page = client.get(bench)  # the tab's edits outdate this one's
        edit("cut the root", action="prune")
        tab.goto(f"http://{client.host}{bench}?column=x{turn}")
        settle(tab)
        times["split the root, click to paint"].append(
            tab.locator("#split").evaluate(CLICK_TO_PAINT)
        )
    client.post(f"{work}/close")
    return times


def main(sizes):
    with serving() as app, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed("Chromium", *NAMES))
        client, tab = Client(app.address), browser.new_page()
        tab.goto(app.address)
        measure(client, tab, 2_000)  # loads the kernels and the templates
        found = [measure(client, tab, rows) for rows in sizes]
    print("| Milliseconds, median (worst) |", " | ".join(f"{rows:,} rows" for rows in sizes), "|")
    print("|---|" + "--:|" * len(sizes))
    for name in found[0]:
        cells = (f"{statistics.median(one[name]):.0f} ({max(one[name]):.0f})" for one in found)
        print(f"| {name.capitalize()} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [10_000, 1_000_000])

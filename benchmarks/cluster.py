"""Encina on a local Dask cluster: against Spark, against the exact tree, and at scale.

    python benchmarks/cluster.py spark       # 5,000,000 x 20 from Parquet, beside Spark MLlib
    python benchmarks/cluster.py accuracy    # 1,000,000 rows, beside the exact tree in memory
    python benchmarks/cluster.py scale       # up to 50,000,000 x 20, two workers of 1.5 GB

The tables are simulated, written to a temporary folder and deleted afterwards.
"""

import argparse
import logging
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

COLUMNS, DEPTH, WORKERS = 20, 8, 2
ROWS_A_FILE = 250_000
NAMES = [f"x{i}" for i in range(COLUMNS)]
UNPRUNED = {"max_depth": DEPTH, "prune": False, "assess": False}


def simulated(rows, seed):
    """Like scikit-learn's make_classification, but any number of files share one distribution."""
    import numpy as np
    import polars as pl

    shape, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    centres, mixes = shape.choice([-1.0, 1.0], (4, 10)), shape.uniform(-1, 1, (4, 10, 10))
    x, cluster = random.standard_normal((rows, COLUMNS)), random.integers(4, size=rows)
    for one in range(4):
        x[cluster == one, :10] = x[cluster == one, :10] @ mixes[one] + centres[one]
    x[:, 10:12] = x[:, :10] @ shape.uniform(-1, 1, (10, 2))
    y = np.where(random.random(rows) < 0.01, random.integers(2, size=rows), cluster % 2)
    return pl.DataFrame(x, NAMES).with_columns(y=y)


@contextmanager
def parquet_folder(rows):
    needed, free = rows * COLUMNS * 8, shutil.disk_usage(tempfile.gettempdir()).free
    if 1.5 * needed > free:
        sys.exit(f"This needs {1.5 * needed / 1e9:.0f} GB in {tempfile.gettempdir()}.")
    with tempfile.TemporaryDirectory() as folder:
        for number in range(rows // ROWS_A_FILE):
            path = Path(folder, f"{number:04}.parquet")
            simulated(ROWS_A_FILE, number).write_parquet(path, compression="snappy")
        yield Path(folder)


def grow(source, **options):
    from encina import Tree
    from encina.options import Options, Reading
    from encina.sources import OnCluster

    return Tree(OnCluster(source, Reading()).fit(Options(target="y", **options)))


@contextmanager
def cluster(memory_limit="auto"):
    from distributed import Client

    from encina.distributed.cluster import local_cluster

    with local_cluster(WORKERS, memory_limit) as workers, Client(workers) as client:
        yield client


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def spark_tree(session, folder):
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorAssembler

    rows = VectorAssembler(inputCols=NAMES, outputCol="features").transform(
        session.read.parquet(str(folder))
    )
    learner = DecisionTreeClassifier(labelCol="y", impurity="entropy", maxDepth=DEPTH, maxBins=255)
    return learner.fit(rows.select("features", "y"))


def spark_session():
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    return SparkSession.builder.master(f"local[{WORKERS}]").config(map=settings).getOrCreate()


def against_spark(rows):
    with parquet_folder(rows) as folder:
        # Compile the kernels, as any earlier run on this machine would have.
        with cluster():
            grow(folder / "0000.parquet", max_depth=2)
        began = time.perf_counter()
        with cluster():
            start_up = time.perf_counter() - began
            ours, tree = timed(lambda: grow(folder, **UNPRUNED))
            judged, _tree = timed(lambda: grow(folder, max_depth=DEPTH))
        their_start_up, session = timed(spark_session)
        theirs, model = timed(lambda: spark_tree(session, folder))
        their_leaves = (model.numNodes + 1) // 2
        session.stop()
    print(f"{rows:,} x {COLUMNS} from Parquet, depth {DEPTH}, reading included")
    print(f"Spark MLlib: {theirs:.1f} s, {their_leaves} leaves (+{their_start_up:.1f} s to start)")
    print(f"Encina: {ours:.1f} s, {tree.n_leaves} leaves (+{start_up:.1f} s to start)")
    whole = (theirs + their_start_up) / (ours + start_up)
    print(f"Encina is {theirs / ours:.1f} times as fast; {whole:.1f} times with both start-ups")
    print(f"Encina, also pruned and scored: {judged:.1f} s, {theirs / judged:.1f} times as fast")


def against_exact(rows):
    import encina

    fresh = simulated(1_000_000, seed=10**6)
    print(f"{rows:,} x {COLUMNS}; accuracy on {len(fresh):,} other rows")
    with parquet_folder(rows) as folder, cluster():
        for name, options in [(f"unpruned, depth {DEPTH}", UNPRUNED), ("defaults", {})]:
            seconds, binned = timed(lambda options=options: grow(folder, **options))
            trees = {"exact": encina.grow(folder, target="y", **options), "binned": binned}
            scores = {kind: 100 * tree.evaluate(fresh).accuracy for kind, tree in trees.items()}
            told = [f"{k} {scores[k]:.2f}% ({tree.n_leaves} leaves)" for k, tree in trees.items()]
            gap = scores["binned"] - scores["exact"]
            print(f"{name}: {', '.join(told)}; {gap:+.2f} points; {seconds:.1f} s on the cluster")


class Traffic(logging.Handler):
    """The bytes of sums that workers made at each level."""

    def __init__(self):
        super().__init__()
        self.by_depth = Counter()

    def emit(self, record):
        depth, _nodes, size = record.args
        self.by_depth[depth] += size


def worker_peak(dask_worker):
    """The worker's peak memory, and the bytes that it has spilled to disk."""
    import resource

    spilled = sum(
        amount
        for key, amount in dask_worker.digests_total.items()
        if isinstance(key, tuple) and key[-2:] == ("disk-write", "bytes")
    )
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024, spilled


def at_scale(rows):
    logger = logging.getLogger("encina.distributed")
    logger.setLevel(logging.DEBUG)
    with parquet_folder(rows) as folder, cluster("1.5GB") as client:
        grow(folder / "0000.parquet", **UNPRUNED)
        files, workers = sorted(folder.iterdir()), set(client.nthreads())
        for share in (10, 2, 1):
            part = folder / f"1-in-{share}"
            part.mkdir()
            for path in files[: len(files) // share]:
                (part / path.name).hardlink_to(path)
            logger.addHandler(traffic := Traffic())
            before = sum(client.run(time.process_time).values())
            seconds, tree = timed(lambda part=part: grow(part, **UNPRUNED))
            busy = sum(client.run(time.process_time).values()) - before
            logger.removeHandler(traffic)
            count = tree.model.rows(0)
            print(f"{count:,} rows: {seconds:.1f} s, {seconds / count * 1e6:.2f} s a million")
            print(f"  workers' processor time: {busy / count * 1e6:.2f} s a million")
            print("  MB by level:", *(f"{size / 1e6:.1f}" for size in traffic.by_depth.values()))
        for peak, spilled in client.run(worker_peak).values():
            print(f"A worker's peak: {peak / 1e9:.2f} GB; spilled to disk: {spilled / 1e9:.2f} GB")
        print("Workers restarted:", len(set(client.nthreads()) - workers))


RUNS = {
    "spark": (against_spark, 5_000_000),
    "accuracy": (against_exact, 1_000_000),
    "scale": (at_scale, 50_000_000),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("run", choices=RUNS)
    parser.add_argument("--rows", type=int, help=f"a multiple of {ROWS_A_FILE:,}")
    arguments = parser.parse_args()
    run, rows = RUNS[arguments.run]
    run(arguments.rows or rows)

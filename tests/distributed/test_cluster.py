import os
import socket
from types import SimpleNamespace

import dask.dataframe as dd
import polars as pl
import psutil
import pytest
from distributed import Client, LocalCluster
from spread import continuous, few_values, on_cluster, written
from terminal import output, record, refusal

import encina
from encina import distributed
from encina.distributed import cluster
from encina.errors import EncinaError
from encina.model import saved
from encina.runtime import notices
from encina.runtime.language import speaking


class Killer(notices.Listener):
    """Kills a worker that holds rows, once the second level has begun."""

    def __init__(self, client):
        self.client, self.killed = client, None

    def progress(self, task, done, total):
        if task == "Growing level 2" and not self.killed:
            held = self.client.has_what()
            address = max(held, key=lambda worker: len(held[worker]))
            self.killed = self.client.run(os.getpid, workers=[address])[address]
            psutil.Process(self.killed).kill()


def test_the_tree_is_the_same_with_two_workers_with_one_killed_and_with_one(tmp_path):
    # A numeric target, as sums of floats are the ones that order could change.
    folder, options = written(continuous(6000), tmp_path, 6), {"target": "a", "max_depth": 4}
    with cluster.local_cluster(2) as workers, Client(workers) as client:
        expected = saved.dumps(on_cluster(folder, **options))

        with notices.heard_by(killer := Killer(client)):
            assert saved.dumps(on_cluster(folder, **options)) == expected
        assert not psutil.pid_exists(killer.killed)

        client.wait_for_workers(2)
        workers.scale(1)
        workers.sync(workers._correct_state)
        assert len(client.nthreads()) == 1
        assert saved.dumps(on_cluster(folder, **options)) == expected


def test_a_local_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    sockets = [each for one in (psutil.Process(), *processes) for each in one.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_the_commands_work_on_a_folder(client, tmp_path):
    frame, tree = continuous(3000), tmp_path / "tree.json"
    there = (written(frame, tmp_path / "table"), "--scheduler", client.scheduler.address)
    assert record("rank", *there, "--target", "y")["recommended"] == "a"
    assert "bins" in output("grow", *there, "--target", "y", "--max-depth", 2, "-o", tree)
    assert record("evaluate", tree, *there) == record("evaluate", tree, there[0])
    output("predict", tree, *there, "-o", tmp_path / "answers")
    answers = pl.read_parquet(tmp_path / "answers")
    assert answers["prediction"].to_list() == encina.load(tree).predict(frame).tolist()
    assert "--top" in refusal("predict", tree, *there, "--top", 3)
    assert "--jobs" in refusal("rank", *there, "--target", "y", "--jobs", 2)


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with (
            pytest.raises(EncinaError, match=f"No Dask scheduler answers at {address}"),
            distributed.connect(address),
        ):
            pytest.fail("It connected.")


def test_a_cluster_without_workers_is_not_waited_on_for_ever(monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_FOR_A_WORKER", 0.2)
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=0, **private) as empty,
        Client(empty),
        pytest.raises(EncinaError, match="no workers"),
    ):
        cluster.Cluster()


def test_workers_with_another_version_are_refused(client, monkeypatch):
    monkeypatch.setattr(cluster, "metadata", SimpleNamespace(version=lambda name: os.getpid()))
    with pytest.raises(EncinaError, match="Install it on every worker"):
        cluster.Cluster()


def test_a_dask_dataframe_needs_a_client():
    with pytest.raises(EncinaError, match="Client"):
        encina.rank(dd.from_pandas(few_values(20).to_pandas()), target="grade")


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_files_that_disagree_are_named(client, tmp_path, suffix):
    frame = continuous(60)
    written(frame, tmp_path, 2, suffix)
    write = getattr(pl.DataFrame, f"write_{suffix}")
    write(frame.select("y", other="b"), tmp_path / f"2.{suffix}")
    with pytest.raises(EncinaError, match=rf"0\.{suffix} and 2\.{suffix} cannot be one table"):
        on_cluster(tmp_path, target="y")


def test_parquet_files_whose_types_disagree_are_named(client, tmp_path):
    written(frame := continuous(60), tmp_path, 2)
    frame.with_columns(b=pl.lit("high")).write_parquet(tmp_path / "2.parquet")
    with pytest.raises(EncinaError, match=r"b holds numbers in 0\.parquet but text in 2\."):
        on_cluster(tmp_path, target="y")
    with speaking("es"), pytest.raises(EncinaError, match="b tiene números"):
        on_cluster(tmp_path, target="y")


def test_mistakes_are_refused_by_name(client, tmp_path):
    folder = written(continuous(60), tmp_path / "table")
    for source, options, message in [
        (tmp_path / "missing", {}, "There is no file"),
        ("-", {}, "scheduler needs files"),
        (folder, {"search": True}, "search needs all the rows"),
        (folder, {"criterion": "poisson"}, "poisson.* needs all the rows"),
        (folder, {"target": "yy"}, 'Did you mean "y"'),
        (folder, {"weight": "a"}, "not negative"),
    ]:
        with pytest.raises(EncinaError, match=message):
            on_cluster(source, **{"target": "y", **options})
    (folder / "1.parquet").write_bytes((folder / "1.parquet").read_bytes()[:-20])
    with pytest.raises(EncinaError, match=r"1\.parquet as Parquet"):
        on_cluster(folder, target="y")

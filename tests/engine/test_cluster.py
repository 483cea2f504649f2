"""A real Dask scheduler and two worker processes, on this machine's loopback address."""

import os
import signal
import socket

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import stressbench
from stressbench.engine import cluster
from stressbench.engine.execute import Executor
from tests.tables import table_of

MODELS = {
    "knn": {"type": "knn", "search": {"n_neighbors": [1, 5]}},
    "forest": {"type": "random_forest", "n_estimators": 5},
}


@pytest.mark.slow
def test_a_cluster_gives_the_local_predictions_though_a_worker_is_killed(cohort, monkeypatch, tmp_path):
    cohort.to_csv("t.csv", index=False)
    config = {"dataset": table_of(cohort, path="t.csv"), "models": MODELS, "splits": ["loso"]}
    local = stressbench.run(config, out="local", jobs=1, report=False)
    store, victims = Executor._store, []

    def store_and_kill(self, outcomes):
        store(self, outcomes)
        if victims:
            os.kill(victims.pop(), signal.SIGKILL)
            # From here on, neither a surviving nor a restarted worker could read the data from disk.
            (tmp_path / "t.csv").unlink()

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "env": {"STRESSBENCH_CACHE": "on-worker"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers, Client(workers) as client:
        victims.append(min(client.run(os.getpid).values()))
        monkeypatch.setattr(Executor, "_store", store_and_kill)
        remote = stressbench.run(config, out="remote", scheduler=workers.scheduler_address, report=False, fresh=True)
        assert not any(name.startswith("stressbench") for name in workers.scheduler.worker_plugins)
    assert not victims
    assert not (tmp_path / "on-worker").exists()
    assert not remote.folds["cached"].any()
    pd.testing.assert_frame_equal(remote.predictions, local.predictions)


def test_an_absent_scheduler_is_named_and_nothing_is_written(cohort, monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # bound but not listening, so the port is ours and refuses
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(stressbench.UserError, match="cannot reach a Dask scheduler"):
            stressbench.run({"dataset": table_of(cohort), "models": ["knn"]}, scheduler=address)
    assert not (tmp_path / "results").exists()

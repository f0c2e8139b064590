"""Training on a real Dask scheduler, with two worker processes on loopback."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client

import ml
from ml.data import cluster as spreading
from ml.errors import ClusterError
from tests.helpers import free_port, running, wait_for

pytestmark = pytest.mark.slow

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def dask(tmp_path):
    """Start a Dask process."""
    with ExitStack() as processes:

        def start(*arguments):
            command = [Path(sys.executable).with_name("dask"), *map(str, arguments), *LOOPBACK]
            env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
            process = processes.enter_context(subprocess.Popen(command, env=env))
            processes.callback(process.kill)
            return process

        yield start


@pytest.fixture
def scheduler(dask):
    port = free_port()
    dask("scheduler", "--port", port)
    with Client(f"tcp://127.0.0.1:{port}", timeout=90, set_as_default=False) as client:
        yield client


def figures(report):
    blend, ranking = report["models"]["blend"], report["ranking"]
    return [blend["auc"], blend["rmse"], report["models"]["naive_bayes"]["auc"], ranking["ndcg"]]


def test_it_gives_one_machines_figures_though_a_worker_is_killed(dask, scheduler, home, model):
    address = scheduler.scheduler.address
    doomed, _ = (dask("worker", address, "--nthreads", 1, "--no-nanny") for _ in range(2))
    scheduler.wait_for_workers(2, timeout=90)
    with running("train", "--home", home, "--cluster", address) as training:

        def both_hold_partitions():
            assert training.process.poll() is None, training.log
            held = scheduler.has_what().values()
            return all(any("_lay_out" in str(key) for key in keys) for keys in held)

        wait_for(both_hold_partitions, 180)
        doomed.send_signal(signal.SIGKILL)
        assert training.process.wait(300) == 0, training.log
    trained = ml.load_model(home / "models" / (home / "models" / "ACTIVE").read_text().strip())
    assert trained.version != model.version
    assert figures(trained.report) == pytest.approx(figures(model.report), abs=0.002)


def test_a_cluster_with_no_worker_is_an_error(scheduler, sample, monkeypatch):
    monkeypatch.setattr(spreading, "WORKER_WAIT_SECONDS", 1)
    with pytest.raises(ClusterError, match="no worker"):
        ml.train(sample, cluster=scheduler.scheduler.address)


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:9", "ftp://127.0.0.1:9", "127.0.0.1:port"])
def test_a_scheduler_out_of_reach_leaves_the_active_model_alone(home, model, address):
    with running("train", "--home", home, env={"MATINEE_CLUSTER": address}) as training:
        assert training.process.wait(120) == 1
        assert f"Error: Cannot reach a Dask scheduler at {address}" in training.log
        assert "Traceback" not in training.log
    assert (home / "models" / "ACTIVE").read_text().strip() == model.version

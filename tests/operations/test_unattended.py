"""Real servers, with nobody to tend them."""

import os
import re
import signal
import subprocess
import sys
import threading
import time

import httpx2
import pytest
from filelock import FileLock

from app.access import api_key
from app.settings import Settings
from app.store.runs import RunLog
from tests.helpers import STAR_WARS, free_port, serving, wait_for

pytestmark = pytest.mark.slow

AUTO = {"MATINEE_RETRAIN": ""}
QUESTION = {"user_id": 1, "movie_id": STAR_WARS}


def trainers(*servers):
    return [int(pid) for one in servers for pid in re.findall(r"in process (\d+)", one.log)]


def state_of(owner):
    return owner.get("/models").json()["training"]


def test_two_replicas_train_an_empty_home_once_and_again_as_it_fills(
    tmp_path, sample, use_database
):
    use_database()
    ratings = sample.ratings.head(3000).to_dict("records")
    movies = [{"movie_id": movie.movie_id, "title": movie.title} for movie in sample.movies]
    with (
        serving(tmp_path, "--data", "none", env=AUTO) as first,
        serving(tmp_path, "--data", "none", env=AUTO) as second,
    ):
        first.connect()
        owners = [one.connect(api_key(Settings(home=tmp_path))) for one in (first, second)]
        assert "trains by itself" in owners[0].get("/ready").json()["detail"]
        with FileLock(tmp_path / "models" / ".schedule.lock"):  # So both find the same work due.
            owners[0].post("/movies", json={"movies": movies}).raise_for_status()
            owners[1].post("/ratings", json={"ratings": ratings[:1500]}).raise_for_status()
        wait_for(lambda: all(one.get("/ready").is_success for one in owners), 180)
        assert len(trainers(first, second)) == 1

        def versions():
            answers = [one.post("/predict", json=QUESTION).raise_for_status() for one in owners]
            return {answer.json()["model_version"] for answer in answers}

        before = versions()
        owners[0].post("/ratings", json={"ratings": ratings[1500:]}).raise_for_status()
        wait_for(lambda: not versions() & before, 400)
        assert len(trainers(first, second)) == 2
        listed = owners[1].get("/models").json()["items"]
        assert [(one["figures"]["ratings"], one["active"]) for one in listed] == [
            (1500, False),
            (3000, True),
        ]


def test_a_killed_trainer_is_reported_and_the_last_model_goes_on(home, model):
    with serving(home) as server:
        owner = server.connect(api_key(Settings(home=home)))
        assert server.connect().post("/models").status_code == 401
        asked = owner.post("/models")
        assert (asked.status_code, asked.json()["state"]) == (202, "requested")
        wait_for(lambda: state_of(owner)["state"] == "running")
        (trainer,) = trainers(server)
        assert os.getpriority(os.PRIO_PROCESS, trainer) > os.getpriority(os.PRIO_PROCESS, 0)
        os.kill(trainer, signal.SIGKILL)
        wait_for(lambda: "want of memory" in state_of(owner)["detail"])
        assert owner.post("/predict", json=QUESTION).json()["model_version"] == model.version
        assert "matinee_training_failures 1.0" in owner.get("/metrics/prometheus").text
        assert "matinee_training" not in server.connect().get("/metrics/prometheus").text

        owner.post("/models")
        wait_for(lambda: state_of(owner)["state"] == "activated")
        assert state_of(owner)["failures"] == 0

        owner.post("/models")
        wait_for(lambda: len(trainers(server)) == 3)
        server.process.terminate()
        assert server.process.wait(20) == 0
        with pytest.raises(ProcessLookupError):
            os.kill(trainers(server)[-1], 0)


def test_an_empty_home_takes_a_write_as_soon_as_it_answers(tmp_path):
    port = free_port()
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60)
    other_replica = FileLock(tmp_path / "models" / ".start.lock", thread_local=False)
    other_replica.acquire()
    with serving(tmp_path, "--data", "none", "--port", port):
        wait_for((tmp_path / "api-key").exists)
        threading.Timer(2, other_replica.release).start()
        assert client.get("/health").is_success
        key = {"Authorization": f"Bearer {api_key(Settings(home=tmp_path))}"}
        movies = [{"movie_id": "arrival", "title": "Arrival"}]
        assert client.post("/movies", json={"movies": movies}, headers=key).is_success


def test_a_trainer_gives_way_from_its_start_and_all_its_time_counts(home):
    with serving(home) as server:
        owner = server.connect(api_key(Settings(home=home)))
        owner.post("/models")
        (trainer,) = wait_for(lambda: trainers(server))
        seen_at, runs = time.time(), RunLog(home / "models")
        wait_for(lambda: os.getpriority(os.PRIO_PROCESS, trainer) > os.nice(0))
        os.kill(trainer, signal.SIGSTOP)
        assert state_of(owner)["state"] == "requested"
        os.kill(trainer, signal.SIGCONT)
        wait_for(lambda: runs.latest().outcome == "activated", 180)
        wait_for(lambda: runs.latest().started_at < seen_at)


def test_listening_waits_for_no_compiler():
    check = "import sys, app.cli.listening; sys.exit('numba' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", check]) == 0


def test_a_start_does_not_repeat_a_training_that_keeps_killing_it(home):
    (home / "models" / "ACTIVE").unlink()
    RunLog(home / "models").note(outcome="running", started_at=time.time(), failures=2)
    with serving(home, env=AUTO) as server:
        assert "first training failed" in server.connect().get("/ready").json()["detail"]


@pytest.mark.parametrize("workers", [1, 2])
def test_it_answers_from_the_start_and_refuses_no_connection_at_the_handover(tmp_path, workers):
    port = free_port()
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60)
    other_replica = FileLock(tmp_path / "models" / ".start.lock")
    other_replica.acquire()
    options = "--data", "sample", "--port", port, "--workers", workers
    with serving(tmp_path, *options, env={"MATINEE_ROOT_PATH": "/films"}) as server:
        wait_for(lambda: "starting at" in server.log)
        assert client.get("/health").json() == {"status": "ok"}
        assert client.get("/films/health").is_success
        assert client.get("/films/static/api.js").is_success
        assert client.post("/predict", json=QUESTION).status_code == 503
        other_replica.release()
        stages = set()

        def is_ready():
            stages.add((answer := client.get("/ready")).json().get("detail", ""))
            return answer.is_success

        wait_for(is_ready, 180)
        assert any("Fitting on the training ratings" in stage for stage in stages)
        assert client.post("/predict", json=QUESTION).is_success

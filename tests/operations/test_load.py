import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import pytest

from app.access import api_key
from app.settings import Settings
from app.store import users
from app.store.database import Database
from app.store.registry import Registry
from tests.helpers import program, serving, succeed, wait_for
from tests.operations.traffic import REQUESTS_PER_ROUND, assert_consistent, traffic

pytestmark = pytest.mark.slow

STARS = {"rating": 4}


def test_64_clients_on_2_workers(home, use_database):
    use_database("sample")
    with serving(home, "--workers", 2) as server:
        owner = server.connect(api_key(Settings(home=home)))
        with traffic(owner, clients=64) as load:
            time.sleep(30)
        load.assert_flawless()
        load.assert_nothing_lost(owner)
        assert_consistent(Database.open(Settings(home=home)))
        rounds = load.statuses[200] / REQUESTS_PER_ROUND
        print(f"{load.statuses[200]:,} requests, {2 * rounds:,.0f} of them writes")

        metrics = owner.get("/metrics/prometheus").text
        counted = re.search(r'matinee_requests_total{method="PUT".*status="200"} (.*)', metrics)
        assert float(counted[1]) == rounds  # The sum over both workers.


def test_every_worker_switches_models_under_load_and_back(home, model):
    with serving(home, "--workers", 2) as server:
        owner = server.connect(api_key(Settings(home=home)))
        wait_for(lambda: server.log.count("Loaded model") == 2)
        with traffic(owner, clients=4) as load:
            succeed("train", "--home", home)
            trained = Registry(home / "models").version()
            wait_for(lambda: server.log.count(f"Switched to model {trained}") == 2, seconds=10)
            wait_for(lambda: trained in load.versions)
            succeed("models", "activate", model.version, "--home", home)
            wait_for(
                lambda: server.log.count(f"Switched to model {model.version}") == 2, seconds=10
            )
        load.assert_flawless()
        assert load.versions == {model.version, trained}


def test_replicas_that_start_together_import_and_train_once(tmp_path, use_database):
    use_database()
    shared = {"MATINEE_MODELS_DIR": str(tmp_path / "models")}
    with ExitStack() as stack:
        servers = [
            stack.enter_context(serving(tmp_path, "--data", "sample", env=shared)) for _ in "abc"
        ]
        first, *others = [server.connect(api_key(Settings(home=tmp_path))) for server in servers]
        assert sum(server.log.count("Imported sample") for server in servers) == 1
        assert len(Registry(tmp_path / "models").versions()) == 1
        for stars in (2, 5):
            first.put("/users/ada/ratings/1", json={"rating": stars})
            for other in others:
                assert (
                    other.post("/predict", json={"user_id": "ada", "movie_id": 1}).json()["rated"]
                    == stars
                )


def test_waiting_writes_do_not_hold_up_reads(home, use_database):
    use_database("sample")
    with serving(home) as server, ThreadPoolExecutor(60) as pool:
        owner = server.connect(api_key(Settings(home=home)))
        with Database.open(Settings(home=home)).writing() as held:  # As a long import would.
            users.claim(held, map(str, late := range(9000, 9060)))
            writes = [pool.submit(owner.put, f"/users/{n}/ratings/1", json=STARS) for n in late]
            time.sleep(1)
            for path in ("/ready", "/users/1", "/users/1/recommendations", "/movies?q=alien"):
                assert owner.get(path).is_success
            assert not any(write.done() for write in writes)
        assert {write.result().status_code for write in writes} == {200}


def test_a_large_batch_does_not_hold_up_other_requests(home):
    pairs = [{"user_id": n % 1500 + 1, "movie_id": 10_001 + n % 211} for n in range(10_000)]
    with serving(home) as server, ThreadPoolExecutor(1) as pool:
        client = server.connect()
        batch = pool.submit(client.post, "/predict/batch", json={"pairs": pairs})
        while not batch.done():
            client.post("/predict", json=pairs[0])
        assert batch.result().is_success
        assert server.log.partition("/predict/batch")[0].count("POST /predict 200") > 10


def test_promtool_accepts_the_metrics_and_callers_add_no_labels(home, model):
    with serving(home, "--workers", 2) as server:
        client = server.connect()
        for number in range(5):
            httpx2.get(f"{client.base_url}/nowhere-{number}")
            httpx2.get(f"{client.base_url}/users/someone-{number}")
        metrics = client.get("/metrics/prometheus").text
    subprocess.run([program("promtool"), "check", "metrics"], input=metrics, text=True, check=True)
    assert f'matinee_model_info{{version="{model.version}"}} 1.0' in metrics
    assert 'route="/users/{user_id}",status="401"} 5.0' in metrics
    assert not re.search("nowhere|someone", metrics)

import random
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import pytest

from app.access import api_key
from app.settings import Settings
from app.store.database import Database
from app.store.registry import Registry
from tests.helpers import absent, running, serving, succeed, wait_for
from tests.operations.traffic import assert_consistent, traffic

pytestmark = pytest.mark.slow

QUESTION = {"user_id": 1, "movie_id": 1}


def kill_during(stage, seconds, *arguments):
    """Send kill -9 some time after a command reports this stage. Return whether it was running."""
    with running(*arguments) as command:
        wait_for(lambda: stage in command.log)
        time.sleep(seconds)
        return command.process.poll() is None


def test_kill_9_at_8_moments_during_writes(home, use_database):
    use_database("sample")
    rng, key, loads = random.Random(0), api_key(Settings(home=home)), []
    for turn in range(9):
        with serving(home) as server:
            owner = server.connect(key)
            for earlier in loads:
                earlier.assert_nothing_lost(owner)
            if turn < 8:
                with traffic(owner, clients=6, prefix=f"turn{turn}") as load:
                    wait_for(lambda load=load: load.statuses)
                    time.sleep(rng.uniform(0, 0.6))
                    server.kill()
                loads.append(load)
    assert_consistent(Database.open(Settings(home=home)))


def test_kill_9_at_6_moments_during_import(tmp_path):
    rng, source, interrupted = random.Random(0), tmp_path / "ratings.csv", 0
    source.write_text("".join(f"{n // 50},{n % 997},{n % 5 + 1}\n" for n in range(500_000)))
    for turn in range(6):
        home = tmp_path / str(turn)
        kill_during("Storing ratings", rng.uniform(0, 0.5), "import", source, "--home", home)
        with closing(sqlite3.connect(home / "matinee.db")) as database:
            tables = ("ratings", "users", "movies", "sources")
            counts = [database.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables]
        assert counts in ([0, 0, 0, 0], [500_000, 10_000, 997, 1])
        if not counts[0]:
            interrupted, emptied = interrupted + 1, home
    assert interrupted
    with serving(emptied, "--data", source) as server:
        assert server.connect().get("/ready").is_success


def test_kill_9_at_6_moments_during_training(home):
    rng, interrupted = random.Random(0), 0
    for stage, longest in [("Fitting on the training", 1.0), ("Saving", 0.03)] * 3:
        command = "train", "--full", "--home", home
        interrupted += kill_during(stage, rng.uniform(0, longest), *command)
        with serving(home) as server:
            assert server.connect().post("/predict", json=QUESTION).is_success
    assert interrupted
    succeed("train", "--home", home)
    assert not list((home / "models").glob(".2*.draft"))


def test_a_damaged_artifact_leaves_the_last_good_model_serving(home, model):
    damaged = shutil.copytree(
        home / "models" / model.version, home / "models" / "29990101-000000-0000"
    )
    (damaged / "rating_counts.npy").unlink()
    with serving(home) as server:
        client = server.connect()
        with running("models", "activate", damaged.name, "--home", home) as command:
            assert command.process.wait(60) == 1
            assert "rating_counts.npy" in command.log
        assert Registry(home / "models").version() == model.version

        (home / "models" / "ACTIVE").write_text(damaged.name)
        wait_for(lambda: "rating_counts.npy" in server.log)
        assert client.post("/predict", json=QUESTION).json()["model_version"] == model.version


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", disk]).returncode:
        absent("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_is_named_and_reads_go_on(sample_home, small_disk, model):
    home = shutil.copytree(sample_home, small_disk / "home")
    with serving(home) as server:
        owner = server.connect(api_key(Settings(home=home)))
        with suppress(OSError):
            (small_disk / "filler").write_bytes(bytes(24 << 20))

        refused = owner.put("/users/ada/ratings/1", json={"rating": 5})
        assert (refused.status_code, "disk is full" in refused.text) == (503, True)
        with running("train", "--home", home) as training:
            assert training.process.wait(120) == 1
            assert "No space left on device" in training.log
        assert owner.post("/predict", json=QUESTION).json()["model_version"] == model.version

        (small_disk / "filler").unlink()
        assert owner.put("/users/ada/ratings/1", json={"rating": 5}).is_success


def test_no_trainer_starts_on_a_full_disk_and_one_does_once_there_is_room(sample_home, small_disk):
    home = shutil.copytree(sample_home, small_disk / "home")
    with serving(home) as server:
        owner = server.connect(api_key(Settings(home=home)))
        wait_for((home / "models" / "training.json").exists)
        with suppress(OSError):
            (small_disk / "filler").write_bytes(bytes(24 << 20))
        owner.post("/models").raise_for_status()
        wait_for(lambda: "No space left on device" in server.log)
        assert "Training in process" not in server.log
        (small_disk / "filler").unlink()
        wait_for(lambda: "Training in process" in server.log)


def test_a_postgresql_crash_is_a_503_and_the_service_recovers(home, cluster):
    env = {"MATINEE_DATABASE_URL": cluster.create(template="sample"), "MATINEE_API_KEY": "key"}
    with serving(home, env=env) as server:
        owner = server.connect("key")
        with traffic(owner, clients=6) as load:
            wait_for(lambda: load.statuses[200] > 100)
            cluster.stop()
            try:
                outage = owner.get("/ready")
                assert (outage.status_code, "Connection refused" in outage.text) == (503, True)
                assert str(cluster.port) not in outage.text
                assert owner.get("/health").is_success
            finally:
                cluster.start()
            before = load.statuses[200]
            wait_for(lambda: load.statuses[200] > before + 100)
        assert (set(load.statuses), load.cut_off) == ({200, 503}, [])
        load.assert_nothing_lost(owner)

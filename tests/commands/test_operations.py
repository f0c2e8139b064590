import json
import shlex
import stat

import numpy as np
from fastapi.testclient import TestClient

from app.main import create_app
from app.serving.registry import Registry
from app.settings import Settings
from tests.helpers import ALIEN, MATRIX, wait_for


def test_a_clearly_worse_model_is_kept_but_not_activated(matinee, home, owner, model):
    rng = np.random.default_rng(0)
    for batch in range(5):
        noise = [
            {
                "user_id": f"bot-{batch}-{n // 50}",
                "movie_id": 10_001 + n % 211,
                "rating": int(stars),
            }
            for n, stars in enumerate(rng.integers(1, 6, 10_000))
        ]
        assert owner.post("/ratings", json={"ratings": noise}).is_success

    advice = matinee("train", home=home).err
    assert "kept but not activated: its AUC" in advice
    listed = matinee("models", "list", home=home).out.splitlines()[-2:]
    assert listed[0].split()[::5] == [model.version, "active"]
    matinee(*shlex.split(advice.splitlines()[-1])[1:4], home=home)
    wait_for(lambda: owner.get("/ready").json()["model_version"] == listed[1].split()[0])


def test_pruning_keeps_the_newest_the_active_and_what_is_not_a_model(home, model):
    newer = [f"2999010{day}-000000-abcd" for day in range(1, 6)]
    for name in (*newer, "my-notes", ".29990101-000000-abcd.1234.draft"):
        (home / "models" / name).mkdir()
    Registry(home / "models").prune()
    kept = {path.name for path in (home / "models").iterdir()}
    assert kept == {"ACTIVE", "my-notes", model.version, *newer[-3:]}


def test_a_backup_of_a_live_home_restores_whole(matinee, home, owner, tmp_path):
    owner.put(f"/users/ada/ratings/{ALIEN}", json={"rating": 5})
    backup, restored = tmp_path / "backup.db", tmp_path / "restored"
    matinee("backup", backup, home=home)
    owner.put(f"/users/ada/ratings/{ALIEN}", json={"rating": 1})
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert "live database" in matinee("backup", home / "matinee.db", home=home, status=1).err
    assert "not a backup" in matinee("backup", home / "api-key", home=home, status=1).err
    assert "exists" in matinee("restore", backup, home=home, status=1).err

    matinee("restore", backup, home=restored)
    matinee("train", home=restored)
    assert json.loads(matinee("predict", "ada", ALIEN, "--json", home=restored).out)["rated"] == 5

    backup.write_bytes(backup.read_bytes()[:500_000])
    assert str(backup) in matinee("restore", backup, home=tmp_path / "other", status=1).err
    assert not (tmp_path / "other" / "matinee.db").exists()


def test_a_home_moves_to_postgresql_with_its_users_and_model(
    matinee, home, owner, cluster, monkeypatch
):
    owner.put(f"/users/ada/ratings/{ALIEN}", json={"rating": 5})
    question = {"user_id": "ada", "movie_id": MATRIX}
    monkeypatch.setenv("MATINEE_DATABASE_URL", cluster.create())
    matinee("copy-database", home=home)
    assert "already holds data" in matinee("copy-database", home=home, status=1).err

    with TestClient(create_app(Settings(home=home, api_key="key"))) as moved:
        assert moved.get("/users/1").json() == owner.get("/users/1").json()
        moved.headers["Authorization"] = "Bearer key"
        assert (
            moved.post("/predict", json=question).json()
            == owner.post("/predict", json=question).json()
        )
        assert moved.post("/users").status_code == 201


def test_deleted_users_leave_no_trace_in_the_files(home, owner):
    def traces(user_id):
        return [
            path.name for path in home.glob("matinee.db*") if user_id.encode() in path.read_bytes()
        ]

    rng = np.random.default_rng(0)
    user_ids = [f"person-{rng.bytes(12).hex()}" for _ in range(600)]
    for user_id in user_ids:
        owner.put(f"/users/{user_id}/ratings/{ALIEN}", json={"rating": 5})
    for user_id in user_ids[::3]:
        assert traces(user_id)
        owner.delete(f"/users/{user_id}")
        assert traces(user_id) == []

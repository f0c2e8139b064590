import json
import shutil
import sqlite3
import stat
from contextlib import closing

import numpy as np
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import create_engine, inspect

from app.main import create_app
from app.settings import Settings
from app.store.registry import Registry
from tests.helpers import ALIEN, MATRIX


def test_pruning_keeps_the_newest_the_active_and_what_is_not_a_model(home, model):
    newer = [f"2999010{day}-000000-abcd" for day in range(1, 6)]
    for name in (*newer, "my-notes", ".29990101-000000-abcd.1234.draft"):
        (home / "models" / name).mkdir()
    Registry(home / "models").prune()
    kept = {path.name for path in (home / "models").iterdir()}
    pointers = {"ACTIVE", "PUBLISHED", "NEWEST_ACTIVATED"}
    assert kept == {*pointers, "my-notes", model.version, *newer[-3:]}


def test_a_backup_of_a_live_home_restores_whole(matinee, home, owner, tmp_path):
    owner.put(f"/users/ada/ratings/{ALIEN}", json={"rating": 5})
    backup, restored = tmp_path / "backup.db", tmp_path / "restored"
    matinee("backup", backup, home=home)
    owner.put(f"/users/ada/ratings/{ALIEN}", json={"rating": 1})
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert "live database" in matinee("backup", home / "matinee.db", home=home, status=1).err
    assert "not a backup" in matinee("backup", home / "api-key", home=home, status=1).err
    assert "is in use" in matinee("restore", backup, home=home, status=1).err

    matinee("restore", backup, home=restored)
    assert "exists" in matinee("restore", backup, home=restored, status=1).err
    matinee("train", home=restored)
    assert json.loads(matinee("predict", "ada", ALIEN, "--json", home=restored).out)["rated"] == 5

    backup.write_bytes(backup.read_bytes()[:500_000])
    assert str(backup) in matinee("restore", backup, home=tmp_path / "other", status=1).err
    assert not (tmp_path / "other" / "matinee.db").exists()


def test_a_backup_replaces_only_an_earlier_one_of_the_same_home(matinee, home, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        shop.execute("CREATE TABLE orders (id)")
    other = tmp_path / "other"
    matinee("import", "sample", home=other)
    matinee("backup", tmp_path / "other.db", home=other)
    twin = shutil.copy(home / "matinee.db", tmp_path / "twin.db")
    for path in (tmp_path / "shop.db", tmp_path / "other.db", other / "matinee.db", twin):
        before = path.read_bytes()
        assert "not a backup of this home" in matinee("backup", path, home=home, status=1).err
        assert path.read_bytes() == before
    matinee("backup", tmp_path / "other.db", home=other)


def test_no_result_is_written_over_what_is_needed(matinee, home, owner, tmp_path):
    (pairs := tmp_path / "pairs.csv").write_text("user,movie,note\n1,1,mine\n")
    matinee("backup", tmp_path / "backup.db", home=home)
    kept = [home / "matinee.db", home / "api-key", home / "models/ACTIVE", tmp_path / "backup.db"]
    before = [path.read_bytes() for path in kept]
    for path in kept:
        matinee("recommend", 1, "--out", path, home=home, status=1)
        matinee("evaluate", "--html", path, home=home, status=1)
    matinee("predict", "--pairs", pairs, "--out", pairs, home=home, status=1)
    assert [path.read_bytes() for path in kept] == before


def test_a_database_moved_from_under_its_service_takes_no_writes_and_no_restore(
    matinee, home, owner, tmp_path
):
    matinee("backup", tmp_path / "backup.db", home=home)
    assert owner.post("/users").status_code == 201
    moved = [(path, path.rename(tmp_path / path.name)) for path in list(home.glob("matinee.db*"))]
    assert "is in use" in matinee("restore", tmp_path / "backup.db", home=home, status=1).err
    refused = owner.post("/users")
    assert (refused.status_code, "was moved" in refused.text) == (503, True)
    assert not list(home.glob("matinee.db*"))
    assert owner.get("/ready").status_code == 503
    (home / "matinee.db-wal").touch()
    assert "Put that file back" in matinee("import", "none", home=home, status=1).err
    for path, away in moved:
        away.rename(path)
    assert owner.post("/users").status_code == 201


READING = ["key", "evaluate", "predict 1 1", "recommend 1", "models list", "backup b", "export e"]


@pytest.mark.parametrize("url", [None, "sqlite:///typo.db"])
@pytest.mark.parametrize("command", READING)
def test_a_command_that_only_reads_creates_nothing(matinee, tmp_path, monkeypatch, command, url):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MATINEE_DATABASE_URL", url or "")
    assert "holds no data" in matinee(*command.split(), home="typo", status=1).err
    assert list(tmp_path.iterdir()) == []


def test_a_command_that_only_reads_adds_no_table(matinee, tmp_path, cluster, monkeypatch):
    monkeypatch.setenv("MATINEE_DATABASE_URL", url := cluster.create())
    assert "holds no data" in matinee("evaluate", home=tmp_path, status=1).err
    assert inspect(create_engine(url)).get_table_names() == []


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

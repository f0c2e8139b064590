"""What each release stored opens whole, and its models answer as they did."""

import csv
import json
import re
import shutil

import pytest
from fastapi.testclient import TestClient

from app.access import api_key
from app.main import create_app
from app.settings import Settings
from tests.helpers import succeed
from tests.released import RELEASES


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def old_home(release, tmp_path):
    shutil.unpack_archive(release / "home.zip", tmp_path / "old")
    return tmp_path / "old"


def assert_holds(answer, recorded, place):
    """A later release may add fields, but keeps every one that it was given."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert_holds(answer[key], value, (*place, key))
    elif isinstance(recorded, list):
        for at, pair in enumerate(zip(answer, recorded, strict=True)):
            assert_holds(*pair, (*place, at))
    elif isinstance(recorded, float):
        assert answer == pytest.approx(recorded, abs=1e-5), place
    else:
        assert (answer, type(answer)) == (recorded, type(recorded)), place


def assert_still_holds(owner, path, body, recorded):
    """The order of a list is the ranker's, which later releases improve. Its movies must hold."""
    viewers = body.get("group", [body]) if body else [{"user_id": path.split("/")[2]}]
    for item in recorded["items"]:
        movie = owner.get(f"/movies/{item['movie_id']}").json()
        figures = ("probability", "expected_rating", "members", "similarity")
        assert_holds(movie, {k: v for k, v in item.items() if k not in figures}, (path,))
        if "probability" in item:
            asked = ({k: v for k, v in one.items() if k != "limit"} for one in viewers)
            answers = [
                owner.post("/predict", json=one | {"movie_id": item["movie_id"]}).json()
                for one in asked
            ]
            lowest = {name: min(answer[name] for answer in answers) for name in figures[:2]}
            assert_holds(lowest, {name: item[name] for name in lowest}, (path, body))
            assert_holds(answers, item.get("members", [{}]), (path, body))


def assert_answers_as_recorded(release, home, only=("",)):
    settings = Settings(home=home)
    headers = {"Authorization": f"Bearer {api_key(settings)}"}
    with TestClient(create_app(settings), headers=headers) as owner:
        for method, path, body, recorded in json.loads((release / "answers.json").read_text()):
            if not path.endswith(only):
                continue
            answer = owner.request(method, path, json=body).json()
            if re.search("recommendations|similar|starters", path):
                assert len(answer["items"]) == len(recorded["items"])
                assert_still_holds(owner, path, body, recorded)
            else:
                assert_holds(answer, recorded, (path, body))


def assert_exports_as_recorded(release, home, folder):
    def rows(path):
        listed = csv.DictReader(path.read_text("utf-8-sig").splitlines())
        return sorted(listed, key=lambda row: list(row.values())[:2])

    succeed("export", folder, "--home", home)
    for path in (release / "export").glob("*.csv"):
        assert_holds(rows(folder / path.name), rows(path), (path.name,))


def test_a_home_keeps_its_key_its_rows_and_its_models_answers(
    release, old_home, use_database, tmp_path
):
    key = (old_home / "api-key").read_text()
    assert succeed("key", "--home", old_home) == key
    use_database()
    if Settings().uses_postgresql:
        succeed("copy-database", "--home", old_home)
    assert_answers_as_recorded(release, old_home)
    assert_exports_as_recorded(release, old_home, tmp_path / "export")


def test_a_backup_restores_and_fits_its_models(release, old_home, tmp_path):
    succeed("restore", release / "backup.db", "--home", tmp_path / "new")
    shutil.copytree(old_home / "models", tmp_path / "new" / "models", dirs_exist_ok=True)
    assert_answers_as_recorded(release, tmp_path / "new")
    assert_exports_as_recorded(release, tmp_path / "new", tmp_path / "export")


def test_an_export_imports(release, tmp_path):
    succeed("import", release / "export", "--home", tmp_path / "new")
    assert_answers_as_recorded(release, tmp_path / "new", only=("/movies?limit=1000", "/ratings"))
    assert_exports_as_recorded(release, tmp_path / "new", tmp_path / "export")


def test_a_home_can_be_trained_again(old_home):
    assert "is active" in succeed("train", "--home", old_home)

"""The examples of /openapi.json, sent as they stand to each kind of home."""

from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient

from app.access import api_key
from app.api.examples import EXAMPLE_USER
from app.main import create_app
from app.settings import Settings
from tests.helpers import succeed, write_site

SITES = {
    "text ids": {"own_id": lambda movie_id: f"film #{movie_id}"},
    "plays": {"kind": "watch"},
}


@pytest.fixture(params=["sample", *SITES])
def settings(request, home, sample, tmp_path):
    """The sample's home is public, and a site's is private."""
    if request.param in SITES:
        home = tmp_path / "site-home"
        files = write_site(tmp_path / "site", sample, range(1, 40), **SITES[request.param])
        succeed("import", files, "--home", home)
        succeed("train", "--home", home)
    return Settings(home=home)


def send_examples(document, client):
    """Return each example's route and answer, in order. A route with a gap in its path has None."""
    answers = []
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            given = {"path": {}, "query": {}}
            for one in operation.get("parameters", ()):
                if "example" in one:
                    given[one["in"]][one["name"]] = one["example"]
            if len(given["path"]) < path.count("{"):
                answers.append((operation["operationId"], None))
                continue
            url = path.format(**{name: quote(value) for name, value in given["path"].items()})
            for body in bodies_of(operation):
                response = client.request(method, url, params=given["query"], **body)
                answers.append((operation["operationId"], response))
    return answers


def bodies_of(operation):
    if "requestBody" not in operation:
        return [{}]
    content = operation["requestBody"]["content"]
    (media_type,) = (name for name in content if content[name].get("examples"))
    option = "json" if media_type == "application/json" else "content"
    return [{option: one["value"]} for one in content[media_type]["examples"].values()]


def everything(owner):
    """All that is stored, once the example user is removed."""
    owner.delete(f"/users/{EXAMPLE_USER}")
    users = owner.get("/users?limit=1000").json()["items"]
    first = f"/users/{users[0]['user_id']}"
    lists = ("/movies", f"{first}/ratings", f"{first}/events")
    return users, [owner.get(f"{path}?limit=1000").json()["items"] for path in lists]


def test_every_example_works_and_changes_nothing_real(client, owner):
    before = everything(owner)
    is_public, has_likes = client.get("/movies").is_success, owner.get("/metrics").json()["models"]
    for reader in [owner, client] if is_public else [owner]:
        answers = send_examples(reader.get("/openapi.json").json(), owner)
        failed = {name: answer.status_code for name, answer in answers if not answer.is_success}
        assert failed == ({} if has_likes else {"predict": 503, "predict_batch": 503})
        last = dict(answers)
        assert len(last["match_export"].json()["ratings"]) == 2
        assert last["list_movies"].json()["items"]
        assert "error" not in last["predict_batch"].text
        assert everything(owner) == before
    assert ("answers 503" in owner.get("/openapi.json").text) == (not has_likes)


def test_a_private_home_tells_a_stranger_nothing_and_those_examples_do_no_harm(home, tmp_path):
    settings = Settings(home=home, public=False)
    key = {"Authorization": f"Bearer {api_key(settings)}"}
    with TestClient(create_app(Settings(home=tmp_path / "empty"))) as empty:
        blank = empty.get("/openapi.json").json()
    with TestClient(create_app(settings), headers=key) as owner:
        before = everything(owner)
        assert owner.get("/openapi.json").json() != blank
        assert owner.get("/openapi.json", headers={"Authorization": ""}).json() == blank
        assert dict(send_examples(blank, owner))["put_movie"] is None
        assert everything(owner) == before


def test_private_users_do_not_move_a_public_homes_examples(home):
    settings = Settings(home=home)
    key = {"Authorization": f"Bearer {api_key(settings)}"}
    with TestClient(create_app(settings)) as client:
        before = client.get("/openapi.json").json()
        ratings = [{"user_id": f"u{n}", "movie_id": 1, "rating": 5} for n in range(1000)]
        event = {"user_id": "ada", "movie_id": "secret", "kind": "watch"}
        client.post("/ratings", json={"ratings": ratings}, headers=key).raise_for_status()
        client.post("/events", json={"events": [event]}, headers=key).raise_for_status()
        assert client.get("/openapi.json").json() == before
        assert client.get("/openapi.json", headers=key).json() != before

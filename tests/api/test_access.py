import re
import stat

import pytest
from fastapi.testclient import TestClient

from app.access import api_key
from app.errors import SettingsError
from app.main import create_app
from app.settings import Settings

ALWAYS_OPEN = {"GET /health", "GET /ready"}
OWNERS_READS = {"GET /metrics/live", "GET /models"}
# POSTs that store nothing, with a body that names a user.
QUESTIONS = {
    "POST /ratings/match": lambda user: None,
    "POST /recommendations": lambda user: {"group": [{"user_id": 2}, {"user_id": user}]},
    "POST /predict": lambda user: {"user_id": user, "movie_id": 1},
    "POST /predict/batch": lambda user: {"pairs": [{"user_id": user, "movie_id": 1}]},
}


def routes(client):
    paths = client.get("/openapi.json").json()["paths"]
    return [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]


def call(client, route, user, **options):
    method, path = route.split()
    body = QUESTIONS[route](user) if route in QUESTIONS else None
    return client.request(
        method, path.format(user_id=user, movie_id=1, kind="watch"), json=body, **options
    )


def is_read(route):
    return route.startswith("GET") or route in QUESTIONS


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic {key}", "Bearer {key}x"])
def test_in_a_public_home_every_write_needs_the_key_and_no_public_read_does(
    client, settings, header
):
    headers = {"Authorization": header.format(key=api_key(settings))}
    for route in routes(client):
        response = call(client, route, "1", headers=headers)
        needs_key = not is_read(route) or route in OWNERS_READS
        assert (response.status_code == 401) == needs_key, route
        assert is_read(route) or "matinee key" in response.text


def test_in_a_private_home_every_route_but_the_health_checks_needs_the_key(settings):
    with TestClient(create_app(settings.model_copy(update={"public": False}))) as client:
        key = {"Authorization": f"Bearer {api_key(settings)}"}
        for route in routes(client):
            assert (call(client, route, "1").status_code == 401) == (route not in ALWAYS_OPEN), (
                route
            )
            assert call(client, route, "1", headers=key).status_code != 401, route


def test_without_the_key_a_private_user_looks_like_an_unknown_one(client, owner):
    def answers():
        return [(r.status_code, r.text) for r in (call(client, route, "ada") for route in reads)]

    reads = [
        route
        for route in routes(client)
        if is_read(route) and re.search("user|predict|recomm", route)
    ]
    while_unknown = answers()
    owner.put("/users/ada/ratings/260", json={"rating": 5})
    assert answers() == while_unknown
    assert all(call(owner, route, "ada").status_code == 200 for route in reads)
    assert owner.get("/users").json()["total"] == client.get("/users").json()["total"] + 1


def test_each_home_generates_a_key_of_its_own_that_only_its_owner_can_read(tmp_path):
    first, second = Settings(home=tmp_path / "a"), Settings(home=tmp_path / "b")
    assert api_key(first) == api_key(first) != api_key(second)
    assert stat.S_IMODE((first.home / "api-key").stat().st_mode) == 0o600


def test_postgresql_needs_a_key_to_be_set(tmp_path):
    with pytest.raises(SettingsError, match="MATINEE_API_KEY"):
        api_key(Settings(home=tmp_path, database_url="postgresql://127.0.0.1/matinee"))


def test_logs_hold_route_templates_and_no_id_rating_or_key(owner, settings, capsys):
    owner.put("/users/secret-name/ratings/260", json={"rating": 4.25})
    owner.get("/no/such/secret-name")
    log = capsys.readouterr().err
    assert "PUT /users/{user_id}/ratings/{movie_id} 200" in log
    assert not any(secret in log for secret in ("secret-name", "4.25", api_key(settings)))

"""No dependency is skipped, and no stranger's body is read."""

from typing import Annotated

import pytest
from fastapi import Depends, Header, HTTPException, Response
from fastapi.testclient import TestClient

from app.api import predictions, routing, users
from app.api.call import Call
from app.api.routing import OPEN, READS
from app.main import create_app


async def refuse():
    raise HTTPException(418)


def serving(settings, router, **options):
    app = create_app(settings)
    app.include_router(router, prefix="/more", **options)
    return TestClient(app)


async def with_dependency(call: Call, _: Annotated[None, Depends(refuse)] = None) -> Response: ...
async def with_header(call: Call, tenant: Annotated[str, Header()] = "") -> Response: ...
async def plain(call: Call) -> Response: ...


@pytest.mark.parametrize(
    ("endpoint", "more"), [(with_dependency, []), (with_header, []), (plain, [Depends(refuse)])]
)
def test_a_shortcut_that_would_skip_something_stops_the_start(settings, endpoint, more):
    router = routing.guarded_router("more")
    router.get("/", dependencies=READS["dependencies"] + more)(routing.shortcut(endpoint))
    with pytest.raises(TypeError, match=endpoint.__name__), serving(settings, router):
        pass


def test_a_dependency_of_a_whole_router_runs_or_stops_the_start(settings):
    more = {"dependencies": [Depends(refuse)]}
    with serving(settings, users.router, **more) as client:
        assert client.get("/more/users").status_code == 418
    with pytest.raises(TypeError, match="predict"), serving(settings, predictions.router, **more):
        pass


def test_a_route_that_declares_no_rule_needs_the_key(settings):
    router = routing.guarded_router("more")
    router.get("/unsaid")(lambda: 1)
    router.get("/open", **OPEN)(lambda: 1)
    with serving(settings, router) as client:
        assert [client.get(f"/more/{p}").status_code for p in ("unsaid", "open")] == [401, 200]


@pytest.mark.parametrize("query", ["", "limit=3&explain=true", "limit=3&limit=4", "limit=0"])
def test_a_shortcut_answers_as_fastapi_would(client, monkeypatch, query):
    async def never(*_):
        return None

    path = f"/users/1/recommendations?{query}"
    direct = client.get(path)
    monkeypatch.setattr(routing.GuardedRoute, "_bind", never)
    assert client.get(path).text == direct.text


def test_a_stranger_is_refused_before_the_body_is_read(client):
    def body():
        pytest.fail("The body was read.")
        yield b""

    assert client.post("/ratings", content=body()).status_code == 401


def test_operations_have_short_ids_and_state_their_access_rule(client):
    paths = client.get("/openapi.json").json()["paths"]
    rules = {one["operationId"]: one.get("security") for p in paths.values() for one in p.values()}
    assert len(rules) == sum(map(len, paths.values()))
    assert rules["predict"] == rules["recommend_to_user"] == [{"apiKey": []}, {}]
    assert (rules["put_rating"], rules["health"]) == ([{"apiKey": []}], None)


def test_every_list_in_an_answer_has_a_described_item(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    fields = [field for one in schemas.values() for field in one.get("properties", {}).values()]
    assert [field for field in fields if field.get("items") == {}] == []

"""What every route does with its query and its body."""

import gc
import json
import re
import tracemalloc

import pytest

from app.api import bodies

JSON = {"Content-Type": "application/json"}
PADDING = " " * 300_000


def test_every_route_refuses_an_unknown_query_parameter(owner):
    for path, methods in owner.get("/openapi.json").json()["paths"].items():
        for method in () if path in ("/health", "/ready") else methods:
            response = owner.request(method, re.sub(r"{\w+}", "1", path), params={"imdb": 1})
            assert response.status_code == 422, (method, path)
            assert [p["loc"] for p in response.json()["detail"]] == [["query", "imdb"]]
    assert owner.get("/movies/1/similar?movie_id=2").status_code == 422
    assert owner.get("/health?_=1").is_success
    assert owner.get("/?utm_source=mail").is_success


@pytest.mark.parametrize(
    "values",
    ["[[]]," * 100_000, "{}," * 600_000, "0," * 200_000, ("0," * 999 + "{},") * 1501],
    ids=["lists", "objects", "in a row", "in all"],
)
def test_a_body_of_countless_values_is_refused(client, values):
    response = client.post("/predict", content=f'{{"ratings": [{values}0]}}', headers=JSON)
    assert response.status_code == 413


def test_brackets_in_text_are_not_counted(owner):
    body = {"ratings": [], "genre": ["\\", '"[{,' * 100_000]}
    assert "no genre" in owner.post("/recommendations", json=body).text


@pytest.mark.parametrize("start", [b"{]", b"\xff"])
def test_a_refused_body_is_freed_at_once(client, start):
    gc.disable()
    tracemalloc.start(2)
    try:
        for _ in range(10):
            assert client.post("/predict", content=start + PADDING.encode(), headers=JSON).is_error
        decoded = tracemalloc.Filter(True, "*/app/api/*", all_frames=True)
        held = tracemalloc.take_snapshot().filter_traces([decoded])
    finally:
        tracemalloc.stop()
        gc.enable()
    assert sum(trace.size for trace in held.traces) < 2 * len(PADDING)


def test_the_fullest_valid_body_passes():
    member = {"ratings": [{"movie_id": 1, "rating": 1}] * 20_000}
    body = {"group": [member] * 20, "among": [1] * 20_000, "exclude": [1] * 20_000}
    assert bodies.check_structure(json.dumps(body).encode()) is None


@pytest.mark.parametrize(
    "body",
    ['{"user_id": 1, "movie_id": 1}', '{"user_id": 1, "movie_id": "1"}', '{"\\ud800": 1}', "{]"],
)
def test_a_large_body_is_answered_as_a_small_one(client, body):
    small, large = (client.post("/predict", content=body + p, headers=JSON) for p in ("", PADDING))
    assert (large.status_code, large.json()) == (small.status_code, small.json())

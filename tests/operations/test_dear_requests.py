"""One caller's dear request never holds up the others."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest
import uvicorn

from app.access import api_key
from app.api import bodies, middleware
from app.api.protocol import LimitHead
from app.main import create_app
from benchmarks.dearest import zipped
from ml.recommender.model import Model
from ml.titles.matching import Matcher
from tests.helpers import LETTERBOXD, wait_for

PAIR = {"user_id": 1, "movie_id": 1}
JSON = {"Content-Type": "application/json"}
GROUP = {"group": [{"user_id": n} for n in range(1, 21)], "explain": True}
LARGE = b'{"ratings": [], "movie_id": 1}'.ljust(2_000_000)
# The request, and the step in which it spends its time.
DEAR = {
    "titles": ("/ratings/match", {"content": LETTERBOXD}, Matcher, "match"),
    "batch": ("/predict/batch", {"json": {"pairs": [PAIR] * 1000}}, Model, "predict_many"),
    "group": ("/recommendations", {"json": GROUP}, Model, "explain_picks"),
    "body": ("/predict", {"content": LARGE, "headers": JSON}, bodies, "decode"),
}


@contextmanager
def served(settings):
    """Serve in this process, where a test can pause the work. Yield a stranger and the owner."""
    server = uvicorn.Server(uvicorn.Config(create_app(settings), http=LimitHead, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, server.serve([listener]))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        key = {"Authorization": f"Bearer {api_key(settings)}"}
        try:
            wait_for(lambda: server.started)
            with (
                httpx2.Client(base_url=url, timeout=30) as stranger,
                httpx2.Client(base_url=url, timeout=30, headers=key) as owner,
            ):
                yield stranger, owner
        finally:
            server.should_exit = True


@contextmanager
def first_call_paused(monkeypatch, holder, name):
    reached, resumed, original = threading.Event(), threading.Event(), getattr(holder, name)

    def paused(*arguments):
        if not reached.is_set():
            reached.set()
            resumed.wait()
        return original(*arguments)

    monkeypatch.setattr(holder, name, paused)
    try:
        yield reached
    finally:
        resumed.set()


@pytest.mark.parametrize(("path", "request_", "holder", "step"), DEAR.values(), ids=DEAR)
def test_others_are_answered_meanwhile(settings, monkeypatch, path, request_, holder, step):
    with served(settings) as (stranger, owner), ThreadPoolExecutor(1) as pool:
        with first_call_paused(monkeypatch, holder, step) as reached:
            dear = pool.submit(stranger.post, path, **request_)
            assert reached.wait(30)
            answers = [
                stranger.get("/health"),
                stranger.get("/movies?q=alien"),
                stranger.post("/predict", json=PAIR | {"explain": True}),
                stranger.post("/predict/batch", json={"pairs": [PAIR]}),
                stranger.post("/recommendations", json={"ratings": [], "explain": True}),
                owner.put("/users/ada/ratings/1", json={"rating": 4}),
                owner.delete("/users/ada"),
                *(owner.post(other, **options) for other, options, *_ in DEAR.values()),
            ]
            assert [answer.request for answer in answers if not answer.is_success] == []
            assert not dear.done()
        assert dear.result().is_success


def test_large_bodies_wait_unread_and_a_stalled_one_loses_its_room(settings, monkeypatch):
    monkeypatch.setattr(middleware, "MAX_BODY_SECONDS", 1)
    head = b"POST /ratings/match HTTP/1.1\r\nHost: x\r\nContent-Length: 9000000\r\n\r\n"
    with served(settings) as (stranger, owner):
        address = stranger.base_url.host, stranger.base_url.port
        with socket.create_connection(address) as one, socket.create_connection(address) as two:
            for stalled in (one, two):
                stalled.sendall(head + b" " * 8_000_000)  # More than sockets buffer.
            assert owner.post("/ratings/match", content=LARGE).status_code == 413
            assert stranger.post("/ratings/match", content=LARGE).status_code == 413
            assert b" 408 " in one.recv(100, socket.MSG_DONTWAIT)


def test_a_tiny_zip_with_a_very_wide_row_is_refused(client):
    table = "Name,Rating\n" + "," * 65_000 + "\n" + "a,1\n" * 19_990
    assert client.post("/ratings/match", content=zipped({"ratings.csv": table})).status_code == 413


def test_endless_headers_are_cut_off(settings):
    with served(settings) as (stranger, _):
        assert stranger.get("/health", headers={"Cookie": "a" * 60_000}).is_success
        address = stranger.base_url.host, stranger.base_url.port
        with socket.create_connection(address, timeout=30) as connection:
            connection.sendall(b"GET /health HTTP/1.1\r\nCookie: ".ljust(128 * 1024 + 1, b"a"))
            assert b" 400 " in connection.recv(100)

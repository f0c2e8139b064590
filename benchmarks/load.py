"""Start servers on loopback and load them with wrk."""

import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import httpx2

from benchmarks.measuring import best_of

KEY = "benchmark"
SECONDS = WARM_UP_SECONDS = 5
ONCE_SECONDS = 3  # wrk waits this long even when every request has been answered.
_JSON = {"Content-Type": "application/json"}


class Request(NamedTuple):
    method: str
    path: str
    body: Any = None


class Rate(NamedTuple):
    per_second: float
    p99_ms: float


class Served(NamedTuple):
    client: httpx2.Client
    pid: int
    start_seconds: float


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def server(*command: object, ready: str = "/ready", **environment: object) -> Iterator[Served]:
    """Run a server until the block ends. "{port}" in its command or environment is filled in."""
    port = str(free_port())
    arguments = [str(word).replace("{port}", port) for word in command]
    settings = {name: str(value).replace("{port}", port) for name, value in environment.items()}
    client = httpx2.Client(
        base_url=f"http://127.0.0.1:{port}",
        headers={"Authorization": f"Bearer {KEY}"},
        timeout=60,
        verify=False,  # Plain HTTP: loading certificates would only delay the first request.
    )
    with tempfile.TemporaryFile() as log, client:
        env = os.environ | {"MATINEE_API_KEY": KEY, "MATINEE_RETRAIN": "off"} | settings
        started = time.perf_counter()
        process = subprocess.Popen(arguments, stdout=log, stderr=log, env=env)
        try:
            while not _answers(client, ready):
                if process.poll() is not None:
                    log.seek(0)
                    raise SystemExit(f"{arguments[0]} did not start:\n{log.read().decode()}")
                time.sleep(0.02)
            yield Served(client, process.pid, time.perf_counter() - started)
        finally:
            process.terminate()
            process.wait()


def rate(
    client: httpx2.Client,
    requests: Sequence[Request],
    *,
    once: bool = False,
    warm_up: int = WARM_UP_SECONDS,
) -> Rate:
    """Replay the requests over 16 connections: at random after a warm-up, or each `once`."""
    with tempfile.NamedTemporaryFile("w") as file:
        for method, path, body in requests:
            file.write(f"{method}\t{path}\t{'' if body is None else json.dumps(body)}\n")
        file.flush()
        script = Path(__file__).with_name("replay.lua")
        for seconds in (ONCE_SECONDS,) if once else (warm_up, SECONDS):
            wrk = [
                "wrk",
                "-t1",
                "-c16",
                "--timeout",
                "60s",
                f"-d{seconds}s",
                "-s",
                str(script),
                str(client.base_url),
            ]
            output = subprocess.check_output([*wrk, "--", file.name, KEY, "once" * once], text=True)
    per_second, p99_ms, failures = map(float, output.splitlines()[-1].split())
    if failures:
        raise SystemExit(f"{failures:.0f} requests to {requests[0].path} failed.")
    return Rate(per_second, p99_ms)


def median_seconds(client: httpx2.Client, requests: Iterable[Request]) -> float:
    """Send the requests one at a time. A body that is not text already is encoded untimed."""

    def seconds(method: str, path: str, body: Any) -> float:
        content = json.dumps(body) if isinstance(body, dict) else body
        send = partial(client.request, method, path, content=content, headers=_JSON)
        return best_of(1, lambda: send().raise_for_status())

    return median(seconds(*request) for request in requests)


def _answers(client: httpx2.Client, path: str) -> bool:
    try:
        return client.get(path).is_success
    except httpx2.TransportError:
        return False

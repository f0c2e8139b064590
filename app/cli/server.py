"""Run uvicorn on a home, and say where."""

import copy
import json
import os
import shlex
import socket
import sys
from tempfile import TemporaryDirectory
from urllib.parse import quote

import uvicorn
from uvicorn.supervisors import Multiprocess

from app.access import OPERATOR, api_key
from app.api.protocol import LimitHead
from app.cli import listening
from app.cli.terminal import say
from app.main import create_app
from app.service.importing import SYNTHETIC
from app.service.service import Service
from app.settings import SHARED_METRICS_VARIABLE

EXAMPLE_MOVIE = 2858
IDLE_CONNECTION_SECONDS = 120


def run(service: Service, listener: socket.socket) -> None:
    settings = service.settings
    logs = copy.deepcopy(uvicorn.config.LOGGING_CONFIG)
    logs["loggers"]["matinee"] = {"handlers": ["default"], "level": "INFO"}
    config = uvicorn.Config(
        "app.main:create_app" if settings.workers > 1 else lambda: create_app(settings, service),
        factory=True,
        http=LimitHead,
        workers=settings.workers,
        log_config=logs,
        log_level="warning",
        access_log=False,  # It would hold user ids.
        # Longer than clients and proxies keep one, or they may send on it just as it closes.
        timeout_keep_alive=IDLE_CONNECTION_SECONDS,
        timeout_worker_healthcheck=60,  # A busy worker is not a dead one.
        timeout_graceful_shutdown=6,  # To be gone in eight seconds: `docker stop` waits ten.
    )
    say(_welcome(service, listener.getsockname()[1]))
    if settings.workers > 1:
        os.environ.update(settings.as_environment())
        service.database.close()
        with TemporaryDirectory(prefix="matinee-metrics-") as os.environ[SHARED_METRICS_VARIABLE]:
            Multiprocess(config, sockets=[listener]).run()
    else:
        uvicorn.Server(config).run(sockets=[listener])


def _welcome(service: Service, port: int) -> str:
    settings, state = service.settings, service.state(OPERATOR)
    address = listening.address(settings, port)
    lines = [f"\nMatinee is serving at {address}", f"  API docs: {address}/docs"]
    lines.append(f"  API key:  {settings.command('key')}")
    # A container's terminal is also its log.
    if sys.stderr.isatty() and not settings.in_container:
        lines.append(f"  With key: {address}/#key={quote(api_key(settings), safe='')}")
    if state.trained:
        most_rated = state.catalogue.movies[state.popularity.argmax()].movie_id
        movie_id = EXAMPLE_MOVIE if EXAMPLE_MOVIE in state.catalogue.index_of else most_rated
        viewer: dict[str, object] = {"user_id": 1} if service.home().public else {"ratings": []}
        route, body = "predict", viewer | {"movie_id": movie_id}
        if not state.trained.stackers:
            route, body = "recommendations", viewer
        header = f' -H "Authorization: Bearer $({settings.command("key")})"'
        key = "" if service.is_public() else header
        lines.append(
            f"  Try:      curl {address}/{route}{key} -H 'Content-Type: application/json' "
            f"-d {shlex.quote(json.dumps(body))}"
        )
        if state.trained.report["dataset"]["synthetic"]:
            lines.append(f"  {SYNTHETIC}")
    return "\n".join(lines) + "\n"

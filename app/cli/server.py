"""Run uvicorn on a home, and say where."""

import copy
import json
import os
import shlex
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from urllib.parse import quote

import uvicorn
from uvicorn.supervisors import Multiprocess

from app.access import OPERATOR, api_key
from app.api.protocol import LimitHead
from app.cli.terminal import progress_bar, say
from app.errors import SettingsError
from app.main import create_app
from app.service.importing import SYNTHETIC
from app.service.opening import open_to_serve
from app.service.service import Service
from app.settings import SHARED_METRICS_VARIABLE, Settings
from app.starting import Starting
from app.store.sources import NONE
from ml.progress import Progress

EXAMPLE_MOVIE = 2858
IDLE_CONNECTION_SECONDS = 120
BACKLOG = 2048
QUICK_START_SECONDS = 1.0  # For so long, a request would rather wait than be turned away.
# An empty home is not ready before it has been sent data, so its owner can only wait for /health.
EMPTY_START_SECONDS = 20.0


def run(settings: Settings, sample_if_offline: bool) -> None:
    # As a container's first process, Python would ignore SIGTERM while it trains.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    listener = _bind(settings)  # A busy port is told at once, not after training.
    listener.listen(BACKLOG)
    with progress_bar() as bar, _answering_meanwhile(listener, settings, bar) as progress:
        service = open_to_serve(settings, sample_if_offline, progress, say)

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


@contextmanager
def _answering_meanwhile(
    listener: socket.socket, settings: Settings, bar: Progress
) -> Iterator[Progress]:
    """Tell callers the stage. The socket stays open afterwards, so no connection is refused."""
    starting = Starting(settings.root_path)
    config = uvicorn.Config(
        starting.app,
        http=LimitHead,
        lifespan="off",
        log_config=None,
        access_log=False,
        headers=[("Connection", "close")],  # Or a client's next request could meet the handover.
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)

    def answer() -> None:
        say(f"Matinee is starting at {_address(settings, listener.getsockname()[1])}")
        server.run(sockets=[listener.dup()])

    def progress(stage: str, done: float) -> None:
        starting.stage, starting.done = stage, done
        bar(stage, done)

    starts_empty = settings.data == NONE and settings.borrow in (None, NONE)
    thread = threading.Timer(EMPTY_START_SECONDS if starts_empty else QUICK_START_SECONDS, answer)
    thread.start()
    try:
        yield progress
    finally:
        thread.cancel()
        server.should_exit = True
        thread.join()


def _address(settings: Settings, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def _bind(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    # Only with the protocol named does asyncio turn off the delay on small packets.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error
    return listener


def _welcome(service: Service, port: int) -> str:
    settings, state = service.settings, service.state(OPERATOR)
    address = _address(settings, port)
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

"""Get a home ready, then run uvicorn on it."""

import copy
import os
import signal
import socket
import sys
from tempfile import TemporaryDirectory
from urllib.parse import quote

import uvicorn
from filelock import FileLock
from uvicorn.supervisors import Multiprocess

from app import importing
from app.access import OPERATOR, api_key
from app.api.protocol import LimitHead
from app.cli import steps
from app.cli.loading import load
from app.cli.terminal import SYNTHETIC, say
from app.errors import ConflictError, SettingsError
from app.main import create_app
from app.serving.service import Service
from app.settings import SHARED_METRICS_VARIABLE, Settings
from app.store import sources
from ml.errors import DownloadError, TooFewRatingsError

EXAMPLE_MOVIE = 2858
IDLE_CONNECTION_SECONDS = 120


def run(settings: Settings, sample_if_offline: bool) -> None:
    # As a container's first process, Python would ignore SIGTERM while it trains.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    listener = _bind(settings)  # A busy port is told at once, not after training.
    try:
        service = _prepare(settings)
    except DownloadError as error:
        # With a database configured, ratings must not end up in a file beside it.
        if not sample_if_offline or settings.database_url:
            raise
        say(f"{error}\nStarting on the sample instead.\n")
        service = _prepare(settings.for_sample())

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
        timeout_graceful_shutdown=8,  # `docker stop` waits ten seconds.
    )
    listener.listen(config.backlog)
    say(_welcome(service, listener.getsockname()[1]))
    if settings.workers > 1:
        settings.export_to_environment()
        service.database.close()
        with TemporaryDirectory(prefix="matinee-metrics-") as os.environ[SHARED_METRICS_VARIABLE]:
            Multiprocess(config, sockets=[listener]).run()
    else:
        uvicorn.Server(config).run(sockets=[listener])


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


def _prepare(settings: Settings) -> Service:
    api_key(settings)
    settings.models_folder.mkdir(parents=True, exist_ok=True)
    # Replicas share the models folder, so those that start together do this work once.
    with FileLock(settings.models_folder / ".start.lock"):
        service = steps.open_home(settings)
        if steps.is_empty(service):
            say(load(settings, service.database, settings.data or importing.DEFAULT_SOURCE))
        elif settings.data and not importing.holds(settings, service.database, settings.data):
            raise ConflictError(
                f"The home {settings.home} holds other data than {settings.data}. "
                + importing.another_home(settings, settings.data)
            )
        if not steps.load_active_model(service):
            try:
                steps.train(service)
            except TooFewRatingsError as error:
                say(f"{error}\nServing with no model. When there are more ratings, run:")
                say(f"  {settings.command('train')}")
            steps.load_active_model(service)
        steps.provide_published_model(service)
    return service


def _welcome(service: Service, port: int) -> str:
    settings, state = service.settings, service.state(OPERATOR)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    with service.database.reading() as connection:
        started_public = sources.read_home(connection).public
    lines = [f"\nMatinee is serving at {address}", f"  API docs: {address}/docs"]
    lines.append(f"  API key:  {settings.command('key')}")
    # A container's terminal is also its log.
    if sys.stderr.isatty() and not settings.in_container:
        lines.append(f"  With key: {address}/#key={quote(api_key(settings), safe='')}")
    if state.trained:
        known = EXAMPLE_MOVIE in state.catalogue.index_of
        movie_id = EXAMPLE_MOVIE if known else int(state.catalogue.ids[state.popularity.argmax()])
        viewer = '"user_id": 1' if started_public else '"ratings": []'
        is_public = started_public if settings.public is None else settings.public
        key = "" if is_public else f' -H "Authorization: Bearer $({settings.command("key")})"'
        lines.append(
            f"  Try:      curl {address}/predict{key} -H 'Content-Type: application/json' "
            f"-d '{{{viewer}, \"movie_id\": {movie_id}}}'"
        )
        if state.trained.report["dataset"]["synthetic"]:
            lines.append(f"  {SYNTHETIC}")
    return "\n".join(lines) + "\n"

"""Listen from the first moment. It imports no model's code, which compiles at a first start."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from app.api.protocol import LimitHead
from app.cli.terminal import say
from app.errors import SettingsError
from app.settings import Settings
from app.starting import Starting
from app.store.sources import NONE
from ml.progress import Progress

BACKLOG = 2048
QUICK_START_SECONDS = 3.0  # For so long, a request would rather wait than be turned away.
# An empty home is not ready before it has been sent data, so its owner can only wait for /health.
EMPTY_START_SECONDS = 45.0


@contextmanager
def answering_meanwhile(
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
        say(f"Matinee is starting at {address(settings, listener.getsockname()[1])}")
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


def address(settings: Settings, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def listen(settings: Settings) -> socket.socket:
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
    listener.listen(BACKLOG)
    return listener

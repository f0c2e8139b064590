"""What happens round every request: a limit on its body, a count, and a line in the log."""

import sys
import time
from contextlib import suppress

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api import monitoring

MAX_BODY_BYTES = 10 * 1024**2


class LimitBody:
    """Starlette's own limit answers in plain text, where every failure here is JSON."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        received = 0

        async def counted() -> Message:
            nonlocal received
            if declared <= MAX_BODY_BYTES:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= MAX_BODY_BYTES:
                    return message
            raise HTTPException(413, f"The body is past the limit of {MAX_BODY_BYTES:,} bytes.")

        return await self.app(scope, counted, send)


class Observe:
    """Logs each request by its route's template, so that no id, rating or key reaches a log."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self.app(scope, receive, noting_status)
        finally:
            route = getattr(scope.get("route"), "path", "unmatched")
            seconds = time.perf_counter() - started
            monitoring.record(scope["method"], route, status, seconds)
            # The logging module would cost as much as a prediction.
            with suppress(OSError):  # The log's disk may be full.
                sys.stderr.write(f"{scope['method']} {route} {status} {seconds * 1000:.1f} ms\n")

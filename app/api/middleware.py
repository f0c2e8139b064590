"""What happens round every request: a limit on its body, a count, and a line in the log."""

import asyncio
import sys
import time
from contextlib import suppress

from fastapi import HTTPException, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api import bodies, monitoring
from app.api.call import Call

MAX_BODY_BYTES = 10 * 1024**2
MAX_BODY_SECONDS = 120  # Or a sender who stalls would keep its room for ever.


class LimitBody:
    """Limits a body's size, and how many large ones are in memory: the rest wait unread.

    Starlette's own limit answers in plain text, where every failure here is JSON.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        received, deadline = 0, 0.0
        room: asyncio.Semaphore | None = None

        async def counted() -> Message:
            nonlocal received, deadline, room
            _check_size(declared)
            message = await (_before(deadline, receive) if room else receive())
            received += len(message.get("body", b""))
            _check_size(received)
            if received > bodies.SMALL_BYTES and not room:
                wanted = Call(Request(scope)).lane.room_for_a_body
                await wanted.acquire()
                room, deadline = wanted, time.monotonic() + MAX_BODY_SECONDS
            return message

        try:
            return await self.app(scope, counted, send)
        finally:
            if room:
                room.release()


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"The body is past the limit of {MAX_BODY_BYTES:,} bytes.")


async def _before(deadline: float, receive: Receive) -> Message:
    try:
        async with asyncio.timeout(deadline - time.monotonic()):
            return await receive()
    except TimeoutError:
        raise HTTPException(408, f"The body took over {MAX_BODY_SECONDS} s, the limit.") from None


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

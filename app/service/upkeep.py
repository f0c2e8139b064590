"""What a worker does between requests."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial

from app.access import OPERATOR
from app.service.quality import Rounds
from app.service.service import Service
from app.service.trainer import train_if_due
from app.store.registry import ACTIVE, PUBLISHED
from ml.errors import ArtifactError, MatineeError

log = logging.getLogger("matinee")

POLL_SECONDS = 1.0
TREND_SECONDS = 5.0
QUALITY_SECONDS = 3.0
TRAINING_SECONDS = 2.0
RETRY_DAMAGED_SECONDS = 60  # Each try reads the whole artifact.


async def keep_up(service: Service) -> None:
    """Run until cancelled. No task's failures hold up another."""
    count_trend = partial(asyncio.to_thread, service.follow_trend)
    measure = partial(asyncio.to_thread, Rounds(service).next)
    await asyncio.gather(
        _follow_models(service),
        _repeat(count_trend, TREND_SECONDS, "Keeping the current trend"),
        _repeat(measure, QUALITY_SECONDS, "Cannot measure live quality"),
        _repeat(partial(train_if_due, service), TRAINING_SECONDS, "Cannot start a training"),
    )


async def _repeat(task: Callable[[], Awaitable[None]], seconds: float, if_it_fails: str) -> None:
    last_failure = None
    while True:
        await asyncio.sleep(seconds)
        try:
            await task()
            last_failure = None
        except Exception as error:  # Whatever it is, the next turn must still come.
            if str(error) != last_failure:
                expected = isinstance(error, MatineeError | OSError)
                log.error("%s: %s", if_it_fails, error, exc_info=not expected)
            last_failure = str(error)


async def _follow_models(service: Service) -> None:
    """Follow the active model, and finish erasing deleted users."""
    damaged, retry_at, last_failure = None, 0.0, None
    while True:
        await asyncio.sleep(POLL_SECONDS)
        version = None
        try:
            if service.database.holds_deleted_rows:
                await asyncio.to_thread(service.database.erase_deleted_rows)
            version = service.registry.version()
            if version != damaged or time.monotonic() >= retry_at:
                await asyncio.to_thread(_switch, service)
            last_failure = None
        except Exception as error:  # Whatever it is, the next model must still be followed.
            expected = isinstance(error, MatineeError | OSError)
            if isinstance(error, ArtifactError) or not expected:
                damaged, retry_at = version, time.monotonic() + RETRY_DAMAGED_SECONDS
            if str(error) != last_failure:
                log.error("Keeping the current model: %s", error, exc_info=not expected)
            last_failure = str(error)


def _switch(service: Service) -> None:
    if service.follow(ACTIVE):
        log.info("Switched to model %s.", service.state(OPERATOR).model.version)
    service.follow(PUBLISHED)

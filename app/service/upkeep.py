"""What a worker does between requests."""

import asyncio
import logging
import time

from app.access import OPERATOR
from app.service.quality import keep_measuring
from app.service.service import Service
from app.store.registry import ACTIVE, PUBLISHED
from ml.errors import ArtifactError, MatineeError

log = logging.getLogger("matinee")

POLL_SECONDS = 1.0
TREND_SECONDS = 5.0
RETRY_DAMAGED_SECONDS = 60  # Each try reads the whole artifact.


async def keep_up(service: Service) -> None:
    """Run until cancelled. No task's failures hold up another."""
    await asyncio.gather(_follow_models(service), _follow_trend(service), keep_measuring(service))


async def _follow_trend(service: Service) -> None:
    last_failure = None
    while True:
        await asyncio.sleep(TREND_SECONDS)
        try:
            await asyncio.to_thread(service.follow_trend)
            last_failure = None
        except Exception as error:  # Whatever it is, the next arrivals must still be counted.
            if str(error) != last_failure:
                expected = isinstance(error, MatineeError)
                log.error("Keeping the current trend: %s", error, exc_info=not expected)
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

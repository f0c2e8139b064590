"""Build the web application."""

import asyncio
import gc
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from app.access import OPERATOR
from app.api import (
    events,
    models,
    movies,
    openapi,
    personal,
    predictions,
    ratings,
    recommendations,
    status,
    users,
)
from app.api.middleware import LimitBody, Observe
from app.api.prefix import AcceptPrefix
from app.api.responses import translate_errors
from app.api.routing import begins_a_route, check_shortcuts
from app.api.runtime import Runtime
from app.files import in_use
from app.service.service import Service
from app.service.upkeep import keep_up
from app.settings import Settings
from app.store.registry import POINTERS
from app.web import pages
from ml.numerics.parallel import one_blas_thread


def create_app(settings: Settings | None = None, service: Service | None = None) -> FastAPI:
    """Serve a home as it is. `matinee serve` imports and trains first, and passes `service`."""
    settings = settings or Settings.load()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Any]]:
        check_shortcuts(app)
        runtime = Runtime(service or Service(settings))
        for pointer in POINTERS:
            runtime.service.follow(pointer)
        runtime.service.follow_trend()
        if trained := runtime.service.state(OPERATOR).trained:
            logging.getLogger("matinee").info("Loaded model %s.", trained.version)
        # Or the many objects of each batch would set the collector walking the caches.
        gc.set_threshold(50_000)
        # A request takes the interpreter lock many times, and would wait 5 ms at each for a lane.
        sys.setswitchinterval(0.0005)
        upkeep = asyncio.create_task(keep_up(runtime.service))
        with one_blas_thread(), in_use(settings.home).read_lock():
            yield {"runtime": runtime}
        upkeep.cancel()
        await asyncio.wait([upkeep])  # It ends any training that it started.
        runtime.close()

    app = FastAPI(
        title="Matinee",
        summary="Like-or-dislike predictions and recommendations that learn from each rating.",
        version=version("matinee"),
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,  # Generated clients use these names.
        openapi_url=None,  # Ours has the home's examples, and a /docs that works offline.
        # Traces would carry URLs, and with them user ids.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        redirect_slashes=False,  # Behind a proxy, the redirect would lose the prefix.
    )
    for resource in (  # The busiest come early: each route that a request passes costs it time.
        predictions,
        recommendations,
        users,
        ratings,
        events,
        status,
        models,
        movies,
        personal,
        openapi,
        pages,
    ):
        app.include_router(resource.router)
    translate_errors(app)
    app.add_middleware(LimitBody)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins.split(","),
            allow_methods=["*"],
            allow_headers=["Authorization"],
        )
    app.add_middleware(Observe)
    # Under /movies, a path such as /movies/1 is taken to have lost its prefix at the proxy.
    if settings.root_path and not begins_a_route(app, settings.root_path):
        app.add_middleware(AcceptPrefix, settings.root_path)
    return app

"""Whether the service is up, and how good its model is."""

from typing import Any

from fastapi import Response

from app.access import OPERATOR
from app.api import monitoring
from app.api.responses import OPEN, READS, extended, json_response
from app.api.routing import Call, guarded_router
from app.settings import ModelName
from ml.recommender.report import view

router = guarded_router("status")


@router.get("/metrics", response_model=dict[str, Any], **READS)
async def metrics(call: Call, model: ModelName | None = None, curves: bool = False) -> Response:
    """The active model's report on held-out ratings: `precision`, `recall`, `auc` and more.

    `model` chooses whose figures stand at the top level. An undefined figure is null.
    """
    state = await call.run.read(call.current)
    name = model or call.service.settings.model
    return json_response(view(state.model.report, name, curves=curves))


@router.get(
    "/metrics/prometheus",
    response_class=Response,
    **extended(READS, responses={200: {"content": {"text/plain": {}}}}),
)
async def prometheus(call: Call) -> Response:
    """Requests, latency, and the model's version and age. It answers in a database outage too."""
    text = await call.run.compute(
        lambda: monitoring.exposition(call.service.model_for(call.access))
    )
    return Response(text, media_type="text/plain; version=0.0.4")


@router.get("/health", **OPEN)
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/ready", **OPEN)
async def ready(call: Call) -> dict[str, str]:
    """The database and the model can both be used."""
    state = await call.run.read(lambda: call.service.state(OPERATOR))
    return {"status": "ready", "model_version": state.model.version}

"""Whether the service is up, and how good its model is."""

from typing import Any

from fastapi import APIRouter, Request, Response

from app.api import monitoring
from app.api.responses import READS, UNAVAILABLE, json_response
from app.api.runtime import Reader, Runtime
from app.settings import ModelName
from ml.evaluation.view import view

router = APIRouter(tags=["status"])


@router.get("/metrics", response_model=dict[str, Any], **READS)
async def metrics(call: Reader, model: ModelName | None = None, curves: bool = False) -> Response:
    """The active model's report on held-out ratings: `precision`, `recall`, `auc` and more.

    `model` chooses whose figures stand at the top level. An undefined figure is null.
    """
    state = await call.run.read(call.service.state)
    name = model or call.service.settings.model
    return json_response(view(state.model.report, name, curves=curves))


@router.get(
    "/metrics/prometheus",
    response_class=Response,
    responses=READS["responses"] | {200: {"content": {"text/plain": {}}}},
    openapi_extra=READS["openapi_extra"],
)
async def prometheus(call: Reader) -> Response:
    """Requests, latency, and the model's version and age. It answers in a database outage too."""
    text = await call.run.compute(lambda: monitoring.exposition(call.service.trained))
    return Response(text, media_type="text/plain; version=0.0.4")


@router.get("/health")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/ready", responses=UNAVAILABLE)
async def ready(request: Request) -> dict[str, str]:
    """The database and the model can both be used."""
    runtime: Runtime = request.state.runtime
    state = await runtime.read(runtime.service.state)
    return {"status": "ready", "model_version": state.model.version}

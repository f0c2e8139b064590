"""Whether the service is up, and how good its model is."""

import hashlib

from fastapi import Response

from app.access import OPERATOR
from app.api import monitoring
from app.api.call import Call
from app.api.routing import OPEN, READS, WRITES, guarded_router
from app.api.runtime import Cost
from app.errors import UnavailableError
from app.service import quality, schedule
from app.service.answers import HomeOut, LiveOut
from ml.classifier_names import ClassifierName
from ml.recommender.report import ReportView, view

router = guarded_router("status")

_AS_TEXT = {"responses": READS["responses"] | {200: {"content": {"text/plain": {}}}}}


@router.get("/metrics", response_model=ReportView, **READS)
async def metrics(
    call: Call, model: ClassifierName | None = None, curves: bool = False
) -> Response:
    """The active model's report on held-out ratings: `precision`, `recall`, `auc` and more.

    `model` chooses whose figures stand at the top level. An undefined figure is null.
    """
    name = model or call.service.settings.model
    return await call.answer(lambda: view(call.current().model.report, name, curves=curves))


@router.get("/metrics/live", response_model=LiveOut, **WRITES)
async def live_metrics(call: Call) -> Response:
    """How the active model does on what has arrived since it was trained, and how earlier ones did.

    Each verdict is predicted, and each watch or like ranked, from the user's history just before
    it. An undefined figure is null.
    """
    return await call.answer(lambda: quality.live(call.service), Cost.DEAR)


@router.get("/metrics/prometheus", response_class=Response, **READS | _AS_TEXT)
async def prometheus(call: Call) -> Response:
    """Requests, latency, the model's version and age, and with the key its live quality.

    It answers in a database outage too.
    """

    def exposition() -> bytes:
        model = call.service.model_for(has_key=call.access.has_key)
        live = quality.recorded(call.service, model) if model and call.access.has_key else None
        failures = schedule.failures(call.service) if call.access.has_key else None
        return monitoring.exposition(model, live, failures)

    text = await call.run(exposition, Cost.MODEST)
    return Response(text, media_type="text/plain; version=0.0.4")


@router.get("/home", **READS)
async def get_home(call: Call) -> HomeOut:
    """What the catalogue covers, and whether the caller's key is right."""

    def describe() -> HomeOut:
        state, fingerprint = call.current(), call.service.home().fingerprint or ""
        return {
            "catalogue_id": hashlib.sha256(fingerprint.encode()).hexdigest()[:16],
            "last_year": state.matcher.last_year,
            "has_runtimes": any(movie.runtime for movie in state.catalogue.movies),
            "has_key": call.access.has_key,
        }

    return await call.run(describe, Cost.MODEST)


@router.get("/health", **OPEN)
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/ready", **OPEN)
async def ready(call: Call) -> dict[str, str]:
    """The database and the model can both be used. If not, the 503 names the stage or cause."""
    call.service.database.require_in_place()
    state = await call.run(lambda: call.service.state(OPERATOR))
    if not state.trained:
        raise UnavailableError(await call.run(lambda: schedule.why_no_model(call.service)))
    return {"status": "ready", "model_version": state.model.version}

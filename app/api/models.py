"""The saved models and their training."""

from app.api.call import Call
from app.api.routing import WRITES, guarded_router
from app.api.runtime import Cost
from app.service import schedule
from app.service.answers import ModelsOut, TrainingOut

router = guarded_router("models")


@router.get("/models", **WRITES)
async def list_models(call: Call) -> ModelsOut:
    """The saved models, oldest first, and where training stands."""
    return await call.run(lambda: schedule.saved_models(call.service), Cost.MODEST)


@router.post("/models", status_code=202, **WRITES)
async def train_model(call: Call) -> TrainingOut:
    """Trains in the background, after any training under way. `GET /models` tells the outcome."""

    def request() -> TrainingOut:
        call.service.registry.runs.request()
        return schedule.training_state(call.service)

    return await call.run(request, Cost.MODEST)

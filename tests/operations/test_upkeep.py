import asyncio

from app.serving import upkeep
from app.serving.service import Service
from app.store.database import Database


def test_a_worker_follows_the_next_model_after_any_failure_to_load(settings, model, monkeypatch):
    service = Service(settings, Database.open(settings))
    load, failures = service.registry.load, [MemoryError(), TypeError("unforeseen")]

    def flaky(*arguments):
        if failures:
            raise failures.pop()
        return load(*arguments)

    async def follow():
        task = asyncio.create_task(upkeep.keep_up(service))
        while not (service.trained or task.done()):
            await asyncio.sleep(0.01)
        task.cancel()

    monkeypatch.setattr(service.registry, "load", flaky)
    monkeypatch.setattr(upkeep, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(upkeep, "RETRY_DAMAGED_SECONDS", 0)
    asyncio.run(asyncio.wait_for(follow(), 60))
    service.database.close()
    assert service.trained.version == model.version

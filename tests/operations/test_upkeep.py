import asyncio

from app.service import upkeep
from app.service.service import Service
from tests.helpers import wait_for


def test_a_worker_follows_the_next_model_after_any_failure_to_load(settings, model, monkeypatch):
    service = Service(settings)
    load, failures = service.registry.load, [MemoryError(), TypeError("unforeseen")]

    def flaky(*arguments):
        if failures:
            raise failures.pop()
        return load(*arguments)

    async def follow():
        task = asyncio.create_task(upkeep.keep_up(service))
        while not (service.model_for(has_key=True) or task.done()):
            await asyncio.sleep(0.01)
        task.cancel()

    monkeypatch.setattr(service.registry, "load", flaky)
    monkeypatch.setattr(upkeep, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(upkeep, "RETRY_DAMAGED_SECONDS", 0)
    asyncio.run(asyncio.wait_for(follow(), 60))
    service.database.close()
    assert service.model_for(has_key=True).version == model.version


def test_every_worker_takes_up_a_trend_by_itself(client, owner):
    plays = [{"user_id": f"fan-{n}", "movie_id": 77, "kind": "watch"} for n in range(60)]
    owner.post("/events", json={"events": plays}).raise_for_status()

    def is_trending(worker):
        items = worker.get("/trending", headers=owner.headers).json()["items"]
        return 77 in [item["movie_id"] for item in items]

    wait_for(lambda: is_trending(client) and is_trending(owner))

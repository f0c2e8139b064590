"""When a home should train by itself, and where its training stands."""

import time

from app.service import borrowing
from app.service.answers import ModelsOut, SavedModelOut, TrainingOut, as_time
from app.service.service import Service
from app.store import arrivals, sources
from app.store.runs import Run, Stock
from ml.errors import ArtifactError
from ml.recommender.report import key_figures

# News is substantial at this share of what the model learned, within these bounds.
SUBSTANTIAL_SHARE, FEWEST, MOST = 0.05, 20, 100_000
ROUTINE_SECONDS = 12 * 3600  # Any other change waits this long after the last training.
SHORTEST_REST_SECONDS, REST_PER_SECOND = 10, 4  # So it trains for at most a fifth of the time.
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 60, 6 * 3600
INTERRUPTED = "The training was stopped before it finished."


def take_stock(service: Service) -> Stock:
    now = time.time()
    return Stock(now, *service.database.read(sources.extent), borrowing.fingerprint(service))


def is_due(service: Service) -> bool:
    run = _latest_run(service)
    if run.outcome == "running":
        return False
    at = _next_at(service, run)
    return service.registry.runs.is_requested() or (at is not None and at <= time.time())


def _next_at(service: Service, run: Run) -> float | None:
    """When it trains unasked if nothing more changes."""
    if service.settings.retrain == "off" or not run.learned:
        return None
    learned, stock = run.learned, take_stock(service)
    is_learned = (stock.revision, stock.borrowed) == (learned.revision, learned.borrowed)
    if is_learned and not run.failures:
        return None
    took = run.updated_at - run.started_at if run.outcome else 0
    pause = max(SHORTEST_REST_SECONDS, REST_PER_SECOND * took)
    rested = run.updated_at + pause
    if run.failures:
        retry = FIRST_RETRY_SECONDS * 2 ** (run.failures - 1)
        return max(rested, run.updated_at + min(retry, LONGEST_RETRY_SECONDS))
    if _is_substantial(service, learned, stock):
        return rested
    return max(rested, learned.at + ROUTINE_SECONDS)


def _is_substantial(service: Service, learned: Stock, stock: Stock) -> bool:
    if not service.registry.version() or stock.borrowed != learned.borrowed:
        return True
    if stock.movies - learned.movies >= _enough(learned.movies):
        return True
    if not (model := service.model_for(has_key=True)):
        return False  # It is about to be loaded.
    read, facts = service.database.read, model.report["dataset"]
    # Dislikes are what a model that cannot predict likes is waiting for.
    if not model.stackers and read(arrivals.has_dislike, learned.at, model.settings["like_above"]):
        return True
    return read(arrivals.reach, learned.at, _enough(facts["ratings"] + facts["events"]))


def _enough(learned: int) -> int:
    return min(max(int(SUBSTANTIAL_SHARE * learned), FEWEST), MOST)


def _latest_run(service: Service) -> Run:
    registry = service.registry
    run = registry.runs.latest()
    if run.outcome == "running" and not registry.is_training():
        run = registry.runs.latest()  # It may have ended just now.
        if run.outcome == "running":
            return run.model_copy(update={"outcome": "failed", "detail": INTERRUPTED})
    return run


def begin_record(service: Service) -> None:
    """Where no training is on record, take it that something has changed, but nothing much."""
    runs = service.registry.runs
    if not (run := runs.latest()).learned and not service.registry.is_training():
        # A failed run keeps its end, or it would earn the rest of one that lasted until now.
        runs.note(learned=take_stock(service)._replace(revision=""), updated_at=run.updated_at)


def why_no_model(service: Service) -> str:
    """For anyone, so it gives no counts and no cause."""
    run = _latest_run(service)
    if run.outcome == "running":
        return f"Training the first model: {run.detail}."
    if run.outcome == "failed":
        return "The first training failed. With the key, `GET /models` tells why."
    if service.registry.version():
        return "Loading the first model."
    if service.settings.retrain == "off":
        return "There is no model yet. Store ratings or events, then run `matinee train`."
    return "There is no model yet. It trains by itself once there are enough ratings or events."


def failures(service: Service) -> int:
    run = _latest_run(service)
    return run.failures - (run.outcome == "running")


def training_state(service: Service) -> TrainingOut:
    requested, run = service.registry.runs.is_requested(), _latest_run(service)
    running = run.outcome == "running"
    return {
        "state": "running" if running else "requested" if requested else run.outcome or "idle",
        "detail": None if requested and not running else run.detail,
        "progress": run.done if running else None,
        "started_at": as_time(run.started_at or None),
        "ended_at": as_time(run.updated_at if run.outcome and not running else None),
        "failures": failures(service),
        "automatic": service.settings.retrain == "auto",
        "next_at": None if running else as_time(_next_at(service, run)),
        "rolled_back": service.registry.is_rolled_back(),
    }


def saved_models(service: Service) -> ModelsOut:
    registry, training = service.registry, training_state(service)
    active = registry.version()

    def described(version: str) -> SavedModelOut:
        saved = SavedModelOut(
            version=version, active=version == active, trained_at=None, figures=None
        )
        try:
            report = registry.describe(version)["report"]
        except ArtifactError:
            return saved
        return saved | {"trained_at": report["trained_at"], "figures": key_figures(report)}

    return {"items": list(map(described, registry.versions())), "training": training}

"""When a home trains by itself. These run the trainer's work in the test's own process."""

import time

import pytest

from app.access import OPERATOR
from app.service import schedule, training
from app.service.service import Service
from app.settings import Settings
from app.store import ratings, users
from ml.data.records import Rating
from ml.progress import quiet

HOUR = 3600


@pytest.fixture
def service(home):
    service = Service(Settings(home=home, retrain="auto"))
    service.follow()
    service.registry.runs.note(learned=schedule.take_stock(service))
    yield service
    service.database.close()


def is_due_in(service, seconds):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", lambda now=time.time(): now + seconds)  # noqa: B008
        return schedule.is_due(service)


def rate(service, count):
    movies = service.state(OPERATOR).catalogue.movies[:20]
    given = [(f"new-{n // 20}", Rating(movies[n % 20].movie_id, 4)) for n in range(count)]
    service.database.write(ratings.put, given)


def train(service, **options):
    return training.train_home(service, quiet, print, **options)[0].version


def test_nothing_new_never_trains_a_little_waits_and_much_does_not(service, sample):
    assert not is_due_in(service, 1000 * HOUR)
    rate(service, 1)
    assert (is_due_in(service, HOUR), is_due_in(service, 23 * HOUR)) == (False, True)
    rate(service, len(sample.ratings) // 10)
    assert (is_due_in(service, 0), is_due_in(service, 60)) == (False, True)
    service.settings.retrain = "off"
    assert not is_due_in(service, 1000 * HOUR)


def test_a_deletion_is_a_change(service):
    rate(service, 1)
    service.registry.runs.note(learned=schedule.take_stock(service))
    service.database.write(users.remove, "new-0")
    assert is_due_in(service, 23 * HOUR)


def test_it_rests_in_proportion_to_its_work(service, sample):
    rate(service, len(sample.ratings) // 10)
    service.registry.runs.note(outcome="activated", started_at=time.time() - HOUR)
    assert (is_due_in(service, 3 * HOUR), is_due_in(service, 5 * HOUR)) == (False, True)


def test_each_failure_is_shown_and_doubles_the_wait(service, sample, monkeypatch):
    def exhausted(*arguments):
        raise MemoryError

    rate(service, len(sample.ratings) // 10)
    monkeypatch.setattr(training, "_candidate", exhausted)
    for failures, wait in enumerate((60, 120, 240), 1):
        with pytest.raises(MemoryError):
            train(service, unasked=True)
        state = schedule.training_state(service)
        assert (state["state"], state["failures"]) == ("failed", failures)
        assert "out of memory" in state["detail"]
        assert (is_due_in(service, wait - 20), is_due_in(service, wait + 20)) == (False, True)


def test_a_failed_run_is_tried_again_though_nothing_has_changed(service):
    service.registry.runs.begin()
    assert (is_due_in(service, 40), is_due_in(service, 80)) == (False, True)


def test_a_failure_long_ago_does_not_count_as_a_long_run(service):
    runs, last_week = service.registry.runs, time.time() - 168 * HOUR
    runs.note(outcome="failed", failures=1, started_at=last_week, learned=None)
    ended = runs.latest().model_copy(update={"updated_at": last_week + 5})
    (service.registry.folder / "training.json").write_text(ended.model_dump_json())
    schedule.begin_record(service)
    assert is_due_in(service, 23 * HOUR)


def test_a_run_that_died_with_its_server_is_a_failure(service):
    service.registry.runs.begin()
    assert schedule.training_state(service)["detail"] == schedule.INTERRUPTED
    with service.registry.one_trainer():
        assert schedule.training_state(service)["state"] == "running"


def test_a_rollback_stands_until_someone_asks_for_another_model(service, model):
    registry = service.registry
    train(service)
    service.activate(model.version)
    train(service, unasked=True)
    state = schedule.training_state(service)
    assert registry.version() == model.version
    assert (state["state"], state["rolled_back"]) == ("held_back", True)

    registry.runs.request()
    assert train(service, unasked=True) == registry.version()
    assert not registry.is_rolled_back()
    assert not schedule.is_due(service)


def test_a_model_with_no_training_on_record_is_replaced_within_a_day_and_not_at_once(home):
    service = Service(Settings(home=home, retrain="auto"))
    service.follow()
    schedule.begin_record(service)
    assert (is_due_in(service, HOUR), is_due_in(service, 23 * HOUR)) == (False, True)
    service.database.close()

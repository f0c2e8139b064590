"""Writes that share a commit end as they would one by one, and derived data equals the tables."""

import asyncio
import secrets
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from sqlalchemy import event

from app.api.write_queue import WriteQueue
from app.errors import ConflictError
from app.service import users
from app.service.service import Service
from app.service.writes import commit
from app.settings import Settings
from app.store import histories
from app.store.users import touch
from ml.data.records import EVENT_KINDS, Rating
from ml.errors import NotFoundError
from tests.helpers import ALIEN, MATRIX, TOY_STORY
from tests.operations.traffic import assert_consistent

USER, MOVIE = st.sampled_from("abc"), st.sampled_from([TOY_STORY, ALIEN, MATRIX, 424242])
KIND, TIME = st.sampled_from(list(EVENT_KINDS)), st.sampled_from([None, None, 0.0, 100.5, 200.0])
RATING = st.builds(Rating, MOVIE, st.sampled_from([1.0, 3.7]), TIME)
STEP = st.one_of(
    st.tuples(st.just(users.rating_one), USER, RATING),
    st.tuples(st.just(users.rating_many), st.lists(st.tuples(USER, RATING), max_size=4)),
    st.tuples(st.just(users.recording), st.lists(st.tuples(USER, MOVIE, KIND, TIME), max_size=4)),
    st.tuples(st.just(users.removing_rating), USER, MOVIE),
    st.tuples(st.just(users.removing_event), USER, MOVIE, KIND),
    st.tuples(st.just(users.removing), USER),
)


@pytest.fixture
def service(home, use_database):
    use_database("sample")
    service = Service(Settings(home=home))
    with closing(service.database):
        yield service


def as_write(step, prefix):
    make, first, *rest = step
    if isinstance(first, str):
        return make(prefix + first, *rest)
    return make([(prefix + user_id, *row) for user_id, *row in first])


def history_of(service, user_id):
    """With the server's times as their places in order, since two runs' clocks differ."""
    packed = dict(service.database.fetch(histories.PACKED, [user_id])).get(user_id)
    entries = histories.unpack(packed).copy()
    is_recent = entries["at"] > 1e9
    entries["at"][is_recent] = -1 - entries["at"][is_recent].argsort(kind="stable").argsort()
    return entries.tobytes()


def test_a_group_ends_as_its_writes_would_one_by_one(service):
    commit(service, [users.recording([("first", 424242, "click", None)])], 1)

    @hypothesis_settings(suppress_health_check=[HealthCheck.too_slow])
    @given(st.lists(STEP, min_size=5, max_size=20))
    def check(steps):
        apart, together = secrets.token_hex(4), secrets.token_hex(4)
        singles, group = ([as_write(step, who) for step in steps] for who in (apart, together))
        expected = [commit(service, [write], 1)[write] for write in singles]
        outcomes = commit(service, group, 1)
        assert [type(outcomes[write]) for write in group] == list(map(type, expected))
        assert set(map(type, expected)) <= {dict, type(None), NotFoundError}
        for user_id in "abc":
            assert history_of(service, together + user_id) == history_of(service, apart + user_id)
        user_ids = [together + user_id for user_id in "abc"]
        with service.database.writing() as connection:
            keys = list(touch(connection, user_ids).values())
            patched = histories.of(connection, keys)
            histories.repack(connection, keys)
            rebuilt = histories.of(connection, keys)
        assert non_empty(patched) == non_empty(rebuilt)

    def non_empty(packed):
        return {key: entries.tobytes() for key, entries in packed if len(entries)}

    check()
    assert_consistent(service.database)


def send_together(service, writes):
    """Return the outcomes, and how many commits they took."""
    statements = []
    event.listen(
        service.database.engine, "after_cursor_execute", lambda *a: statements.append(a[2])
    )

    async def send():
        with closing(WriteQueue(service)) as queue:
            return await asyncio.gather(*map(queue.write, writes), return_exceptions=True)

    return asyncio.run(send()), statements.count("COMMIT")


def test_writes_that_arrive_together_share_one_commit_in_their_order(service):
    rated = [users.rating_one(f"user-{n % 4}", Rating(ALIEN, n // 4 + 1)) for n in range(16)]
    outcomes, commits = send_together(service, [*rated, users.removing_rating("user-0", ALIEN)])
    assert [answer["rating"] for answer in outcomes[:16]] == [n // 4 + 1 for n in range(16)]
    packed = dict(service.database.fetch(histories.PACKED, ["user-0", "user-1"]))
    stars = {user_id: histories.unpack(one)["value"].tolist() for user_id, one in packed.items()}
    assert (stars, commits) == ({"user-0": [], "user-1": [4]}, 1)


def test_a_bad_write_fails_alone(service):
    writes = [users.rating_one(f"user-{n}", Rating(ALIEN, 4)) for n in range(8)]
    writes[2] = users.rating_many([("user-2", Rating(ALIEN, 4)), ("user-2", Rating(424242, 4))])
    writes[5] = users.recording([("user-5", ALIEN, "like", None), ("1", ALIEN, "like", None)])
    outcomes, _ = send_together(service, writes)
    failures = {n: type(one) for n, one in enumerate(outcomes) if isinstance(one, Exception)}
    assert failures == {2: NotFoundError, 5: ConflictError}
    stored = dict(service.database.fetch(histories.PACKED, [f"user-{n}" for n in range(8)]))
    assert stored.keys() == {f"user-{n}" for n in (0, 1, 3, 4, 6, 7)}
    assert_consistent(service.database)

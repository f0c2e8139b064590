import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from app.access import api_key
from app.settings import Settings
from app.store import users
from app.store.database import Database
from tests.helpers import serving

pytestmark = pytest.mark.slow


@contextmanager
def an_import(database):
    with database.writing() as connection:
        claimed = users.claim(connection, ["ada", "bo"])
        yield
        users.take_back(connection, claimed.values())


@contextmanager
def another_program(database):
    lock = "BEGIN IMMEDIATE" if database.is_sqlite else "BEGIN; LOCK ratings IN SHARE MODE"
    with database.reading() as connection:
        connection.exec_driver_sql(lock)
        try:
            yield
        finally:
            connection.exec_driver_sql("ROLLBACK")


@pytest.mark.parametrize("blocking", [an_import, another_program])
def test_a_stop_refuses_blocked_writes_and_stores_none_of_them(home, use_database, blocking):
    use_database("sample")
    settings = Settings(home=home)
    database = Database.open(settings)
    with ThreadPoolExecutor() as clients, serving(home) as server:
        owner = server.connect(api_key(settings))
        with blocking(database):
            paths = ["/users/ada/ratings/1", "/users/ada/ratings/260", "/users/bo/ratings/1"]
            writes = [clients.submit(owner.put, path, json={"rating": 5}) for path in paths]
            time.sleep(1)
            server.process.terminate()
            assert server.process.wait(20) == 0
        assert [write.result().status_code for write in writes] == [503] * 3
        assert "Traceback" not in server.log
    with database.reading() as connection:
        stored = connection.exec_driver_sql("SELECT 1 FROM users WHERE user_id IN ('ada', 'bo')")
        assert stored.all() == []

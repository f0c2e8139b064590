"""Reaching PostgreSQL as its hosts ask."""

import pytest

from app.settings import Settings
from app.store.database import Database
from tests.helpers import serving, wait_for
from tests.operations.traffic import traffic


@pytest.mark.slow
def test_no_request_fails_behind_pgbouncer_in_transaction_mode(home, cluster):
    with cluster.pooled(cluster.create(template="sample")) as url:
        env = {"MATINEE_DATABASE_URL": url, "MATINEE_API_KEY": "key"}
        with serving(home, env=env) as server:
            owner = server.connect("key")
            with traffic(owner, clients=6) as load:
                wait_for(lambda: sum(load.statuses.values()) > 400)
            assert (set(load.statuses), load.cut_off) == ({200}, [])
            load.assert_nothing_lost(owner)


@pytest.mark.parametrize(("query", "seconds"), [("", "3"), ("?connect_timeout=30", "30")])
def test_a_urls_timeout_wins_over_the_default(cluster, query, seconds):
    database = Database.open(Settings(database_url=cluster.create() + query))
    with database.reading() as connection:
        used = connection.connection.driver_connection.info.get_parameters()
    assert (used["connect_timeout"], used["tcp_user_timeout"]) == (seconds, "10000")

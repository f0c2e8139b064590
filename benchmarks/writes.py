"""Single writes over HTTP, each on disk before its answer, from wrk with 16 connections.

python -m benchmarks.writes path/to/ml-1m [URL of an empty PostgreSQL database]
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
import pandas as pd

import ml
from app.settings import Settings
from app.store import copies, datasets
from app.store.database import Database
from benchmarks.load import Rate, Request, rate, server
from benchmarks.measuring import MATINEE, print_table, run
from benchmarks.yardstick import HEADER, Yardstick, empty_route
from ml.data.records import EVENT_KINDS, User
from ml.progress import quiet

REQUESTS = 400_000  # Enough that few are sent twice: a repeat has less to store.
HISTORY_LENGTHS = (10, 1000, 10_000)
USERS_OF_EACH_LENGTH = 100


def rows(
    dataset: ml.Dataset, home: Path, empty: Yardstick, database_url: str | None = None
) -> Iterator[list[Any]]:
    """`home` holds the dataset and its model, and is left as it is."""
    row = empty.row
    members, movie_ids = _renamed(dataset, "member"), [one.movie_id for one in dataset.movies]
    user_ids = [user.user_id for user in members.users]
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings.load(home=shutil.copytree(home, Path(scratch) / "home"))
        with closing(Database.open(settings)) as database:
            database.write(datasets.save, members, members.name, quiet)
        serve = (MATINEE, "serve", "--home", settings.home, "--port", "{port}")
        if database_url:
            elsewhere = settings.model_copy(update={"database_url": database_url})
            copies.copy_to_postgresql(elsewhere, quiet)
        with server(*serve) as (client, *_):
            yield row("one rating", rate(client, ratings(user_ids, movie_ids)))
            yield row("one event", rate(client, events(user_ids, movie_ids)))
            for length in HISTORY_LENGTHS:
                yield row(f"one event, after {length:,}", _after(client, length, movie_ids))
        if not database_url:
            return
        with server(*serve, "--workers", 2, MATINEE_DATABASE_URL=database_url) as (client, *_):
            requests = events(user_ids, movie_ids)
            yield row("one event, on PostgreSQL with 2 workers", rate(client, requests))
            with closing(Database.open(elsewhere)) as database, database.writing() as held:
                datasets.save(held, _renamed(dataset, "newcomer"), "newcomers", quiet)
                yield row("the same, while an import is held open", rate(client, requests))


def ratings(user_ids: Sequence[str], movie_ids: Sequence[Any]) -> list[Request]:
    return [
        Request("PUT", f"/users/{user_id}/ratings/{movie_id}", {"rating": stars})
        for user_id, movie_id, stars in _drawn(user_ids, movie_ids, range(1, 6))
    ]


def events(user_ids: Sequence[str], movie_ids: Sequence[Any]) -> list[Request]:
    return [_posting([row]) for row in _drawn(user_ids, movie_ids, list(EVENT_KINDS))]


def _drawn(*choices: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    rng = np.random.default_rng(0)
    return zip(*(rng.choice(one, REQUESTS).tolist() for one in choices), strict=True)


def _posting(rows: Sequence[tuple[Any, ...]]) -> Request:
    listed = [dict(zip(("user_id", "movie_id", "kind"), row, strict=True)) for row in rows]
    return Request("POST", "/events", {"events": listed})


def _after(client: httpx2.Client, length: int, movie_ids: Sequence[Any]) -> Rate:
    """Users with histories of this length each send 30 new events, and no more."""
    rng, sent = np.random.default_rng(0), []
    entries = [(movie_id, kind) for movie_id in movie_ids for kind in EVENT_KINDS]
    for number in range(USERS_OF_EACH_LENGTH):
        drawn = rng.choice(len(entries), length + 30, replace=False)
        own = [(f"after-{length}-{number}", *entries[place]) for place in drawn]
        client.post("/events", json=_posting(own[:length]).body).raise_for_status()
        sent.append(own[length:])
    in_turn = [_posting([row]) for turn in zip(*sent, strict=True) for row in turn]
    return rate(client, in_turn, once=True)


def _renamed(dataset: ml.Dataset, prefix: str) -> ml.Dataset:
    """Published users are read-only, so a site's own users get their histories."""

    def rename(user_ids: pd.Series) -> pd.Series:
        return user_ids.cat.rename_categories(lambda user_id: f"{prefix}-{user_id}")

    rated = dataset.ratings.assign(user_id=rename(dataset.ratings["user_id"]))
    users = [User(user_id) for user_id in rated["user_id"].cat.categories]
    return replace(
        dataset, name=prefix, fingerprint=prefix, reference=False, ratings=rated, users=users
    )


def main(folder: Path, home: Path, database_url: str | None = None) -> None:
    dataset = ml.read_dataset(folder)
    run(MATINEE, "import", folder, "--home", home)
    run(MATINEE, "train", "--home", home)
    with empty_route() as empty:
        print_table(HEADER, rows(dataset, home, empty, database_url))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch) / "home", *sys.argv[2:])

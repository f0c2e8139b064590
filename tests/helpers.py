import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import httpx2
import numpy as np
import pandas as pd
import pytest

from ml.data.dataset import Dataset
from ml.data.history import History
from ml.data.records import Movie, User

MATINEE = str(Path(sys.executable).with_name("matinee"))

TOY_STORY, STAR_WARS, GODFATHER, ALIEN, MATRIX, AMERICAN_BEAUTY = 1, 260, 858, 1214, 2571, 2858

LETTERBOXD = """\
Date,Name,Year,Letterboxd URI,Rating
2024-01-31,The Matrix,1999,https://example.org/a,4.5
2024-02-01,Alien,1979,https://example.org/b,0.5
2024-02-02,Jaws 2,1976,https://example.org/c,2
"""
IMDB = """\
Const,Your Rating,Date Rated,Title,Original Title,URL,Title Type,IMDb Rating,Runtime (mins),Year
tt0000001,9,2024-01-31,Матрица,The Matrix,https://example.org/a,Movie,8.7,136,1999
tt0000002,1,2024-02-01,Alien,Alien,https://example.org/b,movie,8.5,117,1979
tt0000003,8,2024-02-02,Fargo,Fargo,https://example.org/c,TV Series,8.9,53,1996
"""


def absent(reason):
    """Skip for want of something, except in CI, which must have everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or absent(
        f"{name} is not installed"
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def dataset_of(rows):
    """Build a Dataset from (user_id, movie_id, rating) rows."""
    ratings = pd.DataFrame(rows, columns=["user_id", "movie_id", "rating"])
    ratings["user_id"] = ratings["user_id"].astype(str).astype("category")
    movies = [Movie.placeholder(int(movie_id)) for movie_id in ratings["movie_id"].unique()]
    users = [User(user_id) for user_id in ratings["user_id"].cat.categories]
    return Dataset("test", ratings.assign(rated_at=float("nan")), movies, users)


def rated(movies, stars, times=0):
    """Build a History of ratings from movie indices."""
    times = np.broadcast_to(times, len(movies)).astype(float)
    return History(movies, np.array(stars, float), times, np.zeros(len(movies), np.uint8))


def as_events(ratings, kind):
    return ratings.drop(columns="rating").rename(columns={"rated_at": "at"}).assign(kind=kind)


def write_site(folder, dataset, users, own_id=lambda movie_id: movie_id, kind=None):
    """Write some users' ratings as a site's files, or with `kind` as events."""
    folder.mkdir()
    movies = [(own_id(m.movie_id), m.title, m.year, "|".join(m.genres)) for m in dataset.movies]
    catalogue = pd.DataFrame(movies, columns=["movieId", "title", "year", "genres"])
    catalogue.to_csv(folder / "movies.csv", index=False)
    rows = dataset.ratings[dataset.ratings["user_id"].astype(int).isin(users)]
    columns = {"userId": rows["user_id"], "movieId": rows["movie_id"].map(own_id)}
    columns |= {"kind": kind} if kind else {"rating": rows["rating"]}
    table = pd.DataFrame(columns | {"timestamp": rows["rated_at"]})
    table.to_csv(folder / ("events.csv" if kind else "ratings.csv"), index=False)
    return folder


def id_of(catalogue, title):
    (movie,) = (movie for movie in catalogue.movies if movie.title.startswith(f"{title} ("))
    return movie.movie_id


def inline(ratings):
    return [{"movie_id": movie_id, "rating": stars} for movie_id, stars in ratings.items()]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


class Server(NamedTuple):
    process: subprocess.Popen
    log_file: object

    @property
    def log(self):
        return os.pread(self.log_file.fileno(), 1 << 28, 0).decode()

    def connect(self, key=None):
        """Wait until the server answers, and return a client for it."""

        def address():
            assert self.process.poll() is None, self.log
            return re.search(r"serving at (\S+)\n", self.log)

        headers = {"Authorization": f"Bearer {key}"} if key else {}
        client = httpx2.Client(base_url=wait_for(address)[1], headers=headers, timeout=60)
        client.get("/health")
        return client

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def running(*arguments, env=None, cwd=None):
    """Run the installed command as a process group of its own."""
    with TemporaryFile("a+b") as log:
        process = subprocess.Popen(
            [MATINEE, *map(str, arguments)],
            stdout=log,
            stderr=log,
            env=os.environ | (env or {}),
            cwd=cwd,
            start_new_session=True,
        )
        server = Server(process, log)
        try:
            yield server
        finally:
            server.kill()


def succeed(*arguments):
    """Run the installed command to its end, and return what it printed."""
    with running(*arguments) as command:
        assert command.process.wait(180) == 0, command.log
        return command.log


def serving(home, *arguments, env=None):
    return running("serve", "--home", home, "--port", 0, *arguments, env=env)

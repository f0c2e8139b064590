"""The data set that a home borrows, as one file of arrays. Its users are numbers, with no ids."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from app.files import replacing, require_writable
from ml.data.dataset import Dataset
from ml.data.records import EVENT_KINDS, Kind, Movie, User
from ml.errors import ArtifactError

FORMAT_VERSION = 1


class Origin(NamedTuple):
    name: str
    fingerprint: str
    location: str
    synthetic: bool


def write(path: Path, dataset: Dataset, location: str) -> None:
    import pandas as pd

    origin = Origin(dataset.name, dataset.fingerprint, location, dataset.synthetic)
    user_ids = pd.Index([user.user_id for user in dataset.users])
    movie_ids = pd.Index([movie.movie_id for movie in dataset.movies])
    ratings = dataset.ratings.rename(columns={"rated_at": "at"}).assign(kind=Kind.RATING)
    events = dataset.events.assign(kind=dataset.events["kind"].map(EVENT_KINDS), rating=np.nan)

    def column(name: str, dtype: type, index: Any = None) -> np.ndarray:
        parts = (rows[name] for rows in (ratings, events))
        return np.concatenate(
            [np.asarray(one if index is None else index.get_indexer(one), dtype) for one in parts]
        )

    require_writable(path.parent)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(
            file,
            format=FORMAT_VERSION,
            origin=_as_bytes(origin._asdict()),
            catalogue=_as_bytes([asdict(movie) for movie in dataset.movies]),
            users=column("user_id", np.int32, user_ids),
            movies=column("movie_id", np.int32, movie_ids),
            kinds=column("kind", np.int8),
            ratings=column("rating", np.float64),
            times=column("at", np.float64),
        )


def origin(path: Path) -> Origin | None:
    """Where the data is from, without reading it. None if the home does not borrow."""
    if not path.exists():
        return None
    with _opened(path) as arrays:
        return Origin(**json.loads(arrays["origin"].tobytes()))


def read(path: Path) -> Dataset | None:
    import pandas as pd

    if not path.exists():
        return None
    with _opened(path) as arrays:
        source = Origin(**json.loads(arrays["origin"].tobytes()))
        movies = [Movie(**fields) for fields in json.loads(arrays["catalogue"].tobytes())]
        numbers, kinds = arrays["users"], arrays["kinds"]
        user_ids = [str(number) for number in range(numbers.max() + 1)]
        rows = pd.DataFrame(
            {
                "user_id": pd.Categorical.from_codes(numbers, user_ids),
                "movie_id": pd.Index([movie.movie_id for movie in movies])[arrays["movies"]],
                "rating": arrays["ratings"],
                "kind": pd.Categorical.from_codes(kinds - 1, list(EVENT_KINDS)),
                "at": arrays["times"],
            }
        )
    ratings = rows[kinds == Kind.RATING].drop(columns="kind").rename(columns={"at": "rated_at"})
    return Dataset(
        source.name,
        ratings,
        movies,
        list(map(User, user_ids)),
        source.fingerprint,
        synthetic=source.synthetic,
        events=rows[kinds != Kind.RATING].drop(columns="rating"),
    )


def _as_bytes(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            if arrays["format"] > FORMAT_VERSION:
                raise ArtifactError(f"{path} is from a newer release. Upgrade Matinee to use it.")
            yield arrays
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise ArtifactError(
            f"{path} is cut off or corrupt. Run `matinee borrow` again, with its source or `none`."
        ) from error

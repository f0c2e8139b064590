from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import ml
from app.settings import Settings
from app.store import datasets
from app.store.database import Database
from ml.data.dataset import Dataset, no_events
from ml.data.records import (
    EVENT_KINDS,
    LATEST_TIME,
    MAX_MOVIE_ID,
    Movie,
    User,
    canonical_id,
    movie_id_problem,
    user_id_problem,
)
from ml.progress import quiet
from ml.sources.export import write_dataset

AWKWARD = [
    "=1+1",
    "NA",
    "007",
    "1.0",
    "a::b",
    '"',
    "a,b;c",
    "&amp;",
    "&#8230;",
    "Ã©",
    "七人の侍",
    "true",
]
printable = st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1, max_size=12)
text = (st.sampled_from(AWKWARD) | printable).map(str.strip).filter(bool)
genres = st.lists(text.filter(lambda name: not set(name) & set("|,;")), max_size=3).map(tuple)
names = st.lists(text, max_size=2).map(tuple)
numbers = st.integers(-MAX_MOVIE_ID, MAX_MOVIE_ID)
movies = st.builds(
    Movie,
    st.one_of(numbers, numbers, text.filter(lambda one: not movie_id_problem(one))).map(
        canonical_id
    ),
    text,
    st.none() | st.integers(0, 9999),
    genres,
    st.none() | st.integers(1, 10**9),
    st.booleans(),
    st.none() | st.integers(1, 10**9),
    names,
    names,
    names,
    st.none() | text | st.just("Two\nlines"),
    st.none() | st.integers(1, 999),
)
users = st.builds(
    User,
    text.filter(lambda user_id: not user_id_problem(user_id)),
    st.none() | text,
    st.none() | st.integers(0, 150),
    st.none() | text,
    st.none() | text,
)
times = (
    st.none() | st.integers(0, LATEST_TIME) | st.integers(0, 2 * 10**12).map(lambda ms: ms / 1000)
)


@st.composite
def data_sets(draw):
    listed = draw(st.lists(movies, min_size=1, max_size=4, unique_by=lambda movie: movie.movie_id))
    id_type = "str" if any(isinstance(movie.movie_id, str) for movie in listed) else int
    if id_type == "str":
        listed = [replace(movie, movie_id=str(movie.movie_id)) for movie in listed]
    people = draw(st.lists(users, min_size=1, max_size=4, unique_by=lambda user: user.user_id))
    pairs = draw(st.sets(st.tuples(st.sampled_from(people), st.sampled_from(listed))))
    rows = [(u.user_id, m.movie_id, draw(st.floats(0.5, 5)), draw(times)) for u, m in pairs]
    ratings = pd.DataFrame(rows, columns=["user_id", "movie_id", "rating", "rated_at"])
    types = {"user_id": "category", "movie_id": id_type, "rating": float, "rated_at": float}
    done = draw(st.sets(st.tuples(*map(st.sampled_from, (people, listed, list(EVENT_KINDS))))))
    rows = [(user.user_id, movie.movie_id, kind, draw(times)) for user, movie, kind in done]
    event_types = dict(no_events().dtypes) | {"user_id": "category", "movie_id": id_type}
    events = pd.DataFrame(rows, columns=list(event_types)).astype(event_types)
    return Dataset("test", ratings.astype(types), listed, people, events=events)


def contents(dataset):
    rows = dataset.ratings.fillna({"rated_at": -1}).itertuples(index=False, name=None)
    events = dataset.events.fillna({"at": -1}).itertuples(index=False, name=None)
    return set(dataset.users), set(dataset.movies), set(rows), set(events)


@settings(max_examples=80)
@given(data_sets())
def test_what_is_stored_exports_and_imports_back_unchanged(dataset):
    with TemporaryDirectory() as folder:
        database = Database.open(Settings(home=folder))
        with database.writing() as connection:
            datasets.save(connection, replace(dataset, fingerprint="test"), "test", quiet)
            write_dataset(datasets.load(connection), Path(folder))
        database.close()
        assert contents(ml.read_dataset(folder)) == contents(dataset)

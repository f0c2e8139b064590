"""An export reads back to what was written."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import ml
from ml.data.catalogue import Catalogue
from ml.data.records import (
    EVENT_KINDS,
    MAX_MOVIE_ID,
    MAX_NAME_LENGTH,
    MAX_NAMES,
    Movie,
    User,
    imdb_id_of,
    movie_id_problem,
)
from ml.sources.export import write_dataset
from ml.sources.reader import read_catalogue

AWKWARD = [
    "007",
    "7",
    "1.0",
    "1,193",
    "1e3",
    "-0",
    "NA",
    "true",
    "a|b",
    '["a"]',
    "[]",
    "&amp;",
    "é",
]
text = st.sampled_from([*AWKWARD, "a\r\nb", " a"]) | st.text(
    st.characters(codec="utf-8"), max_size=8
)
text_ids = text.filter(lambda movie_id: not movie_id_problem(movie_id))
names = st.lists(text, max_size=3)
movies = st.builds(
    Movie,
    movie_id=st.integers(-MAX_MOVIE_ID, MAX_MOVIE_ID) | text_ids,
    title=st.sampled_from([*AWKWARD, "Heat (1995)"]),
    year=st.none() | st.integers(0, 9999),
    genres=names,
    imdb_id=st.none() | st.integers(1, 10**9).map(imdb_id_of),
    available=st.booleans(),
    tmdb_id=st.none() | st.integers(0, 10**9),
    directors=names,
    cast=names,
    keywords=names,
    overview=st.none() | text,
    runtime=st.none() | st.integers(0, 1000),
)
times = st.none() | st.integers(0, 2 * 10**12).map(lambda ms: ms / 1000)


@st.composite
def data_sets(draw):
    listed = Catalogue(draw(st.lists(movies, min_size=1, max_size=3))).movies
    who = st.sampled_from(["007", "ada"]), st.sampled_from([movie.movie_id for movie in listed])
    rated = draw(st.dictionaries(st.tuples(*who), st.tuples(st.sampled_from([0.5, 4]), times)))
    done = draw(st.dictionaries(st.tuples(*who, st.sampled_from(list(EVENT_KINDS))), times))
    ratings = pd.DataFrame(
        [(*pair, *rest) for pair, rest in rated.items()],
        columns=["user_id", "movie_id", "rating", "rated_at"],
    ).astype({"rated_at": float})
    events = pd.DataFrame(
        [(*key, at) for key, at in done.items()], columns=["user_id", "movie_id", "kind", "at"]
    ).astype({"at": float})
    return ml.Dataset("test", ratings, listed, [User("007"), User("ada")], events=events)


def contents(dataset):
    frames = dataset.ratings.fillna({"rated_at": -1}), dataset.events.fillna({"at": -1})
    return dataset.movies, dataset.users, [frame.to_numpy().tolist() for frame in frames]


@settings(max_examples=80)
@given(data_sets())
def test_events_details_and_text_ids_read_back_exactly(dataset):
    with TemporaryDirectory() as folder:
        write_dataset(dataset, Path(folder))
        assert contents(ml.read_dataset(folder)) == contents(dataset)
        assert read_catalogue(Path(folder, "movies.csv")).movies == dataset.movies


def test_a_movie_at_every_limit_reads_back(tmp_path):
    most = ("七" * MAX_NAME_LENGTH,) * MAX_NAMES
    movie = Movie(1, "A", directors=most, cast=most, keywords=most, overview="七" * 5000)
    empty = ml.Dataset.from_frame(None, pd.DataFrame({"id": [1], "title": "A"}))
    write_dataset(ml.Dataset("test", empty.ratings, [movie], []), tmp_path)
    assert ml.read_dataset(tmp_path).movies == [movie]


def test_format_1_is_written_again_with_its_columns_and_values(tmp_path):
    released = Path(__file__).parents[1] / "released" / "0.1.0" / "export"
    write_dataset(ml.read_dataset(released), tmp_path)
    for name in ("ratings.csv", "movies.csv", "users.csv"):
        old, new = (pd.read_csv(folder / name, dtype=str) for folder in (released, tmp_path))
        pd.testing.assert_frame_equal(new[old.columns], old)

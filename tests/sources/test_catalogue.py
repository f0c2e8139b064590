import hashlib

import pandas as pd
import pytest

import ml
from ml.data.records import Movie
from ml.errors import DataError
from ml.sources.editions import EDITIONS, Edition
from ml.sources.reader import read_catalogue

RATINGS = b"userId,movieId,rating\n1,1,4\n"
TAGS = [(1, "Crime"), (2, "heist"), (3, "Heist"), (4, "heist "), (5, "heist"), (6, "x" * 201)]


def read(folder, content):
    (folder / "movies.csv").write_text(content)
    return read_catalogue(folder / "movies.csv")


def test_a_catalogue_alone_with_every_detail(tmp_path):
    dataset = read(
        tmp_path,
        "ID,Title,IMDb ID,tmdbId,Director,Actors,Keywords,Synopsis,Runtime (min)\n"
        'heat,Heat (1995),113277,949.0,M. Mann,"A. One| B. Two, Jr.",heist,"Two\nlines",170 min\n'
        "new,New,,N/A,,,,,0\n",
    )
    assert dataset.movies == [
        Movie(
            "heat", "Heat (1995)", 1995, (), "tt0113277", True, 949, ("M. Mann",),
            ("A. One", "B. Two, Jr."), ("heist",), "Two\nlines", 170,
        ),
        Movie("new", "New"),
    ]  # fmt: skip
    assert dataset.sizes == "0 ratings, 0 users, 2 movies"
    assert dataset.notes[0] == "Read movies.csv (ascii)"


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        ("id,title\n1,Heat\n", ("title",)),
        ("id,title\n1,Heat (1995)\n", ("title", "year")),
        ("id,title,cast,available\n1,Heat,,\n", ("title", "available", "cast")),
    ],
)
def test_a_catalogue_says_which_fields_it_states(tmp_path, content, fields):
    assert read(tmp_path, content).movie_fields == fields


def test_links_fill_both_ids(tmp_path):
    (tmp_path / "links.csv").write_text("movieId,imdbId,tmdbId\n1,0113277,949\n")
    dataset = read(tmp_path, "id,title,imdb_id\n1,Heat,\n2,Alien,tt0078748\n")
    ids = [(movie.imdb_id, movie.tmdb_id) for movie in dataset.movies]
    assert ids == [("tt0113277", 949), ("tt0078748", None)]
    assert dataset.movie_fields == ("title", "imdb_id", "tmdb_id")


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("cast", "|".join(map(str, range(201))), "more than 200 names"),
        ("directors", "x" * 201, "longer than 200"),
        ("keywords", "[{'id': 1}]", "not a list of names"),
        ("overview", "x" * 5001, "longer than 5,000"),
        ("runtime", "long", "not a whole number"),
        ("runtime", "100001", "from 0 to 100000"),
        ("tmdb_id", "-1", "not a whole number"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_detail_is_refused(tmp_path, column, cell, message):
    with pytest.raises(DataError, match=f"line 2: {column} .*{message}"):
        read(tmp_path, f"id,title,{column}\n1,Heat,{cell}\n")


def test_an_imdb_id_is_read_or_unknown_or_refused(tmp_path):
    movies = read(tmp_path, "id,title,imdb_id\n1,A,113277\n2,B,N/A\n3,C,0\n4,D,\n").movies
    assert [movie.imdb_id for movie in movies] == ["tt0113277", None, None, None]
    with pytest.raises(DataError, match=r"line 2: imdb_id .*not an IMDb id"):
        read(tmp_path, "id,title,imdb_id\n1,Heat,imdb.com/title/tt0113277\n")


def test_a_frame_has_lists_and_numbers():
    movies = pd.DataFrame(
        {"id": [1, 2], "title": "A", "cast": [["B|C", "D"], None], "runtime": [90, None]}
    )
    assert ml.Dataset.from_frame(None, movies).movies == [
        Movie(1, "A", cast=("B|C", "D"), runtime=90),
        Movie(2, "A"),
    ]


@pytest.fixture(params=["csv", "dat"])
def tagged(request, tmp_path):
    files = {
        "ratings": RATINGS.decode(),
        "movies": "movieId,title\n1,Heat\n",
        "tags": "userId,movieId,tag,timestamp\n" + "".join(f"{u},1,{t},1\n" for u, t in TAGS),
    }
    for name, text in files.items():
        as_dat = text.partition("\n")[2].replace(",", "::")
        (tmp_path / f"{name}.{request.param}").write_text(
            text if request.param == "csv" else as_dat
        )
    return tmp_path / f"ratings.{request.param}"


def test_only_an_editions_tags_become_keywords(tagged, monkeypatch):
    assert ml.read_dataset(tagged).movies[0].keywords == ()
    checksum = hashlib.sha256(tagged.read_bytes()).hexdigest()
    monkeypatch.setitem(EDITIONS, "ml-test", Edition("", checksum))
    tagged.with_name("events.csv").write_text("user,movie,kind\nada,1,watch\n")
    dataset = ml.read_dataset(tagged)
    assert dataset.movies[0].keywords == ("heist", "Crime")
    assert dataset.events.empty

    tagged.with_stem("tags").write_bytes(b"\xff\0")
    dataset = ml.read_dataset(tagged)
    assert (dataset.fingerprint, dataset.movie_fields) == ("ml-test", ("title",))
    assert dataset.notes[-1].startswith("Tags left out.")

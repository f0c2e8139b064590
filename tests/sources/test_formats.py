"""Other sites' layouts, and formats other than CSV."""

import io
import json
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ml
from ml.data.records import Movie, User
from ml.errors import DataError
from ml.sources.files import File, Source
from ml.sources.reader import parse_source, read_catalogue

RATINGS = "user,movie,rating\na,1,4\na,2,3\n"
TMDB = (
    "id,title,release_date,genres\n"
    "2,Low Tide,1991-05-01,\"[{'id': 18, 'name': 'Drama'}, {'id': 9, 'name': 'War'}]\"\n"
    "50,Kites,,[]\n"
    "60,Unlinked,,[]\n"
)


def write(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def parse(name, content):
    return parse_source(Source("test", File(name, content), {}, None))


def as_parquet(records):
    pl.DataFrame(records, infer_schema_length=None).write_parquet(content := io.BytesIO())
    return content.getvalue()


def as_json_lines(records):
    return "".join(f"{json.dumps(record, default=str)}\n" for record in records).encode()


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("1,1991,Low Tide\n2,NULL,B\n3,2001,C\n", Movie(1, "Low Tide", 1991)),
        ('1,1991,Red, "Hot", Blue\n2,2001,"B, C"\n', Movie(1, 'Red, "Hot", Blue', 1991)),
        ("1,1991,Low Tide,Drama\n2,2001,B,\n", Movie(1, "Low Tide", 1991, ("Drama",))),
        ("1,Low Tide,1991\n", Movie(1, "Low Tide", 1991)),
        ("1,1917,2019,War\n2,2012,2009,War\n", Movie(1, "1917", 2019, ("War",))),
        ("1,Low Tide,Drama,1991\n", Movie(1, "Low Tide", 1991, ("Drama",))),
        ("1,1917,War\n2,Kites,Drama\n", Movie(1, "1917", None, ("War",))),
    ],
)
def test_a_catalogue_with_no_header_has_its_year_anywhere(tmp_path, content, first):
    assert read_catalogue(write(tmp_path, {"m.csv": content}) / "m.csv").movies[0] == first


def test_tmdbs_ids_are_translated_by_the_links(tmp_path):
    links = "movieId,imdbId,tmdbId\n1,11,2\n2,,50\n"
    write(tmp_path, {"r.csv": RATINGS, "tmdb.csv": TMDB, "links.csv": links})
    dataset = ml.read_dataset(tmp_path / "r.csv", movies=tmp_path / "tmdb.csv")
    assert dataset.movies == [
        Movie(1, "Low Tide", 1991, ("Drama", "War"), "tt0000011", tmdb_id=2),
        Movie(2, "Kites", tmdb_id=50),
    ]
    assert "Movies left out, since the links lack their TMDB ids: 1" in dataset.notes
    assert read_catalogue(tmp_path / "tmdb.csv").movies == dataset.movies


def test_without_links_tmdbs_ids_are_refused_with_advice_that_works(tmp_path):
    write(tmp_path, {"ratings.csv": RATINGS, "movies.csv": TMDB})
    with pytest.raises(DataError, match="rename the column 'id' to 'movieId'"):
        ml.read_dataset(tmp_path)
    write(tmp_path, {"movies.csv": TMDB.replace("id", "movieId", 1)})
    assert ml.read_dataset(tmp_path).movies[0] == Movie(2, "Low Tide", 1991, ("Drama", "War"))


@pytest.mark.parametrize(
    ("row", "user"),
    [("1::5551234", User("1")), ("1::F::30", User("1", "F", 30)), ("1|30|F", User("1", "F", 30))],
)
def test_a_number_is_no_gender(tmp_path, row, user):
    write(tmp_path, {"ratings.dat": "1::1::4\n", "users.dat": f"{row}\n"})
    assert ml.read_dataset(tmp_path).users == [user]


def test_recboles_files(tmp_path):
    files = {
        "x.inter": "user_id:token\titem_id:token\trating:float\n1\t7\t4\n",
        "x.item": "item_id:token\tmovie_title:token_seq\tclass:token_seq\n7\tLow Tide\tDrama War\n",
        "x.user": "user_id:token\tage:token\n1\t30\n",
    }
    dataset = ml.read_dataset(write(tmp_path, files))
    assert dataset.ratings["rating"].tolist() == [4]
    assert dataset.movies == [Movie(7, "Low Tide", genres=("Drama", "War"))]
    assert dataset.users == [User("1", age=30)]


def test_a_folder_of_parquet_files(tmp_path):
    movies = [{"id": 1, "title": "Kites", "genres": ["Drama", "War"]}]
    (tmp_path / "movies.parquet").write_bytes(as_parquet(movies))
    (tmp_path / "ratings.parquet").write_bytes(as_parquet([{"user": 1, "movie": 1, "rating": 4}]))
    assert ml.read_dataset(tmp_path).movies == [Movie(1, "Kites", genres=("Drama", "War"))]


@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(["007", "7", "é"]),
            st.integers(1, 2**53 - 1),
            st.sampled_from([(3.5, None), (None, "watch"), (5.0, "like")]),
            st.none() | st.integers(10**9, 2 * 10**9),
        ),
        min_size=1,
    ),
    write_time=st.sampled_from([int, lambda time: datetime.fromtimestamp(time, UTC)]),
    encode=st.sampled_from([as_parquet, as_json_lines]),
)
def test_parquet_and_json_lines_read_as_their_csv(rows, write_time, encode):
    records = [
        {"user": user, "movie": movie, "rating": stars, "kind": kind, "at": at and write_time(at)}
        for user, movie, (stars, kind), at in rows
    ]
    lines = [records[0].keys(), *(record.values() for record in records)]
    text = "".join(",".join(str(cell or "") for cell in line) + "\n" for line in lines)
    read, expected = parse("log", encode(records)), parse("log.csv", text.encode())
    for table in ("ratings", "events"):
        assert getattr(read, table).to_csv() == getattr(expected, table).to_csv()


GOOD = {"user": "a", "movie": 1, "rating": 4}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.parquet", as_parquet([GOOD])[:-20], "damaged"),
        ("r.parquet", as_parquet([GOOD, GOOD | {"rating": 9}]), "row 2: rating '9'"),
        ("r.jsonl", as_json_lines([GOOD] * 2)[:-5], "line 2: expected one whole JSON object"),
        ("r.jsonl", b"\n" + as_json_lines([GOOD | {"rating": "x"}]), "line 2: rating 'x'"),
        ("r.jsonl", as_json_lines([GOOD | {"user": {"id": 1}}]), "user .* is not a single value"),
    ],
    ids=range(5),
)
def test_bad_files_are_refused_with_the_place(name, content, message):
    with pytest.raises(DataError, match=message):
        parse(name, content)

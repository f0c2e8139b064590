import csv
import io
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.dearest import zipped
from ml.data.records import Kind
from ml.errors import DataError
from ml.sources.files import File
from ml.sources.personal import read_export

LIST = "Date,Name,Year,Letterboxd URI\n"
RATED = "Date,Name,Year,Letterboxd URI,Rating\n"
LETTERBOXD = {
    "ratings.csv": RATED + "2024-01-01,Brazil,1985,u,2\n",
    "watched.csv": LIST + "2024-01-01,Brazil,1985,u\n2024-01-02,Ran,1985,u\n",
    "watchlist.csv": LIST + "2024-01-03,Tampopo,1985,u\n",
    "likes/films.csv": LIST + "2024-01-04,Brazil,1985,u\n2024-01-04,Ran,1985,u\n",
    "likes/reviews.csv": "Date,Content\n",
    "lists/watched.csv": "Letterboxd list export v7\n",
    "deleted/diary.csv": RATED + "2024-01-01,Clue,1985,u,1\n",
}
EVERYTHING = [
    ("Brazil", Kind.RATING, 2),
    ("Ran", Kind.WATCH, None),
    ("Tampopo", Kind.WATCHLIST, None),
    ("Ran", Kind.LIKE, None),
]


def entries(content, name="export.csv", **options):
    content = content.encode() if isinstance(content, str) else content
    return read_export(File(name, content), **options).entries


def summary(rows):
    return [(entry.titles[0], entry.kind, entry.rating) for entry in rows]


def day(entry):
    return f"{datetime.fromtimestamp(entry.rated_at, UTC):%F}"


@pytest.mark.parametrize("folder", ["", "letterboxd-ada/"])
def test_a_zip_gives_every_list_and_no_heart_for_a_rated_film(folder):
    files = {folder + name: text for name, text in LETTERBOXD.items()}
    assert summary(entries(zipped(files))) == EVERYTHING


def test_a_folder_reads_as_its_zip(tmp_path):
    for name, text in LETTERBOXD.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert summary(read_export(tmp_path).entries) == EVERYTHING


def test_a_heart_has_no_time_so_that_any_stars_outrank_it():
    assert {e.rated_at for e in entries(LETTERBOXD["likes/films.csv"], "likes.csv")} == {None}


def test_someone_who_never_rates():
    files = {"ratings.csv": RATED, "watched.csv": LETTERBOXD["watched.csv"], "watchlist.csv": LIST}
    assert [entry.kind for entry in entries(zipped(files))] == [Kind.WATCH] * 2


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("watched.csv", Kind.WATCH),
        ("Watched (1).csv", Kind.WATCH),
        ("watchlist-ada-2024.csv", Kind.WATCHLIST),
        ("likes/films.csv", Kind.LIKE),
        ("likes.csv", Kind.LIKE),
    ],
)
def test_a_list_alone_is_known_by_its_name(name, kind):
    assert summary(entries(LIST + "2024-01-02,Ran,1985,u\n", name)) == [("Ran", kind, None)]


@pytest.mark.parametrize("name", ["The upload", "unwatched.csv", "dislikes.csv"])
def test_a_list_of_no_known_kind_is_refused(name):
    with pytest.raises(DataError, match="name the file watched"):
        entries(LIST + "2024-01-02,Ran,1985,u\n", name)


@pytest.mark.parametrize(
    ("header", "row", "scale"),
    [
        ("Const,Your Rating,Date Added,Title,Year", "tt1,7,2017-03-02,Ran,1985", 5),
        ("const,created,Title,You rated,IMDb Rating", "tt1,Thu Mar  2 00:00:00 2017,Ran,7,8.2", 5),
        ("Score, Film Name, Date Rated", '7,Ran,"Mar 2 2017, 20:10"', 5),
        ("Score, Film Name, Date Rated", '70,Ran,"Mar 2 2017, 20:10"', 5),
        ("Title,Rating10,WatchedDate", "Ran,7,2017-03-02", 5),
        ("Title,Rating,Date", "Ran,7,2017-03-02", 10),
        ("Date,Name,Letterboxd URI,Rating", "2017-03-02,Ran,u,3.5", 10),
        ("Date,Name,Rating,Watched Date", "2023-01-01,Ran,3.5,2017-03-02", 5),
        ("Date,Name,Rating,Watched Date", "2017-03-02,Ran,3.5,", 5),
    ],
)
def test_each_sites_scale_and_date(header, row, scale):
    (entry,) = entries(f"{header}\n{row}\n", scale=scale)
    assert (entry.titles, entry.rating, day(entry)) == (("Ran",), 3.5, "2017-03-02")


def test_an_unnamed_scale_of_ten_is_not_guessed():
    with pytest.raises(DataError, match=r"line 2: .* --scale 10, or \?scale=10"):
        entries("Title,Rating\nRan,7\n")


def test_an_unrated_film_counts_as_seen_only_where_the_file_says_so():
    unrated, seen = ("Ran", Kind.RATING, None), ("Ran", Kind.WATCH, None)
    assert summary(entries("Title,Rating\nRan,0\n")) == [unrated, seen]
    assert summary(entries(RATED + ",Ran,1985,u,\n")) == [unrated, seen]
    assert summary(entries("Title,Your Rating\nRan,\n")) == [unrated]


def test_only_a_known_type_is_a_film():
    films = ["", "movie", "TV Movie", "Film", "Película", "Téléfilm", "Kurzfilm", "Vidéo", "Short"]
    others = ["TV Series", "Serie TV", "Fernsehserie", "Video Game", "Jeu vidéo", "Episodio TV"]
    rows = "".join(f"Ran,8,{one}\n" for one in films + others)
    read = [entry.is_film for entry in entries(f"Title,Your Rating,Title Type\n{rows}")]
    assert read == [True] * len(films) + [False] * len(others)


@given(
    films=st.dictionaries(
        st.text("abé7,;\"':", min_size=1), st.none() | st.integers(1, 10).map(lambda n: n / 2)
    ),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_every_film_seen_is_read_once(films, separator, encoding):
    def table(header, rows):
        csv.writer(text := io.StringIO(), delimiter=separator).writerows([header, *rows])
        return text.getvalue().encode(encoding)

    files = {
        "ratings.csv": table(["Name", "Rating"], [row for row in films.items() if row[1]]),
        "watched.csv": table(["Name", "Year"], [(title, None) for title in films]),
    }
    read = entries(zipped(files))
    assert ({entry.titles[0]: entry.rating for entry in read}, len(read)) == (films, len(films))


@given(at=st.integers(0, 70), junk=st.binary(max_size=6), cut=st.integers(0, 12))
def test_damage_never_gives_a_traceback_or_an_impossible_rating(at, junk, cut):
    clean = LETTERBOXD["ratings.csv"].encode()
    try:
        read = entries(clean[:at] + junk + clean[at + cut :])
    except DataError as error:
        assert "export.csv" in str(error)
    else:
        assert all(entry.rating is None or 0.5 <= entry.rating <= 5 for entry in read)

import shutil

import pandas as pd
import pytest

import ml
from ml.errors import DataError
from ml.sources.files import open_source

EVENTS = "user,movie,event,at\nada,1,Watch,1700000300\nada,1,like,1700000200\n"
PLAYS = "user,movie,at\nada,1,1700000300\n"
RATINGS = "user,movie,rating\nbo,2,4\n"


def read(folder, content, **options):
    (folder / "log.csv").write_text(content)
    return ml.read_dataset(folder / "log.csv", **options)


def rows(frame):
    return list(frame.itertuples(index=False, name=None))


def test_the_latest_event_of_each_kind_is_kept(tmp_path):
    dataset = read(tmp_path, EVENTS + "ada,1,watch,1700000100\nbo,2, Watch List ,1700000000\n")
    assert rows(dataset.events) == [
        ("ada", 1, "watch", 1700000300),
        ("ada", 1, "like", 1700000200),
        ("bo", 2, "watchlist", 1700000000),
    ]
    assert dataset.sizes == "0 ratings, 3 events, 2 users, 2 movies"
    assert "Repeated events merged, keeping the later: 1" in dataset.notes


def test_a_kind_can_be_named_and_is_part_of_the_fingerprint(tmp_path):
    watched, clicked = (read(tmp_path, PLAYS, kind=kind) for kind in ("watch", "click"))
    assert rows(watched.events) == [("ada", 1, "watch", 1700000300)]
    assert watched.fingerprint != clicked.fingerprint


@pytest.mark.parametrize(
    ("content", "kind", "message"),
    [
        (EVENTS + "bo,1,play,\n", None, "line 4: event 'play' is not a kind .* like, dislike"),
        (EVENTS + "bo,1,,\n", None, "line 4: event is empty"),
        (PLAYS, None, "name it with --kind"),
        (PLAYS, "play", "'play' is not a kind"),
        (EVENTS, "watch", "event column, and --kind is for"),
        (RATINGS, "watch", "rating column, and --kind is for"),
        ("ada,1,4\n", "watch", "give it a header"),
        ("user,movie,kind,rating\na,1,film,4\na,2,show,\n", None, "line 3: rating is empty"),
        ("user,movie,kind,rating\na,1,like,\na,2,play,\n", None, "line 3: kind 'play'"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, content, kind, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, content, kind=kind)


def test_a_table_whose_every_row_is_rated_holds_only_ratings(tmp_path):
    dataset = read(tmp_path, "user,movie,kind,rating\na,1,watch,4\na,2,film,3\n")
    assert (len(dataset.ratings), len(dataset.events)) == (2, 0)


def test_a_log_of_both_is_read_as_both(tmp_path):
    dataset = read(tmp_path, "user,movie,kind,rating\na,1,watch,4\na,2,rate,3\nb,2,click,\n")
    assert [row[:3] for row in rows(dataset.ratings)] == [("a", 1, 4), ("a", 2, 3)]
    assert [row[:3] for row in rows(dataset.events)] == [("a", 1, "watch"), ("b", 2, "click")]


def test_an_events_file_is_found_alone_or_beside_ratings(tmp_path):
    (folder := tmp_path / "site").mkdir()
    (folder / "events.csv").write_text(EVENTS)
    (folder / "movies.csv").write_text("id,title\n1,Heat\n2,Alien\n")
    assert ml.read_dataset(folder).sizes == "0 ratings, 2 events, 1 users, 2 movies"
    (folder / "ratings.csv").write_text(RATINGS)
    for path in (folder, shutil.make_archive(folder, "zip", folder)):
        assert ml.read_dataset(path).sizes == "1 ratings, 2 events, 2 users, 2 movies"
    (folder / "events.csv").write_text("user,movie,kind,rating\nada,1,watch,\nada,2,rate,5\n")
    assert ml.read_dataset(folder).ratings["user_id"].tolist() == ["bo", "ada"]


def test_a_released_fingerprint_stays(tmp_path):
    (tmp_path / "ratings.csv").write_text(RATINGS)
    (tmp_path / "movies.csv").write_text("id,title\n2,Alien\n")
    (tmp_path / "tags.csv").write_text("userId,movieId,tag\nbo,2,with mum\n")
    assert open_source(tmp_path).fingerprint().endswith("+eb5442c7700e89c9")


@pytest.mark.parametrize("ratings", [None, pd.DataFrame()])
def test_events_come_from_a_frame_with_no_ratings(ratings):
    events = pd.DataFrame({"user_id": ["a"], "movie_id": ["heat"], "kind": ["watch"], "at": [1e9]})
    dataset = ml.Dataset.from_frame(ratings, events=events)
    assert rows(dataset.events) == [("a", "heat", "watch", 1e9)]
    assert list(dataset.ratings) == ["user_id", "movie_id", "rating", "rated_at"]

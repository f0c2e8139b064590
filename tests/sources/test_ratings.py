import csv
import io
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.records import user_id_problem
from ml.errors import DataError, TooLargeError
from ml.sources.files import File, Source
from ml.sources.ratings import RATINGS
from ml.sources.reader import parse_source
from ml.sources.text_table import TextTable

HEADER = "userId,movieId,rating,timestamp\n"
CLEAN = HEADER + "1,10,3.5,1706659200\n2,20,5,1706745600\n"
EXPECTED = [("1", 10, 3.5, 1706659200), ("2", 20, 5, 1706745600)]


def parse(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return parse_source(Source("test", File("ratings.csv", content), {}, None), **options)


def rows(content, **options):
    return list(parse(content, **options).ratings.itertuples(index=False, name=None))


def timed(first, second):
    return f"{HEADER}1,10,3.5,{first}\n2,20,5,{second}\n"


SAME_AS_CLEAN = {
    "ratings.dat": "1::10::3.5::1706659200\n2::20::5::1706745600\n",
    "u.data": "1\t10\t3.5\t1706659200\n2\t20\t5\t1706745600\n",
    "spaces between": "1 10  3.5 1706659200\n2 20  5 1706745600\n",
    "spaces and a header": CLEAN.replace(",", " "),
    "headings for a title": "user movie rating\n" + CLEAN,
    "no last line end": CLEAN.rstrip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "title above": "My ratings, exported\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",,,\n"),
    "user ids as floats": CLEAN.replace("\n1,", "\n1.0,").replace("\n2,", "\n2.0,"),
    "zero-padded movie ids": CLEAN.replace(",10,", ",0010,"),
    "other names and order": "Rating,note,Time,item_id,User ID\n"
    '3.5,"a, b",1706659200,10,1\n5,,1706745600,20,2\n',
    "milliseconds": timed(1706659200000, 1706745600000),
    "iso dates": timed("2024-01-31", "2024-02-01T01:00:00+01:00"),
    "compact dates": timed(20240131, 20240201),
    "day first": timed("31/01/2024", "01/02/2024"),
    "month first": timed("1/31/2024", "2/1/2024"),
    "month names": timed("31 Jan 2024", '"February 1, 2024"'),
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_files_as_people_save_them_read_as_the_clean_one(content):
    assert rows(content) == EXPECTED


REFUSED = {
    "empty": ("\n", "is empty"),
    "header alone": (HEADER, "has no ratings"),
    "unknown header": ("who,what,how\n1,2,3\n", "line 1: expected a header with the columns"),
    "two rating columns": ("user,movie,rating,Rating\n1,2,3,4\n", "two columns called 'rating'"),
    "text for a rating": (CLEAN + "\n3,30,good,1706745600\n", "line 5: rating 'good' is not a n"),
    "no rating": (CLEAN + "3,30,,1706745600\n", "line 4: rating is empty"),
    "no user": (CLEAN + ",30,4,1706745600\n", "line 4: userId is empty"),
    "slash in a user id": (CLEAN + "a/b,30,4,1706745600\n", "line 4: userId 'a/b' cannot stand"),
    "fractional movie id": (CLEAN + "3,1.5,4,1706745600\n", "movieId '1.5' is not a whole"),
    "out of ten": (CLEAN + "3,30,8,1706745600\n", "line 4: rating '8' .* --scale 10"),
    "cut between cells": (CLEAN + "3,30,4", "line 4: expected 4 cells but found 3"),
    "cut inside the time": (CLEAN + "3,30,4,17067", "line 4: timestamp '17067' is cut off"),
    "a cell too many": (CLEAN + "3,30,4,5,1706745600\n", "line 4: expected 4 cells but found 5"),
    "two lines in one": (HEADER + "1,1,1,1,2,2,2,2\n", "line 2: expected 4 cells but found 8"),
    "open quote": (CLEAN + '"3,30,4,1706745600\n', "line 4: a quote is not closed"),
    "zeroed block": (CLEAN * 40 + "\0" * 8 + "\n", "line 121: binary data"),
    "day or month": (timed("01/02/2024", "03/04/2024"), "timestamp .* does not tell day from m"),
    "rounded times": (timed("1.71E+09", "1.71E+09"), "rounded by a spreadsheet"),
    "spreadsheet days": (timed(45322, 45323), "spreadsheet's days"),
    "cut inside a date": (timed("2024-01-31", "2024-02-1").rstrip(), "line 3: .* is cut off"),
    "too many columns": (HEADER.strip() + ",x" * 200 + "\n", "more than 200 columns"),
    "not a time": (timed("2024-01-31", "yesterday"), "line 3: timestamp 'yesterday' is not a t"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_bad_files_are_refused_with_the_line_and_cause(content, message):
    with pytest.raises(DataError, match=f"^ratings.csv.*{message}"):
        parse(content)


def test_user_ids_stay_text():
    assert [row[0] for row in rows("user,movie,rating\n007,1,4\n7,1,4\nNA,1,4\n")] == [
        "007",
        "7",
        "NA",
    ]


def test_a_scale_of_ten_is_halved():
    assert [row[2] for row in rows("1,1,0\n1,2,7\n1,3,10\n", scale=10)] == [0.5, 3.5, 5]


def test_the_later_of_two_ratings_wins_and_is_counted():
    content = CLEAN + "1,10,1,1606659200\n2,20,2,1806745600\n"
    assert rows(content) == [EXPECTED[0], ("2", 20, 2, 1806745600)]
    assert "Repeated ratings merged, keeping the later: 2" in parse(content).notes


def test_limits_on_lines_and_their_length():
    with pytest.raises(TooLargeError, match="line 4: longer than the limit"):
        parse(CLEAN + "x" * 70_000 + "\n")
    with pytest.raises(TooLargeError, match="more than 2 lines"):
        TextTable(File("ratings.csv", CLEAN.encode()), RATINGS, max_rows=2)


def test_one_unusual_id_in_utf_8_is_not_taken_for_windows_1252():
    content = HEADER + "".join(f"{n},10,4,1706659200\n" for n in range(40))
    assert rows(f"{content}铂价池跌,10,4,1706659200\n")[-1][0] == "铂价池跌"


@given(
    ratings=st.dictionaries(
        st.tuples(
            st.text("abé07 ,;\"'", min_size=1).filter(lambda text: not user_id_problem(text)),
            st.integers(0, 10**12),
        ),
        st.tuples(st.integers(1, 10).map(lambda n: n / 2), st.integers(10**9, 2 * 10**9)),
        min_size=1,
    ),
    separator=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    write_time=st.sampled_from([int, lambda t: t * 1000, lambda t: datetime.fromtimestamp(t, UTC)]),
)
def test_any_csv_dialect_reads_back(ratings, separator, line_end, encoding, write_time):
    expected = [(*pair, *rest) for pair, rest in ratings.items()]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end)
    writer.writerows([HEADER.strip().split(","), *((*r[:3], write_time(r[3])) for r in expected)])
    assert rows(text.getvalue().encode(encoding)) == expected


@given(at=st.integers(0, len(CLEAN)), junk=st.binary(max_size=6), cut=st.integers(0, 12))
def test_damage_never_gives_a_traceback_or_an_impossible_rating(at, junk, cut):
    try:
        ratings = parse(CLEAN.encode()[:at] + junk + CLEAN.encode()[at + cut :]).ratings
    except DataError as error:
        assert "ratings.csv" in str(error)
    else:
        assert ratings["rating"].between(0.5, 5).all()

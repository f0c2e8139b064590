"""A small file cannot ask for much memory or time."""

import pytest

from benchmarks.dearest import zipped
from ml.data.catalogue import Catalogue
from ml.data.records import Movie
from ml.errors import DataError, TooLargeError
from ml.sources.files import File
from ml.sources.personal import read_export
from ml.sources.ratings import RATINGS
from ml.sources.text_table import TextTable
from ml.titles import matching
from ml.titles.normalising import MAX_LETTERS, names_of, simplify

HEADER, ROW = "user,movie,rating,name\n", "1,1,4,a\n"
TOO_LARGE = {
    "wide first row": (HEADER + "," * 65_000 + "\n" + ROW * 9, "line 2: more than 200 columns"),
    "wide later row": (HEADER + ROW + "," * 65_000 + "\n", "line 3: more than 200 columns"),
    "wide quoted row": (HEADER + ('"\n"' + "," * 300) * 9, "line 2: more than 200 columns"),
    "padding": (HEADER.strip() + ",x" * 190 + "\n" * 30_000, "lack more than 5,000,000 cells"),
}


@pytest.mark.parametrize(("content", "message"), TOO_LARGE.values(), ids=TOO_LARGE)
def test_a_table_that_would_be_padded_out_is_refused(content, message):
    with pytest.raises(TooLargeError, match=message):
        TextTable(File("ratings.csv", content.encode()), RATINGS)


def test_a_few_empty_cells_too_many_are_harmless():
    content = f"{HEADER}1,1,4,a,,,\n2,1,5,b\n".encode()
    assert TextTable(File("ratings.csv", content), RATINGS).numbers("rating").tolist() == [4, 5]


def test_a_zip_of_too_many_files_is_refused():
    files = dict.fromkeys(map(str, range(10_000)), "") | {"ratings.csv": HEADER + ROW}
    with pytest.raises(TooLargeError, match="10,000 files"):
        read_export(File("export.zip", zipped(files)))


def test_the_files_of_a_zip_share_its_limits():
    names = "ratings.csv", "watched.csv", "watchlist.csv"
    with pytest.raises(TooLargeError, match="40,000 rows"):
        read_export(File("a.zip", zipped(dict.fromkeys(names, "Name,Rating\n" + "a,1\n" * 14_000))))
    wide = "Name,Rating,Review\n" + f"a,1,{'x' * 60_000}\n" * 200
    with pytest.raises(TooLargeError, match="20,971,520 bytes"):
        read_export(File("a.zip", zipped(dict.fromkeys(names, wide))))


def test_only_so_many_unknown_titles_are_searched_for(monkeypatch):
    monkeypatch.setattr(matching, "MAX_SIMILAR_SEARCHES", 1)
    matcher = matching.Matcher(Catalogue([Movie(1, "Low Tide", 1991)]))
    rows = matcher.match([matching.Entry((f"Low Tide {n}",), 1991, 4) for n in "ab"]).unmatched
    assert [len(row.candidates) for row in rows] == [1, 0]


def test_a_long_run_of_line_ends_is_refused():
    with pytest.raises(TooLargeError, match="20,000 lines"):
        read_export(File("ratings.csv", b"Name,Rating" + b"\r" * 10_000_000))


def test_a_long_cell_is_not_taken_for_a_date():
    content = f"Name,Rating,Date\nAlien,4,31 Jan{' ' * 200}2024\n"
    with pytest.raises(DataError, match=r"line 2: .* is not a time"):
        read_export(File("ratings.csv", content.encode()))


def test_long_titles_stay_cheap():
    assert len(simplify("\ufdfa" * 300)) <= MAX_LETTERS
    spaced = f"a{' ' * 1_000_000}b"
    assert names_of(f"{spaced}  (c)  (1999)") == [spaced, "c"]

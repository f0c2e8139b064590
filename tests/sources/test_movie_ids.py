import pandas as pd
import pytest

import ml
from ml.errors import DataError
from ml.sources.pairs import read_pairs

UUID = "3f2b8c1e-9d4a-4e6b-8a17-5c0d2e7f9b31"


def read(folder, rated, listed=None):
    rows = "".join(f'ada,"{movie_id}",4\n' for movie_id in rated)
    (folder / "ratings.csv").write_text(f"user,movie,rating\n{rows}")
    if listed:
        (folder / "movies.csv").write_text("id,title\n" + "".join(f"{one},A\n" for one in listed))
    return ml.read_dataset(folder)


@pytest.mark.parametrize(
    ("rated", "listed", "expected"),
    [
        (["007", "8"], ["7", "08"], [7, 8]),
        (["7.0", "8.0"], None, [7, 8]),
        (["007", "7"], ["007", "7", "heat"], ["007", "7"]),
        (["7.0"], ["7", "heat"], ["7"]),
        (["1.5", "7"], ["1.5", "7", "heat"], ["1.5", "7"]),
        ([UUID, "007", "1e5"], ["007"], [UUID, "007", "1e5"]),
        (["true", "False"], None, ["true", "False"]),
        (["1234567890123456789"], None, ["1234567890123456789"]),
    ],
)
def test_the_files_of_a_source_agree_on_ids(tmp_path, rated, listed, expected):
    dataset = read(tmp_path, rated, listed)
    assert dataset.ratings["movie_id"].tolist() == expected
    assert {type(movie.movie_id) for movie in dataset.movies} == {type(expected[0])}
    assert not listed or len(dataset.movies) == len({*map(type(expected[0]), listed), *expected})


@pytest.mark.parametrize("listed", [None, ["1", "heat"]])
@pytest.mark.parametrize("typo", ["1.5", "1,193", "1.19E+03", "1 193", "", " "])
def test_a_typo_among_integers_is_not_a_text_id(tmp_path, typo, listed):
    with pytest.raises(DataError, match=r"ratings\.csv, line 3: movie "):
        read(tmp_path, ["1", typo, "2"], listed)


@pytest.mark.parametrize("movie_id", ["starters", "a/b", "x" * 129])
def test_text_that_cannot_be_an_id_is_refused(tmp_path, movie_id):
    with pytest.raises(DataError, match="line 3: movie"):
        read(tmp_path, ["heat", movie_id])


def test_a_table_with_no_header_can_have_text_ids(tmp_path):
    (tmp_path / "mine.csv").write_text("ada,heat,4\n")
    assert ml.read_dataset(tmp_path / "mine.csv").movies == [ml.Movie.placeholder("heat")]
    (tmp_path / "pairs.csv").write_text(f"ada,{UUID}\nbo,7\n")
    assert read_pairs(tmp_path / "pairs.csv") == [("ada", UUID), ("bo", "7")]


def test_pairs_for_a_catalogue_of_text_ids_keep_their_zeros(tmp_path):
    (tmp_path / "pairs.csv").write_text("user,movie\nada,007\n")
    assert read_pairs(tmp_path / "pairs.csv") == [("ada", 7)]
    assert read_pairs(tmp_path / "pairs.csv", text_ids=True) == [("ada", "007")]


def test_a_frame_that_mixes_numbers_and_text_has_text_ids():
    frame = pd.DataFrame({"user": list("abc"), "movie": [7, "7", "heat"], "rating": 4})
    assert ml.Dataset.from_frame(frame).ratings["movie_id"].tolist() == ["7", "7", "heat"]

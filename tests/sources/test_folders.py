import zipfile

import pytest

import ml
from ml.data.records import Movie, User
from ml.errors import DataError, TooLargeError
from ml.sources import files

RATINGS = "1::1::5::978300760\n2::7::3::978300761\n2::9000000::4::978300762\n"
MOVIES = """\
1::Café Society, The (1995)::Comedy|Drama
2::2001: A Test, Part II (1968)::Sci-Fi
3::"Quoted" Start&#8230; (L'Été)(1982)::Drama
5::No\xa0Year::(no genres listed)
7::Trailing Space (2000) ::Drama
"""
USERS = "1::F::25::12::02139\n2::M::56::0::55455-1234\n"


def write(folder, encoding="latin-1"):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {"ratings": RATINGS, "movies": MOVIES, "users": USERS}.items():
        (folder / f"{name}.dat").write_text(text, encoding)
    return folder


def zipped(folder, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.iterdir():
            archive.write(file, f"outer/inner/{file.name}")
            archive.writestr(f"__MACOSX/{file.name}", "resource fork")
    return path


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-8-sig", "utf-16"])
def test_the_ml_1m_layout(tmp_path, encoding):
    dataset = ml.read_dataset(write(tmp_path, encoding))
    assert len(dataset.ratings) == 3
    assert not dataset.reference
    assert dataset.movies == [
        Movie(1, "Café Society, The (1995)", 1995, ("Comedy", "Drama")),
        Movie(2, "2001: A Test, Part II (1968)", 1968, ("Sci-Fi",)),
        Movie(3, '"Quoted" Start… (L\'Été)(1982)', 1982, ("Drama",)),
        Movie(5, "No Year"),
        Movie(7, "Trailing Space (2000)", 2000, ("Drama",)),
        Movie(9000000, "Movie 9000000"),
    ]
    assert dataset.users == [
        User("1", "F", 25, "programmer", "02139"),
        User("2", "M", 56, "other", "55455-1234"),
    ]
    assert "Rated movies in no catalogue, given placeholder titles: 1" in dataset.notes


def test_the_ml_100k_layout(tmp_path):
    (tmp_path / "u.data").write_text("1\t4\t5\t878300760\n")
    (tmp_path / "u.item").write_text("4|A Film (1990)|01-Jan-1990||url|0|1" + "|0" * 16 + "|1\n")
    (tmp_path / "u.user").write_text("1|25|F|programmer|T8H1N\n")
    dataset = ml.read_dataset(tmp_path)
    assert dataset.movies == [Movie(4, "A Film (1990)", 1990, ("Action", "Western"))]
    assert dataset.users == [User("1", "F", 25, "programmer", "T8H1N")]


def test_the_csv_layout_with_links(tmp_path):
    (tmp_path / "ratings.csv").write_text("userId,movieId,rating,timestamp\n1,4,3.5,978300760\n")
    (tmp_path / "movies.csv").write_text('movieId,title,genres\n4,"Film, The (1990)",War\n')
    (tmp_path / "links.csv").write_text("movieId,imdbId,tmdbId\n4,0012345,\n")
    assert ml.read_dataset(tmp_path).movies == [Movie(4, "Film, The (1990)", 1990, ("War",), 12345)]


def test_another_code_page_is_named_by_the_caller(tmp_path):
    (tmp_path / "mine.csv").write_text("1,4,5\n")
    (tmp_path / "films.csv").write_text("id,title\n4,Солярис\n", "cp1251")
    dataset = ml.read_dataset(
        tmp_path / "mine.csv", movies=tmp_path / "films.csv", encoding="cp1251"
    )
    assert dataset.movies == [Movie(4, "Солярис")]


def test_a_zip_a_nested_folder_and_the_file_itself_are_one_source(tmp_path):
    folder = write(tmp_path / "outer" / "inner")
    paths = [folder, folder.parent, folder / "ratings.dat", zipped(folder, tmp_path / "a.zip")]
    assert len({ml.read_dataset(path).fingerprint for path in paths}) == 1


def test_unusable_sources_are_named(tmp_path):
    with pytest.raises(DataError, match="has no ratings file"):
        ml.read_dataset(tmp_path)
    archive = zipped(write(tmp_path / "a"), tmp_path / "a.zip")
    archive.write_bytes(archive.read_bytes()[:-40])
    with pytest.raises(DataError, match=r"a\.zip is a damaged or cut-off zip"):
        ml.read_dataset(archive)
    write(tmp_path / "b")
    with pytest.raises(DataError, match="holds both"):
        ml.read_dataset(tmp_path)
    (tmp_path / "b" / "movies.dat").write_text(MOVIES[:-3], "utf-8")
    with pytest.raises(DataError, match=r"movies\.dat, line 5: genres 'Dra' is cut off"):
        ml.read_dataset(tmp_path / "b")


def test_a_zip_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ratings.dat", RATINGS * 1000)
    with pytest.raises(TooLargeError, match="the limit is 10,000"):
        ml.read_dataset(tmp_path / "a.zip")


def test_a_path_in_a_zip_is_never_written_to(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.chdir(tmp_path / "home")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("../ratings.dat", RATINGS)
    assert len(ml.read_dataset("a.zip").ratings) == 3
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.zip", "home"]

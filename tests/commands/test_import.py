import hashlib
import shutil
import time
from contextlib import closing

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import make_url

from app.service.importing import holds, import_source
from app.settings import Settings
from app.store import events, histories, ratings, schema, users
from app.store.database import Database
from app.store.tables import metadata
from ml.data.records import Kind
from ml.progress import quiet
from ml.sources.editions import EDITIONS, Edition
from tests.helpers import IMDB, LETTERBOXD, succeed


def query(home, sql):
    with closing(Database.open(Settings(home=home))) as database, database.writing() as connection:
        result = connection.exec_driver_sql(sql)
        return result.all() if result.returns_rows else None


def stored(home):
    tables = "ratings JOIN users USING (user_key) JOIN movies USING (movie_key)"
    rows = query(home, f"SELECT user_id, movie_id, rating FROM {tables}")
    return sorted((user_id, int(movie_id), rating) for user_id, movie_id, rating in rows)


def packed(home):
    id_of = dict(query(home, "SELECT movie_key, movie_id FROM movies"))
    sql = "SELECT user_id, packed FROM histories JOIN users USING (user_key)"
    return {
        user_id: [
            [int(id_of[key]), stars, at]
            for key, kind, stars, at in histories.unpack(value).tolist()
            if kind == Kind.RATING
        ]
        for user_id, value in query(home, sql)
    }


@pytest.fixture
def load(matinee, tmp_path, use_database):
    use_database()

    def load(text, *options, status=0):
        (tmp_path / "mine.csv").write_text(f"user,movie,rating,timestamp\n{text}")
        return matinee("import", tmp_path / "mine.csv", *options, home=tmp_path, status=status)

    return load


def test_the_migrations_build_the_schema_that_the_queries_expect(tmp_path, use_database):
    use_database()
    with Database.open(Settings(home=tmp_path)).reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_ratings_stored_under_the_first_schema_are_packed_on_opening(tmp_path, use_database):
    use_database()
    (tmp_path / "matinee.db").touch()
    url = make_url(Settings().database_url or f"sqlite:///{tmp_path}/matinee.db")
    with closing(Database(url)) as database, database.writing() as old:
        schema.migrate(old, "0001")
        for rows in (
            f"movies VALUES (1, 'A', 0, '[]', 0, true, 2), ({2**53 - 1}, 'B', 0, '[]', 0, true, 1)",
            "users (user_key, user_id, revision, reference) VALUES (1, 'a', '', true)",
            f"ratings VALUES (1, {2**53 - 1}, 3.7, 100.5), (1, 1, 5, NULL)",
        ):
            old.exec_driver_sql(f"INSERT INTO {rows}")
    np.testing.assert_equal(packed(tmp_path), {"a": [[1, 5, np.nan], [2**53 - 1, 3.7, 100.5]]})
    assert query(tmp_path, "SELECT reference FROM movies") == [(True,), (True,)]


def test_ratings_and_tombstones_keep_their_movies_when_those_get_keys(load, tmp_path):
    (tmp_path / "matinee.db").touch()
    url = make_url(Settings().database_url or f"sqlite:///{tmp_path}/matinee.db")
    with closing(Database(url)) as database, database.writing() as old:
        schema.migrate(old, "0001")
        for rows in (
            *(f"movies VALUES ({n}, 'A', 0, '[]', 0, true, 1)" for n in (100, -3, 20)),
            "users (user_key, user_id, revision, reference) VALUES (1, 'a', '', false)",
            "ratings VALUES (1, 100, 2, 50), (1, -3, 5, 60)",
        ):
            old.exec_driver_sql(f"INSERT INTO {rows}")
        schema.migrate(old, "0003")
        old.exec_driver_sql("INSERT INTO deleted_ratings VALUES (1, 20, 500)")
        old.exec_driver_sql("UPDATE ratings SET stored_at = 70")
    assert packed(tmp_path) == {"a": [[-3, 5, 60], [100, 2, 50]]}
    assert query(tmp_path, "SELECT stored_at FROM ratings") == [(70,), (70,)]
    load("a,20,1,400\na,7,3,400\n", "--merge")
    assert stored(tmp_path) == [("a", -3, 5), ("a", 7, 3), ("a", 100, 2)]
    query(tmp_path, "DELETE FROM users")
    assert query(tmp_path, "SELECT * FROM ratings") == []


def test_a_personal_import_shows_how_its_file_was_read(matinee, home, tmp_path):
    (tmp_path / "ratings.csv").write_text(IMDB, "utf-8")
    summary = matinee("import", tmp_path / "ratings.csv", "--user", "ada", home=home).out
    assert "Read ratings.csv (utf-8, as in 'Матрица')" in summary


def test_what_was_deleted_stays_deleted_through_imports_of_older_rows(load, tmp_path):
    old = "gone-for-good,1,5,100\ngone-for-good,9,5,\nb,1,2,100\nb,2,2,9999999999\nback,1,1,100\n"
    load(old)
    with closing(Database.open(Settings(home=tmp_path))) as database, database.writing() as db:
        users.remove(db, "gone-for-good")
        users.remove(db, "back")
        ratings.remove(db, "b", 2)
    cumulative = f"{old}back,2,4,{time.time() + 5}\nc,1,3,100\n"
    assert "deleted here (see --restore-deleted): 4" in load(cumulative, "--merge").out
    assert stored(tmp_path) == [("b", 1, 2), ("back", 2, 4), ("c", 1, 3)]
    assert "gone-for-good" not in str(
        [query(tmp_path, f"SELECT * FROM {t}") for t in metadata.tables]
    )
    load(cumulative, "--merge", "--restore-deleted")
    assert len(stored(tmp_path)) == 7


def test_untitled_ids_that_an_edition_mostly_lacks_are_another_numbering(
    matinee, load, movielens, tmp_path, monkeypatch
):
    by_tmdb = "a,274,5,100\na,603,5,100\na,27205,5,100\na,157336,4,100\n"
    matinee("import", movielens / "ml-100k", home=tmp_path)
    assert "number its movies differently" in load(by_tmdb, status=1).err
    summary = load("a,1,5,100\na,2,5,100\na,900000,4,100\n").out
    assert "placeholder titles: 1\n" in summary

    monkeypatch.delenv("MATINEE_DATABASE_URL", raising=False)
    (tmp_path / "mine.csv").write_text(by_tmdb)
    matinee("import", tmp_path / "mine.csv", home=tmp_path / "other")
    error = matinee("import", movielens / "ml-100k", home=tmp_path / "other", status=1).err
    assert "This home seems to number its movies differently" in error


def test_importing_again_brings_back_nothing_that_was_deleted(load, tmp_path):
    assert "2 ratings, 2 users, 1 movies" in load("a,1,5,100\nb,1,2,100\n").out
    query(tmp_path, "DELETE FROM ratings WHERE rating = 2")
    assert "already imported" in load("a,1,5,100\nb,1,2,100\n").out
    assert stored(tmp_path) == [("a", 1, 5)]


def test_shared_users_need_merge_which_keeps_newer_ratings(load, tmp_path):
    load("a,1,5,200\na,2,5,200\na,3,5,200\n")
    newer_dump = "a,1,1,100\na,2,1,300\na,3,1,\na,4,1,300\nb,1,1,300\n"
    assert "--merge" in load(newer_dump, status=1).err
    load(newer_dump, "--merge")
    assert stored(tmp_path) == [("a", 1, 5), ("a", 2, 1), ("a", 3, 5), ("a", 4, 1), ("b", 1, 1)]
    assert packed(tmp_path) == {
        "a": [[1, 5, 200], [2, 1, 300], [3, 5, 200], [4, 1, 300]],
        "b": [[1, 1, 300]],
    }
    assert query(tmp_path, "SELECT ratings FROM rating_counts ORDER BY movie_key") == [
        (2,),
        (1,),
        (1,),
        (1,),
    ]


def test_a_source_can_be_read_again_with_corrected_options(load, tmp_path):
    assert "halved" in load("a,1,4,100\n", "--scale", 10).out
    assert "--encoding utf-8 --home" in load("a,1,4,100\n", "--encoding", "utf-8", status=1).err
    load("a,1,4,100\n", "--merge")
    assert stored(tmp_path) == [("a", 1, 4)]


def test_an_edition_that_came_without_titles_gets_them_later(matinee, movielens, tmp_path):
    matinee("import", shutil.copy(movielens / "ml-100k" / "u.data", tmp_path), home=tmp_path)
    query(tmp_path, "UPDATE movies SET available = false WHERE movie_id = '1'")
    matinee("import", movielens / "ml-100k", home=tmp_path)
    first = query(tmp_path, "SELECT title, available FROM movies WHERE movie_id = '1'")
    assert first == [("Toy Story (1995)", False)]


def test_a_bad_line_imports_nothing(load, tmp_path):
    load("a,1,5,100\n")
    assert "mine.csv, line 3" in load("b,1,4,100\nb,2", status=1).err
    assert stored(tmp_path) == [("a", 1, 5)]


def test_a_catalogue_that_numbers_movies_differently_is_refused(load, tmp_path):
    catalogue = tmp_path / "films.csv"
    catalogue.write_text('id,title\n1,"Matrix, The (1999)"\n')
    load("a,1,5,100\n", "--movies", catalogue)
    catalogue.write_text("id,title\n1,The Matrix\n")
    load("b,1,5,100\n", "--movies", catalogue)
    catalogue.write_text("id,title\n1,Bambi (1942)\n")
    error = load("c,1,5,100\n", "--movies", catalogue, status=1).err
    assert "movie 1 is 'Bambi (1942)' there" in error
    assert "--home" in error


def test_real_ratings_never_mix_with_the_sample(matinee, home, tmp_path):
    (tmp_path / "mine.csv").write_text("a,1,5\n")
    assert "never mixes" in matinee("import", tmp_path / "mine.csv", home=home, status=1).err


def test_an_edition_takes_no_second_edition_and_no_stranger_with_its_ids(
    matinee, load, movielens, tmp_path
):
    assert "GroupLens" in matinee("import", movielens / "ml-100k", home=tmp_path).out
    error = matinee("import", movielens / "ml-latest-small", home=tmp_path, status=1).err
    assert "holds ml-100k" in error
    assert "published MovieLens user" in load("42,1,5,100\n", "--merge", status=1).err


def test_a_personal_export_needs_a_user_and_lists_what_did_not_match(matinee, home, tmp_path):
    (tmp_path / "ratings.csv").write_text(LETTERBOXD)
    assert "--user" in matinee("import", tmp_path / "ratings.csv", home=home, status=1).err
    summary = matinee("import", tmp_path / "ratings.csv", "--user", "ada", home=home).out
    assert "Imported 2 ratings" in summary
    assert "not found: Jaws 2 (1976). Perhaps Jaws (1975)" in summary
    assert "gave it 4.5" in matinee("predict", "ada", "the matrix", home=home).out


def test_an_export_imports_into_another_home_and_overwrites_nothing(matinee, home, tmp_path):
    matinee("export", tmp_path / "out", home=home)
    assert "in use" in matinee("export", tmp_path / "out", home=home, status=1).err
    matinee("import", tmp_path / "out", home=tmp_path / "other")
    assert stored(tmp_path / "other") == stored(home)
    assert query(tmp_path / "other", "SELECT synthetic FROM sources") == [(True,)]
    listed = (
        "SELECT movie_id, title, year, genres, imdb_id, available, ratings "
        "FROM movies LEFT JOIN rating_counts USING (movie_key)"
    )
    assert sorted(query(tmp_path / "other", listed)) == sorted(query(home, listed))


def test_a_damaged_or_newer_database_is_named_and_left_alone(matinee, home):
    path = home / "matinee.db"
    query(home, "UPDATE alembic_version SET version_num = '9999'")
    for content, cause in [(path.read_bytes(), "newer release"), (b"junk" * 999, "not a database")]:
        path.write_bytes(content)
        error = matinee("evaluate", home=home, status=1).err
        assert str(path) in error
        assert cause in error
        assert path.read_bytes() == content


def test_the_sample_has_a_home_of_its_own_unless_one_is_chosen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Settings.load(data="sample").home == tmp_path / "data" / "sample"
    assert Settings.load(data="sample", home=tmp_path).home == tmp_path


def test_a_command_leaves_all_that_it_stored_in_the_database_file(tmp_path):
    (tmp_path / "mine.csv").write_text("a,1,5\n")
    succeed("import", tmp_path / "mine.csv", "--home", tmp_path / "home")
    shutil.copy(tmp_path / "home" / "matinee.db", tmp_path)
    assert stored(tmp_path) == [("a", 1, 5)]


def test_ids_that_a_homes_own_catalogue_mostly_lacks_are_another_numbering(load, tmp_path):
    (tmp_path / "films.csv").write_text("".join(f"{n},Film {n}\n" for n in range(1, 40)))
    load("a,1,5,100\n", "--movies", tmp_path / "films.csv")
    scattered = "".join(f"b,{7 * n},5,100\n" for n in range(1, 40))
    assert "not in this home's catalogue" in load(scattered, status=1).err
    load("".join(f"b,{n},5,100\n" for n in range(30, 55)))


@pytest.fixture
def run(matinee, tmp_path, use_database):
    """Import with these arguments, where each of more than one line is a file's text."""
    use_database()

    def run(*arguments, status=0):
        words = list(arguments)
        for at, text in enumerate(arguments):
            if "\n" in text:
                words[at] = tmp_path / f"table-{at}.csv"
                words[at].write_text(text)
        return matinee("import", *words, home=tmp_path, status=status)

    return run


@pytest.mark.parametrize("ratings", [(), ("user,movie,rating\na,1,5\n", "--merge")])
def test_each_import_of_a_movies_file_sets_the_columns_that_it_has(run, tmp_path, ratings):
    def after(catalogue):
        run(*ratings, "--movies", catalogue)
        return query(tmp_path, "SELECT year, available, runtime FROM movies WHERE movie_id = '1'")

    first = "id,title,available\n1,Heat (1995),true\n"
    assert after(first) == [(1995, True, None)]
    second = "id,title,available,runtime\n1,Heat,false,170\n2,Alien (1979),true,\n"
    assert after(second) == [(1995, False, 170)]
    assert after(first) == [(1995, True, 170)]


def test_no_file_turns_a_published_movie_into_another(matinee, home, tmp_path):
    (tmp_path / "films.csv").write_text("id,title\n77,New (2030)\n1,Heat (1995)\n")
    error = matinee("import", "--movies", tmp_path / "films.csv", home=home, status=1).err
    assert "cannot become another film" in error
    assert query(home, "SELECT title FROM movies WHERE movie_id IN ('1', '77')") == [
        ("Toy Story (1995)",)
    ]


def test_imported_events_replace_no_newer_one_and_revive_no_deleted_one(run, tmp_path):
    def kept():
        return query(tmp_path, "SELECT at FROM events ORDER BY movie_key")

    run("user,movie,date\na,w,200\na,x,200\na,y,200\na,z,\n", "--kind", "watch")
    with closing(Database.open(Settings(home=tmp_path))) as database:
        database.write(events.remove, "a", "y", Kind.WATCH)
    again = "user,movie,date\na,w,100\na,x,300\na,y,300\na,z,300\n", "--kind", "watch", "--merge"
    assert "Events left out because they were deleted" in run(*again).out
    assert kept() == [(200,), (300,), (300,)]
    run(*again, "--restore-deleted")
    ((history,),) = query(tmp_path, "SELECT packed FROM histories")
    assert histories.unpack(history)["at"].tolist() == [200, 300, 300, 300]


def test_among_text_ids_digits_never_lose_their_zeros(run, tmp_path):
    run("--movies", "id,title\n007,Dr. No\n7,Seven\nheat,Heat\n")
    assert "007 would become 7" in run("user,movie,rating\na,007,5\n", status=1).err
    assert "007 would become 7" in run("--movies", "id,title\n007,Dr. No\n", status=1).err
    run("user,movie,rating\na,7,5\n")
    assert stored(tmp_path) == [("a", 7, 5)]


def test_a_home_of_plays_and_text_ids_recommends_with_no_probabilities(run, matinee, tmp_path):
    films = "".join(f"f{n},Film {n},Actor {n % 2}\n" for n in range(30))
    run("--movies", f"id,title,cast\n{films}other,f1,\n")
    plays = "".join(f"u{u},f{(u + n) % 30},{1000 + n}\n" for u in range(30) for n in range(8))
    run(f"user,movie,date\n{plays}", "--kind", "watch")
    matinee("train", home=tmp_path)
    options = "--person", "Actor 1", "--because-of", "f1", "--limit", 1, "--explain"
    title, reason = matinee("recommend", "u0", *options, home=tmp_path).out.splitlines()
    assert (int(title.removeprefix("Film ")) % 2, reason.strip()) == (1, "picked because of Film 1")
    assert "cannot predict likes" in matinee("predict", "u0", "f9", home=tmp_path, status=1).err


def test_a_home_still_holds_its_source_once_that_is_known_as_an_edition(tmp_path, monkeypatch):
    ratings, settings = tmp_path / "ratings.csv", Settings(home=tmp_path / "home")
    ratings.write_text("userId,movieId,rating\n1,1,5\n")
    database = Database.open(settings)
    import_source(settings, database, str(ratings), quiet)
    checksum = hashlib.sha256(ratings.read_bytes()).hexdigest()
    monkeypatch.setitem(EDITIONS, "ml-test", Edition("", checksum))
    assert holds(settings, database, str(ratings))

import pytest

from ml.data.catalogue import Catalogue
from ml.data.records import Movie, imdb_id_of
from ml.sources.personal import Entry
from ml.titles.matching import Matcher
from ml.titles.normalising import names_of, year_of

TITLES = {
    1: "Star Wars: Episode IV - A New Hope (1977)",
    2: "Star Wars: Episode VI - Return of the Jedi (1983)",
    3: "Matrix, The (1999)",
    4: "Hamlet (1990)",
    5: "Hamlet (1996)",
    6: "Postman, The (Postino, Il) (1994)",
    7: "Crash (2004)",
    8: "Crash (2004)",
    9: "Misérables, Les (1995)",
    10: "Seven (a.k.a. Se7en) (1995)",
    11: "Spider-Man (2002)",
    12: "Scream 2 (1997)",
}
MATCHER = Matcher(
    Catalogue(
        Movie(movie_id, title, year_of(title), imdb_id=111 if movie_id == 5 else None)
        for movie_id, title in TITLES.items()
    )
)


def match(*entries):
    return MATCHER.match(
        [
            Entry((title,), year, 4, imdb_id=imdb and imdb_id_of(imdb))
            for title, year, imdb in entries
        ]
    )


@pytest.mark.parametrize(
    ("title", "year", "imdb_id", "movie_id"),
    [
        ("The Matrix", 1999, None, 3),
        ("The Matrix", 2000, 999, 3),
        ("Star Wars", 1977, None, 1),
        ("Return of the Jedi", 1983, None, 2),
        ("Hamlet", 1991, None, 4),
        ("Il Postino", 1994, None, 6),
        ("Les Miserables", 1995, None, 9),
        ("Se7en", 1995, None, 10),
        ("Spiderman", 2002, None, 11),
        ("Amleto", 1900, 111, 5),
    ],
)
def test_matched(title, year, imdb_id, movie_id):
    assert [rating.movie_id for rating in match((title, year, imdb_id)).ratings] == [movie_id]


@pytest.mark.parametrize(
    ("title", "year", "imdb_id", "reason", "candidates"),
    [
        ("Hamlet", 1993, None, "not_found", [4, 5]),
        ("Hamlet", None, None, "not_found", [4, 5]),
        ("Hamlet", 1996, 222, "not_found", [4, 5]),
        ("Crash", 2004, None, "ambiguous", [7, 8]),
        ("Star Wars", 1978, None, "not_found", [1, 2]),
        ("Scream", 1996, None, "not_found", [12]),
        ("The Matrix Revisited", 2000, None, "not_found", [3]),
        ("The Matrix", 2021, None, "newer_than_catalogue", []),
    ],
)
def test_never_guessed(title, year, imdb_id, reason, candidates):
    ratings, (row,) = match((title, year, imdb_id))
    assert ratings == []
    assert (row.reason, [movie.movie_id for movie in row.candidates]) == (reason, candidates)


def test_two_films_never_share_one_movie():
    ratings, (row,) = match(("Hamlet", 1991, None), ("Hamlet", 1990, None))
    assert (len(ratings), row.entry.year) == (1, 1991)
    assert match(("Hamlet", 1991, None), ("Hamlet", 1989, None)).ratings == []


def test_of_two_rows_for_one_film_the_later_wins():
    rows = [Entry(("Hamlet",), 1990, 2, rated_at=200), Entry(("Hamlet",), 1990, 5, rated_at=100)]
    assert MATCHER.match(rows) == ([(4, 2, 200)], [])


@pytest.mark.parametrize(
    ("title", "names"),
    [
        ("Godfather: Part II, The (1974)", ["The Godfather: Part II"]),
        ("Associate, The (Associe, L')(1982)", ["The Associate", "L'Associe"]),
        ("Lord of the Rings, The: Part 1 (2001)", ["The Lord of the Rings: Part 1"]),
        ("(500) Days of Summer (2009)", ["(500) Days of Summer"]),
        ("Good, the Bad and the Ugly, The (1966)", ["The Good, the Bad and the Ugly"]),
    ],
)
def test_titles_as_people_say_them(title, names):
    assert names_of(title) == names

import pytest

from ml.data.catalogue import Catalogue
from ml.data.records import Kind, Movie, imdb_id_of
from ml.sources.reader import read_catalogue
from ml.titles.matching import Entry, Matcher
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
    13: "Harbour Lights",
    14: "Monty Python's Life of Brian (1979)",
    15: "Star Trek: The Wrath of Khan (1982)",
    16: "Amityville II: The Possession (1982)",
    17: "Three Colors: Blue (1993)",
    18: "Twenty-One Grams (2003)",
    19: "X-Men (2000)",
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
        ("Matrix", 1999, None, 3),
        ("Hamlet", 1990, None, 4),
        ("Scream II", 1997, None, 12),
        ("Scream: Chapter Two", 1998, None, 12),
        ("Harbour Lights", 2003, None, 13),
        ("Life of Brian", 1979, None, 14),
        ("Star Trek II: The Wrath of Khan", 1982, None, 15),
        ("Three Colours: Blue", 1993, None, 17),
        ("21 Grams", 2003, None, 18),
        ("Xmen", 2000, None, 19),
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
        ("Hamlet", 1991, None, "not_found", [4, 5]),
        ("Matrix", 2000, None, "not_found", [3]),
        ("Possession", 1982, None, "not_found", [16]),
        ("The Possession", 1981, None, "not_found", [16]),
        ("Harbour Lights", 2021, None, "newer_than_catalogue", []),
        ("Hamlet", 1993, None, "not_found", [4, 5]),
        ("Hamlet", None, None, "not_found", [4, 5]),
        ("Hamlet", 1996, 222, "not_found", [5, 4]),
        ("Crash", 2004, None, "ambiguous", [7, 8]),
        ("Star Wars", 1978, None, "not_found", [1, 2]),
        ("Scream", 1996, None, "not_found", [12]),
        ("The Matrix Revisited", 2000, None, "not_found", [3]),
        ("The Matrix", 2021, None, "newer_than_catalogue", []),
    ],
)
def test_never_guessed(title, year, imdb_id, reason, candidates):
    ratings, _, (row,) = match((title, year, imdb_id))
    assert ratings == []
    assert (row.reason, [movie.movie_id for movie in row.candidates]) == (reason, candidates)


def test_the_very_title_in_another_year_is_offered_before_a_similar_one():
    titles = ["Aliens (1986)", "Alien (2005)", "Alien (1979)"]
    matcher = Matcher(Catalogue(Movie(at, one, year_of(one)) for at, one in enumerate(titles)))
    (row,) = matcher.match([Entry(("Alien",), 1985, 4)]).unmatched
    assert [movie.year for movie in row.candidates] == [1979, 1986, 2005]


def test_two_films_never_share_one_movie():
    ratings, _, (row,) = match(("Se7en", 1996, None), ("Se7en", 1995, None))
    assert (len(ratings), row.entry.year) == (1, 1996)
    assert match(("Se7en", 1996, None), ("Se7en", 1994, None)).ratings == []


def test_of_two_rows_for_one_film_the_later_wins():
    rows = [Entry(("Hamlet",), 1990, 2, rated_at=200), Entry(("Hamlet",), 1990, 5, rated_at=100)]
    assert MATCHER.match(rows) == ([(4, 2, 200)], [], [])


def test_events_match_as_ratings_do_and_a_near_miss_keeps_its_row():
    seen, missed = (Entry(("Hamlet",), year, None, 9, kind=Kind.WATCH) for year in (1990, 1991))
    ratings, events, (row,) = MATCHER.match([seen, seen._replace(kind=Kind.LIKE), missed])
    assert (ratings, events) == ([], [(4, Kind.WATCH, 9), (4, Kind.LIKE, 9)])
    assert (row.entry, row.candidates[0].movie_id) == (missed, 4)


def test_what_may_be_no_film_matches_by_its_imdb_id_alone():
    by_id = Entry(("Hamlet",), 1996, 4, imdb_id=imdb_id_of(111), is_film=False)
    ratings, _, (row,) = MATCHER.match([by_id, Entry(("The Matrix",), 1999, 4, is_film=False)])
    assert (ratings, row.reason) == ([(5, 4, None)], "not_a_film")


def test_titles_as_letterboxd_writes_them_in_a_real_catalogue(movielens):
    movies = read_catalogue(movielens / "ml-latest-small" / "movies.csv").movies
    wanted = {
        ("Paterson", 2016): 156605,
        ("Men in Black 3", 2012): 94777,
        ("Gone in Sixty Seconds", 2000): 3717,
        ("The Tale of the Princess Kaguya", 2013): 114554,
        ("Guardians of the Galaxy Vol. 2", 2017): 122918,
    }
    absent = [("Possession", 1981), ("Ruins", 2009)]
    entries = [Entry((title,), year, 4) for title, year in (*wanted, *absent)]
    ratings = Matcher(Catalogue(movies)).match(entries).ratings
    assert [rating.movie_id for rating in ratings] == list(wanted.values())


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

from dataclasses import replace

import pytest

import ml
from ml.data.records import Movie
from ml.titles.linking import link

OTHERS = [
    Movie(1, "Matrix, The (1999)", 1999, imdb_id="tt0133093", tmdb_id=603),
    Movie(2, "Little Women (1994)", 1994),
    Movie(3, "Little Women (2018)", 2018),
    Movie(4, "Amityville II: The Possession (1982)", 1982),
    Movie(5, "Crash (2004)", 2004),
    Movie(6, "Crash (2004)", 2004),
    Movie(7, "Postino, Il (1994)", 1994),
    Movie(8, "Movie 8", imdb_id="tt0000008"),
]


@pytest.mark.parametrize(
    ("movie", "expected"),
    [
        (Movie("a", "Matrice", imdb_id="tt0133093"), 1),
        (Movie("tt0133093", "Matrice"), 1),
        (Movie("a", "Matrice", tmdb_id=603), 1),
        (Movie("a", "The Matrix", 2000), 1),
        (Movie("a", "Little Women", 1994, imdb_id="tt0110367"), 2),
        (Movie("a", "The Postman (Il Postino)", 1994), 7),
        (Movie("a", "The Matrix", 1999, imdb_id="tt0000001"), None),
        (Movie("a", "The Matrix", 1999, tmdb_id=1), None),
        (Movie("a", "The Matrix", 1999, imdb_id="tt0133093", tmdb_id=1), None),
        (Movie("a", "The Matrix"), None),
        (Movie("a", "Little Women", 2019), None),
        (Movie("a", "Possession", 1981), None),
        (Movie("a", "Crash", 2004), None),
        (Movie("a", "Eight", imdb_id="tt0000008"), None),
        (Movie.placeholder("tt0133093"), None),
    ],
)
def test_a_link_needs_proof_and_no_contradiction(movie, expected):
    assert link([movie], OTHERS).get(movie.movie_id) == expected


def test_the_strongest_claim_alone_links():
    near, exact = Movie("near", "The Matrix", 2000), Movie("exact", "The Matrix", 1999)
    assert link([near, exact], OTHERS) == {"exact": 1}
    assert link([exact, Movie("id", "Matrice", tmdb_id=603)], OTHERS) == {"id": 1}
    assert link([near, Movie("as near", "The Matrix", 1998)], OTHERS) == {}


@pytest.mark.parametrize("proof", [{}, {"tmdb_id": 603}])
def test_of_two_listings_of_a_film_the_first_on_offer_links(proof):
    old, new = (Movie(name, "The Matrix", 1999, **proof) for name in ("old", "new"))
    assert link([old, new], OTHERS) == {"old": 1}
    assert link([replace(old, available=False), new], OTHERS) == {"new": 1}


@pytest.mark.parametrize(("field", "values"), [("directors", "AB"), ("tmdb_id", (1, 2))])
def test_namesakes_that_are_other_films_link_neither(field, values):
    site = [Movie(str(one), "Little Women", 1994, **{field: one}) for one in values]
    assert link(site, OTHERS) == {}


def test_most_of_ml_100k_links_to_ml_1m(movielens, ml_1m):
    site = ml.read_dataset(movielens / "ml-100k").movies
    links = link(site, ml_1m.movies)
    assert len(set(links.values())) == len(links) > 0.96 * len(site)
    assert links[50] == 260  # Star Wars

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.catalogue import Catalogue
from ml.data.records import Movie
from ml.titles.normalising import year_of
from ml.titles.search import TitleIndex

CATALOGUE = Catalogue(
    [
        Movie(0, "Big", cast=("Tom Hanks",)),
        Movie(1, "Other", cast=("Tom Cruise", "Colin Hanks")),
        Movie(2, "Shining, The", directors=("Stanley Kubrick",)),
        Movie(3, "Color Me Kubrick"),
        Movie(4, "Primer", keywords=("time travel",)),
    ]
)
POPULARITY = np.arange(9, 0, -1)
QUERIES = {
    "tom hanks": [0],
    "Hanks": [0, 1],
    "kubrick": [3, 2],
    "time trav": [4],
    "t": [],
    "big 2": [0],
    "shinning": [2],
}


def answers(index):
    return {query: index.search(query, POPULARITY) for query in QUERIES}


@pytest.mark.parametrize(("query", "expected"), QUERIES.items())
def test_people_and_keywords_come_after_titles(query, expected):
    assert TitleIndex(CATALOGUE).search(query, POPULARITY) == expected


TITLES = [
    "Tokyo Godfathers (2003)",
    "Godfather: Part II, The (1974)",
    "Rocky III (1982)",
    "Rocky II (1979)",
    "Toy Story 2 (1999)",
    "Twelve Monkeys (1995)",
    "Wizard of Oz, The (1939)",
    "Braveheart (1995)",
    "Raiders of the Lost Ark (1981)",
]
SEQUELS = TitleIndex(Catalogue(Movie(n, one, year_of(one)) for n, one in enumerate(TITLES)))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("godfather 2", [1]),
        ("rocky 2", [3]),
        ("rocky ii", [3]),
        ("toy story II", [4]),
        ("12 monk", [5]),
        ("wizard of os", [6]),
        ("brave hart", [7]),
        ("indiana jones raiders lost", [8]),
        ("heart of glass", []),
    ],
)
def test_numbers_slips_and_words_too_many(query, expected):
    assert SEQUELS.search(query, POPULARITY) == expected


def test_the_nearest_titles_can_be_declined():
    assert SEQUELS.search("rocky horror", POPULARITY) == [2, 3]
    assert SEQUELS.search("rocky horror", POPULARITY, nearest=False) == []


phrases = st.sampled_from(["Tom Hanks", "Kubrick", "The Shining", "Time Travel", "Big", "Big II"])
movies = st.builds(Movie, st.integers(0, 7), phrases, cast=st.lists(phrases, max_size=2))


@given(st.lists(st.lists(movies, max_size=3), max_size=4))
def test_an_updated_index_answers_as_a_new_one_and_leaves_the_old_alone(steps):
    catalogue, first = CATALOGUE, TitleIndex(CATALOGUE)
    index = first
    for changes in steps:
        catalogue, changed = catalogue.updated(changes)
        index = index.updated(catalogue, changed)
        assert answers(index) == answers(TitleIndex(catalogue))
    assert answers(first) == QUERIES

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.catalogue import Catalogue
from ml.data.records import Movie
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
    "shinning": [2],
}


def answers(index):
    return {query: index.search(query, POPULARITY) for query in QUERIES}


@pytest.mark.parametrize(("query", "expected"), QUERIES.items())
def test_people_and_keywords_come_after_titles(query, expected):
    assert TitleIndex(CATALOGUE).search(query, POPULARITY) == expected


phrases = st.sampled_from(["Tom Hanks", "Kubrick", "The Shining", "Time Travel", "Big"])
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

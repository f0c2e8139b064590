import numpy as np
import pytest

from ml.data.history import History
from ml.data.splits import Question
from ml.evaluation.ranking import ranking_figures
from tests.helpers import ALIEN, MATRIX, STAR_WARS, TOY_STORY, id_of, inline

HORROR = ("The Shining", "Halloween", "Scream")
ROMANCES = ("Notting Hill", "Pretty Woman")


@pytest.fixture
def fan_of(model):
    return lambda *titles, stars=5: inline({id_of(model.catalogue, t): stars for t in titles})


def picks(client, **body):
    response = client.post("/recommendations", json=body)
    assert response.status_code == 200, response.text
    return response.json()["items"]


def ids(items):
    return [item["movie_id"] for item in items]


def count_of(genre, items):
    return sum(genre in item["genres"] for item in items)


def test_pages_hold_every_unrated_movie_exactly_once(client, sample):
    rated = ids(client.get("/users/1/ratings", params={"limit": 1000}).json()["items"])
    whole = client.get("/users/1/recommendations", params={"limit": 1000}).json()["items"]
    assert sorted(ids(whole) + rated) == sorted(movie.movie_id for movie in sample.movies)
    pages = [picks(client, user_id=1, limit=17, offset=offset) for offset in range(0, 300, 17)]
    assert [item for page in pages for item in page] == whole


@pytest.mark.parametrize("name", ["blend", "naive_bayes"])
def test_items_have_the_probability_and_reasons_that_predict_gives(client, name):
    for item in picks(client, user_id=2, explain=True, limit=3, model=name):
        question = {"user_id": 2, "movie_id": item["movie_id"], "explain": True, "model": name}
        answer = client.post("/predict", json=question).json()
        assert item["probability"] == pytest.approx(answer["probability"], abs=1e-5)
        assert item["because"] == answer["because"]


def test_likes_draw_similar_films_in_and_dislikes_push_them_out(client, fan_of):
    assert count_of("Horror", picks(client, ratings=fan_of(*HORROR))) >= 7
    assert count_of("Horror", picks(client, ratings=fan_of(*HORROR, stars=1))) == 0
    assert len(picks(client, ratings=[])) == 10


def test_two_tastes_both_show(client, fan_of):
    items = picks(client, ratings=fan_of(*HORROR, *ROMANCES))
    assert count_of("Horror", items) >= 2
    assert count_of("Romance", items) >= 2


def test_the_latest_rating_counts_and_withdrawn_movies_stay_out(owner):
    owner.put(f"/users/ada/ratings/{STAR_WARS}", json={"rating": 5})
    first, second, *_ = ids(picks(owner, user_id="ada"))
    owner.put(f"/users/ada/ratings/{first}", json={"rating": 5})
    title = owner.get(f"/movies/{second}").json()["title"]
    owner.put(f"/movies/{second}", json={"title": title, "available": False})
    assert not {first, second} & set(ids(picks(owner, user_id="ada", limit=1000)))
    assert second not in ids(owner.get(f"/movies/{STAR_WARS}/similar?limit=1000").json()["items"])


def test_filters_fill_the_page_whenever_enough_movies_qualify(client):
    everything = picks(client, user_id=3, limit=1000)
    for filters, passes in [
        ({"genre": "western"}, lambda m: "Western" in m["genres"]),
        ({"year_from": 1940, "year_to": 1950}, lambda m: 1940 <= m["year"] <= 1950),
        ({"min_probability": 0.7}, lambda m: m["probability"] >= 0.7),
        ({"among": ids(everything[-4:])}, lambda m: m in everything[-4:]),
        ({"among": []}, lambda m: False),
        ({"exclude": ids(everything[:3])}, lambda m: m not in everything[:3]),
    ]:
        expected = ids(filter(passes, everything))[:6]
        assert ids(picks(client, user_id=3, limit=6, **filters)) == expected, filters
    assert client.get("/users/3/recommendations?limit=0").json()["detail"][0]["loc"] == [
        "query",
        "limit",
    ]
    query = client.get("/users/3/recommendations?genre=War&genre=Western&exclude=1").json()["items"]
    assert query == picks(client, user_id=3, genre=["War", "Western"], exclude=[1])


def test_a_group_gets_what_none_has_rated_and_all_may_like(client, fan_of):
    group = [{"user_id": 1}, {"ratings": fan_of(*HORROR)}, {"ratings": fan_of(*HORROR, stars=1)}]
    items = picks(client, group=group)
    rated = ids(client.get("/users/1/ratings", params={"limit": 1000}).json()["items"])
    assert not set(ids(items)) & {*rated, *ids(fan_of(*HORROR))}
    assert count_of("Horror", items) == 0
    for member, shown in zip(group, items[0]["members"], strict=True):
        alone = client.post("/predict", json=member | {"movie_id": items[0]["movie_id"]}).json()
        assert shown == {
            "user_id": alone["user_id"],
            "probability": pytest.approx(alone["probability"], abs=1e-5),
        }
    assert items[0]["probability"] == min(member["probability"] for member in items[0]["members"])


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"user_id": 1, "genre": ["Cowboy"]}, "Western"),
        ({"group": [{"user_id": 1}]}, "at least 2"),
        ({"group": [{"user_id": 1}] * 21}, "at most 20"),
        ({"user_id": 1, "group": [{"user_id": 1}] * 2}, "give one of"),
        ({"user_id": 1, "exclude": [True]}, "exclude"),
        ({"user_id": 1, "explain": True, "limit": 201}, "at most 200"),
    ],
)
def test_bad_requests_name_their_cause(client, body, named):
    response = client.post("/recommendations", json=body)
    assert (response.status_code, named in response.text) == (422, True)


def test_similar_movies_and_starters(client, owner):
    similar = client.get(f"/movies/{TOY_STORY}/similar").json()["items"]
    assert TOY_STORY not in ids(similar)
    assert count_of("Children's", similar) >= 8
    owner.put("/movies/77", json={"title": "New (1965)", "genres": ["Western"]})
    assert count_of("Western", client.get("/movies/77/similar?limit=5").json()["items"]) >= 3

    starters = client.get("/movies/starters").json()["items"]
    assert len(set(ids(starters))) == 20
    assert len({genre for movie in starters for genre in movie["genres"]}) >= 10


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("the matrix", "The Matrix"),
        ("MISERABLES", "Les Misérables"),
        ("godfater", "The Godfather"),
        ("seven samurai", "Seven Samurai"),
        ("shichinin", "Seven Samurai"),
        ("godfather, the (1972)", "The Godfather"),
        ("starwars", "Star Wars"),
        ("alien", "Alien"),
        ("oceans elev", "Ocean's Eleven"),
    ],
)
def test_search_forgives(client, query, title):
    assert client.get("/movies", params={"q": query}).json()["items"][0]["display_title"] == title


def test_search_finds_nothing_for_nonsense(client):
    for query in ("qqqqzzzz", "%", "' OR 1=1 --"):
        assert client.get("/movies", params={"q": query}).json() == {"items": [], "total": 0}


def test_ranking_figures_by_hand():
    movies, stars = np.array([ALIEN, MATRIX, STAR_WARS]), np.array([5, 4, 1])
    asked = Question(0, None, History(movies, stars, np.zeros(3), np.zeros(3, dtype=int)))
    measured = ranking_figures([asked], [np.array([STAR_WARS, TOY_STORY, ALIEN])], 3, 30)
    assert measured == pytest.approx(
        {
            "ndcg": 0.5 / (1 + 1 / np.log2(3)),
            "recall": 0.5,
            "disliked_share": 0.5,
            "distinct_movies": 3,
            "coverage": 0.1,
        }
    )


def test_the_report_ranks_better_than_most_liked(client):
    ranking = client.get("/metrics").json()["ranking"]
    assert ranking["ndcg"] > ranking["baselines"]["most_liked"]["ndcg"]

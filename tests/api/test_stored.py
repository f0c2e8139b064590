"""Users, ratings and movies."""

from urllib.parse import quote

import pytest

from tests.helpers import ALIEN, MATRIX, STAR_WARS, TOY_STORY


def rating_count(client, movie_id):
    return client.get(f"/movies/{movie_id}").json()["rating_count"]


def test_a_users_life(owner):
    before = rating_count(owner, ALIEN)
    user_id = "Zoë <b>&?#'; --"
    path = f"/users/{quote(user_id)}"
    created = owner.post("/users", json={"user_id": user_id, "age": 30, "occupation": 12})
    assert (created.status_code, created.json()["occupation"]) == (201, "programmer")
    assert owner.post("/users", json={"user_id": user_id}).status_code == 409
    owner.put(f"{path}/ratings/{ALIEN}", json={"rating": 4})
    owner.put(f"{path}/ratings/{ALIEN}", json={"rating": 5})
    assert owner.get(path).json() == created.json() | {"rating_count": 1}
    assert rating_count(owner, ALIEN) == before + 1

    assert owner.delete(path).status_code == 204
    assert owner.get(path).status_code == owner.delete(path).status_code == 404
    assert rating_count(owner, ALIEN) == before
    owner.post("/users", json={"user_id": user_id})
    assert owner.get(f"{path}/ratings").json() == {"items": [], "total": 0}


def test_an_id_is_generated_when_none_is_given(owner):
    assert owner.post("/users", json={}).json()["user_id"] != owner.post("/users").json()["user_id"]


def test_repeating_a_put_keeps_its_time(owner):
    path = f"/users/ada/ratings/{ALIEN}"
    first = owner.put(path, json={"rating": 4}).json()
    assert owner.put(path, json={"rating": 4}).json() == first
    assert owner.put(path, json={"rating": 3}).json()["rated_at"] > first["rated_at"]
    dated = owner.put(path, json={"rating": 3, "rated_at": "2020-01-01T02:00:00+02:00"}).json()
    assert dated["rated_at"] == "2020-01-01T00:00:00Z"
    assert owner.delete(path).status_code == owner.delete(path).status_code == 204


def test_a_batch_is_all_or_nothing_and_lists_newest_first(owner):
    ratings = [
        {"user_id": "ada", "movie_id": movie_id, "rating": 4, "rated_at": time}
        for movie_id, time in [(ALIEN, 1e9), (MATRIX, 2e9), (STAR_WARS, 1.5e9)]
    ]
    for spoiler, status in [
        ({"movie_id": 424242}, 404),
        ({"user_id": 1}, 409),
        ({"rating": 6}, 422),
        ({"rated_at": "20240131"}, 422),
    ]:
        response = owner.post("/ratings", json={"ratings": [*ratings, ratings[0] | spoiler]})
        assert response.status_code == status
        assert owner.get("/users/ada").status_code == 404

    assert owner.post("/ratings", json={"ratings": ratings * 2}).json() == {"stored": 3}
    page = owner.get("/users/ada/ratings", params={"limit": 2, "offset": 1}).json()
    assert ([row["movie_id"] for row in page["items"]], page["total"]) == ([STAR_WARS, ALIEN], 3)


def test_reference_users_are_read_only(owner):
    before = owner.get("/users/1/ratings").json()
    for response in (
        owner.put(f"/users/1/ratings/{ALIEN}", json={"rating": 1}),
        owner.delete(f"/users/1/ratings/{before['items'][0]['movie_id']}"),
        owner.delete("/users/1"),
        owner.post("/users", json={"user_id": 1}),
    ):
        assert (response.status_code, "Choose another" in response.text) == (409, True)
    assert owner.get("/users/1/ratings").json() == before


def test_a_new_movie_is_found_and_predicted_at_once_on_any_worker(client, owner):
    assert client.get("/movies/77").status_code == 404
    put = owner.put(
        "/movies/77", json={"title": "Zyzzyva, The (2030)", "genres": ["horror"]}
    ).json()
    assert (put["year"], put["display_title"], put["rating_count"]) == (2030, "The Zyzzyva", 0)
    assert client.get("/movies", params={"q": "zyzz"}).json() == {"items": [put], "total": 1}
    answer = client.post("/predict", json={"user_id": 1, "movie_id": 77}).json()
    assert answer["basis"] == "new_movie"
    assert "horror" not in client.get("/genres").json()["items"]
    assert put in client.get("/movies", params={"genre": "Horror"}).json()["items"]


def test_movies_are_filtered_by_genre_and_year(client):
    query = {"genre": ["western", "Film-Noir"], "year_from": 1950, "year_to": 1959}
    titles = {
        movie["display_title"] for movie in client.get("/movies", params=query).json()["items"]
    }
    assert titles == {"Sunset Boulevard", "Touch of Evil", "The Searchers", "High Noon"}
    unknown = client.get("/movies", params={"genre": "Cowboy"})
    assert (unknown.status_code, "Western" in unknown.text) == (422, True)


@pytest.mark.parametrize(
    ("title", "status"),
    [
        ("Toy Story (1995)", 200),
        ("toy story", 200),
        ("Disney's Toy Story (1995)", 200),
        ("Toy Story 2 (1999)", 409),
        ("Toy Story 2", 409),
        ("Toy Storys", 409),
        ("Toy Story (2030)", 409),
        ("Heat (1995)", 409),
        ("Movie 1", 409),
    ],
)
def test_a_published_movie_can_be_corrected_but_not_turned_into_another(owner, title, status):
    assert owner.put(f"/movies/{TOY_STORY}", json={"title": title}).status_code == status
    kept = title if status == 200 else "Toy Story (1995)"
    assert owner.get(f"/movies/{TOY_STORY}").json()["title"] == kept
    assert owner.get(f"/movies/{TOY_STORY}").json()["year"] == 1995
    for own in ("Heat (1995)", title):
        assert owner.put("/movies/77", json={"title": own}).is_success

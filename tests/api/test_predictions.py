import pytest

from tests.helpers import ALIEN, AMERICAN_BEAUTY, MATRIX, STAR_WARS, inline


def predict(client, **body):
    response = client.post("/predict", json={"movie_id": MATRIX} | body)
    assert response.status_code == 200, response.text
    return response.json()


def test_the_readmes_call(client, model):
    answer = predict(client, user_id=1, movie_id=AMERICAN_BEAUTY)
    assert answer == predict(client, user_id="1", movie_id=AMERICAN_BEAUTY)
    assert (answer["user_id"], answer["title"]) == ("1", "American Beauty (1999)")
    assert (answer["basis"], answer["model_version"]) == ("history", model.version)
    assert answer["prediction"] == ("like" if answer["probability"] >= 0.5 else "dislike")


def test_options(client):
    answer = predict(client, user_id=1, model="naive_bayes", explain=True)
    assert 0 <= answer["raw_probability"] <= 1
    assert set(answer["because"][0]) == {"movie_id", "title", "kind", "rating", "effect"}
    reached = predict(client, user_id=1)["probability"]
    assert predict(client, user_id=1, threshold=reached)["prediction"] == "like"
    assert predict(client, user_id=1, threshold=reached + 1e-9)["prediction"] == "dislike"


def test_a_rating_changes_the_very_next_prediction_on_any_worker(client, owner):
    def probability():
        return client.post("/predict", json=question, headers=owner.headers).json()["probability"]

    question = {"user_id": "ada", "movie_id": MATRIX}
    owner.post("/users", json={"user_id": "ada"})
    before = probability()
    owner.put(f"/users/ada/ratings/{STAR_WARS}", json={"rating": 5})
    after_like = probability()
    owner.put(f"/users/ada/ratings/{STAR_WARS}", json={"rating": 1})
    assert probability() < before < after_like
    owner.delete(f"/users/ada/ratings/{STAR_WARS}")
    assert probability() == before


def test_stored_inline_batch_and_offline_answers_agree(client, model):
    stored = client.get("/users/5/ratings", params={"limit": 1000}).json()["items"]
    ratings = [{key: row[key] for key in ("movie_id", "rating", "rated_at")} for row in stored]
    pairs = [{"user_id": user, "movie_id": ALIEN} for user in (4, 5, 6)]
    batch = client.post("/predict/batch", json={"pairs": pairs}).json()["predictions"]
    single = predict(client, user_id=5, movie_id=ALIEN)
    assert batch[1] == pytest.approx(single, abs=1e-5)
    assert predict(client, ratings=ratings, movie_id=ALIEN) == single | {"user_id": None}
    offline = model.predict({STAR_WARS: 4}, MATRIX).probability
    assert predict(client, ratings=inline({STAR_WARS: 4}))["probability"] == pytest.approx(offline)


def test_a_batch_answers_round_unknown_ids(owner):
    pairs = [{"user_id": u, "movie_id": m} for u, m in [("nobody", 1), (1, 424242), (1, 1)]]
    first, second, third = owner.post("/predict/batch", json={"pairs": pairs}).json()["predictions"]
    assert "'nobody'" in first["error"]
    assert "424242" in second["error"]
    assert "probability" in third
    assert owner.post("/predict/batch", json={"pairs": []}).json() == {"predictions": []}


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        ('{"user_id": "nobody", "movie_id": 1}', 404, "nobody"),
        ('{"user_id": 1, "movie_id": 424242}', 404, "424242"),
        ('{"ratings": [{"movie_id": 424242, "rating": 4}], "movie_id": 1}', 404, "424242"),
        ('{"movie_id": 1}', 422, "either user_id or ratings"),
        ('{"user_id": 1, "ratings": [], "movie_id": 1}', 422, "either user_id or ratings"),
        ('{"user_id": true, "movie_id": 1}', 422, "user_id"),
        ('{"user_id": 1, "movie_id": true}', 422, "movie_id"),
        ('{"user_id": 1, "movie_id": 99999999999999999999}', 422, "movie_id"),
        ('{"user_id": "..", "movie_id": 1}', 422, "URL path"),
        ('{"user_id": "\\ud800", "movie_id": 1}', 422, "user_id"),
        ('{"user_id": 1, "movie_id": 1, "threshold": NaN}', 422, "threshold"),
        ('{"user_id": 1, "movie_id": 1, "treshold": 0.4}', 422, "treshold"),
        ('{"user_id": 1, "movie_id": 1, "model": "magic"}', 422, "model"),
        ('{"user_id": 1', 422, "JSON"),
    ],
)
def test_failures_name_their_cause(owner, body, status, named):
    response = owner.post("/predict", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert named in str(response.json()["detail"])


def test_a_forgotten_content_type_is_named(client):
    assert "Content-Type" in client.post("/predict", data={"user_id": 1}).text


def test_limits(client):
    pairs = [{"user_id": 1, "movie_id": 1}] * 10_001
    assert client.post("/predict/batch", json={"pairs": pairs}).status_code == 422
    history = {"ratings": inline(dict.fromkeys(range(20_001), 4)), "movie_id": 1}
    assert "at most 20000" in client.post("/predict", json=history).text
    wide = {"ratings": [dict.fromkeys(map(str, range(1000)))]}
    assert "1,000 fields" in client.post("/predict", json=wide).json()["detail"]
    for content in (b" " * 11_000_000, iter([b" " * 1_000_000] * 11)):
        response = client.post("/predict", content=content)
        assert (response.status_code, "limit" in response.json()["detail"]) == (413, True)


def test_metrics(client, model):
    report = client.get("/metrics").json()
    assert report["auc"] == model.report["models"][report["model"]]["auc"]
    assert sum(report["confusion_matrix"].values()) == report["protocol"]["test_ratings"]
    assert report["dataset"]["synthetic"]
    assert "curves" not in report
    other = client.get("/metrics", params={"model": "naive_bayes", "curves": True}).json()
    assert other["precision"] == report["models"]["naive_bayes"]["precision"]
    assert set(other["curves"]) >= {"roc", "precision_recall", "calibration", "training_loss"}

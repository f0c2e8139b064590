"""GET /metrics/live: what is counted, who may see it, and how long it lasts."""

import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from app.service import quality
from app.service.service import Service
from app.store import ledger
from ml.evaluation.classification import figures
from tests.helpers import ALIEN, MATRIX, TOY_STORY, wait_for


@pytest.fixture(autouse=True)
def no_rest(monkeypatch):
    monkeypatch.setattr(quality, "SAVED_SECONDS", 1e6)
    monkeypatch.setattr(quality, "WAIT_SECONDS", 60)


def rate(owner, sample, count, prefix="new"):
    rows = sample.ratings.head(count).to_dict("records")
    rows = [
        row | {"user_id": f"{prefix}-{row['user_id']}", "rated_at": time.time() + place}
        for place, row in enumerate(rows)
    ]
    owner.post("/ratings", json={"ratings": rows}).raise_for_status()
    return rows


def send(owner, *events):
    rows = [dict(zip(("user_id", "movie_id", "kind", "at"), one, strict=False)) for one in events]
    owner.post("/events", json={"events": rows}).raise_for_status()


def live(owner):
    return owner.get("/metrics/live").raise_for_status().json()


def test_figures_are_null_until_something_arrives(owner):
    answer = live(owner)
    assert (answer["auc"], answer["calibration_error"], answer["arrived"]) == (None, None, 0)
    assert answer["ranking"]["ndcg"] is answer["ranking"]["baselines"]["trending"]["ndcg"] is None


def test_each_rating_is_predicted_once_from_the_earlier_ones(owner, sample, model):
    rows, probabilities = rate(owner, sample, 200), []
    for place, row in enumerate(rows):
        own = (one for one in rows[:place] if one["user_id"] == row["user_id"])
        history = [(one["movie_id"], one["rating"], one["rated_at"]) for one in own]
        probabilities.append(model.predict(history, row["movie_id"]).probability)
    liked = np.array([row["rating"] > 3 for row in rows])
    expected, answer = figures(liked, np.array(probabilities)), live(owner)
    assert answer["arrived"] == answer["judged"] == answer["verdicts"] == 200
    assert answer["likes"] == answer["ranking"]["watches"] == liked.sum()
    for name in ("auc", "calibration_error"):
        assert answer[name] == pytest.approx(expected[name], abs=0.002)
    assert live(owner) == answer


@pytest.mark.parametrize("path", ["/users/ann/recommendations", "/trending"])
def test_a_watch_is_ranked_in_the_lists_that_the_user_was_offered(owner, path):
    send(owner, ("ann", owner.get(path).json()["items"][3]["movie_id"], "watch"))
    ranking = live(owner)["ranking"]
    figures = ranking["baselines"]["trending"] if path == "/trending" else ranking
    assert figures["ndcg"] == pytest.approx(1 / np.log2(5))


@pytest.mark.parametrize(("apart", "found"), [(0, 0), (1, 0.75)])
def test_the_trend_knows_only_earlier_entries(owner, model, apart, found):
    obscure, now = model.trending(limit=1000)[-1].movie_id, time.time()
    send(owner, *((f"fan-{n}", obscure, "watch", now + n * apart) for n in range(100)))
    ranking = live(owner)["ranking"]
    assert ranking["baselines"]["trending"]["recall"] == found
    assert ranking["recall"] <= found


def test_one_choice_is_ranked_once_and_an_old_one_not_at_all(owner):
    now = time.time()
    send(owner, ("ann", ALIEN, "watch", now), ("ann", ALIEN, "like", now + 1))
    send(owner, ("bob", ALIEN, "watch", now), ("bob", ALIEN, "like", now))
    send(owner, ("cy", MATRIX, "like", 1e8), ("cy", TOY_STORY, "click"))
    answer = live(owner)
    assert (answer["arrived"], answer["verdicts"], answer["ranking"]["watches"]) == (6, 3, 2)


def test_what_is_neither_predicted_nor_ranked_is_not_judged(owner):
    send(owner, ("cy", MATRIX, "watch", 1e8))
    answer = live(owner)
    assert (answer["arrived"], answer["judged"]) == (1, 0)


def test_a_flood_is_sampled_and_followed_by_a_rest(owner, sample, monkeypatch):
    monkeypatch.setattr(quality, "MAX_JUDGED", 30)
    monkeypatch.setattr(quality, "TIME_SHARE", 1e-12)
    rate(owner, sample, 100)
    answer = live(owner)
    assert (answer["arrived"], answer["judged"]) == (100, 30)
    rate(owner, sample, 100, "later")
    assert live(owner) == answer


def test_only_a_round_that_is_asked_for_spends_saved_time(owner, settings, sample):
    ledger.write(settings.models_folder, ledger.Ledger(rests_until=time.time() - 1))
    rate(owner, sample, 10)
    with closing((service := Service(settings)).database):
        service.follow()
        quality.Rounds(service).next()
    assert not ledger.read(settings.models_folder).models
    assert live(owner)["judged"] == 10


def test_a_sample_weighs_as_much_as_all_that_it_stands_for(owner, model, monkeypatch):
    monkeypatch.setattr(quality, "MAX_JUDGED", 10)
    top, *_, obscure = (movie.movie_id for movie in model.trending(limit=1000))
    for movie, count in ((top, 10), (obscure, 90)):
        send(owner, *((f"{movie}-{n}", movie, "watch", 2e9) for n in range(count)))
        ranking = live(owner)["ranking"]
    assert ranking["watches"] == 20
    assert ranking["baselines"]["trending"]["recall"] == pytest.approx(0.1)


def test_only_the_key_shows_it(owner, client, sample):
    rate(owner, sample, 50)
    assert client.get("/metrics/live").status_code == 401
    auc = live(owner)["auc"]
    assert f"matinee_live_auc {auc}\n" in owner.get("/metrics/prometheus").text
    assert "matinee_live" not in client.get("/metrics/prometheus").text


def test_figures_outlast_their_model_though_nobody_asked(owner, settings, sample, model):
    ledger.write(settings.models_folder, ledger.Ledger(rests_until=time.time() + 600))
    service, rows = Service(settings), rate(owner, sample, 40, "private")
    report = model.report | {"dataset": model.report["dataset"] | {"read_at": time.time()}}
    successor = replace(model, version="29990101-000000-0000", report=report)
    service.registry.add(successor)
    service.activate(successor.version)
    wait_for(lambda: owner.get("/ready").json()["model_version"] == successor.version)
    wait_for(lambda: model.version in ledger.read(settings.models_folder).models)
    service.database.close()
    answer = live(owner)
    assert (answer["model_version"], answer["verdicts"]) == (successor.version, 0)
    assert [one["verdicts"] for one in answer["by_model"]] == [len(rows)]
    assert sum(day["verdicts"] for day in answer["by_day"]) == len(rows)
    assert "private" not in (settings.models_folder / "live-quality.json").read_text()


def test_a_damaged_file_is_replaced(owner, settings, sample):
    (settings.models_folder / "live-quality.json").write_text("{")
    rate(owner, sample, 20)
    assert live(owner)["verdicts"] == 20

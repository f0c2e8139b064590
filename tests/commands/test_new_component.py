"""A component in one file, listed in one line, from training to an answer over HTTP."""

from dataclasses import replace

import pytest
from fastapi.testclient import TestClient

import ml
from app.main import create_app
from app.settings import Settings
from ml.algorithms.components import COMPONENTS
from tests.helpers import MATRIX, inline
from tests.models.test_components import HISTORY, answers
from tests.models.toy_component import Era


@pytest.fixture
def with_toy():
    COMPONENTS.insert(0, Era)
    yield
    COMPONENTS.remove(Era)


def test_a_new_component_is_trained_saved_and_served(matinee, home, model, with_toy):
    matinee("train", home=home)
    with TestClient(create_app(Settings(home=home))) as client:
        report = client.get("/metrics").json()
        served = client.post("/predict", json={"ratings": inline(HISTORY), "movie_id": MATRIX})
    assert "the era" in [row["signal"] for row in report["signals"]]
    trained = ml.load_model(home / "models" / report["model_version"])
    assert served.json()["probability"] == trained.predict(HISTORY, MATRIX).probability
    moved = replace(trained.components["era"], usual_year=1900)
    altered = replace(trained, components=trained.components | {"era": moved})
    assert altered.predict(HISTORY, MATRIX).probability != served.json()["probability"]

    assert answers(ml.load_model(home / "models" / model.version)) == answers(model)

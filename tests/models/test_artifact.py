import json
import re
import threading
from dataclasses import replace

import numpy as np
import pytest

import ml
from ml.errors import ArtifactError
from ml.recommender import artifact
from tests.helpers import MATRIX, STAR_WARS


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_loaded_model_answers_as_the_saved_one(model, saved):
    loaded = ml.load_model(saved)
    assert loaded.report == model.report
    assert loaded.catalogue.movies == model.catalogue.movies
    for name in model.classifiers:
        question = {STAR_WARS: 5}, MATRIX, name
        assert loaded.predict(*question) == model.predict(*question)


@pytest.mark.parametrize("name", ["manifest.json", "rating_counts.npy"])
@pytest.mark.parametrize("damage", ["missing", "cut off", "one digit changed"])
def test_a_damaged_file_is_named(saved, name, damage):
    path = saved / name
    content = path.read_bytes()
    path.unlink()
    if damage == "cut off":
        path.write_bytes(content[:-9])
    elif damage == "one digit changed":
        path.write_bytes(b"3".join(content.rsplit(b"2", 1)))
    with pytest.raises(ArtifactError, match=re.escape(str(path))):
        ml.load_model(saved)


def test_a_newer_format_is_refused(saved):
    (saved / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ArtifactError, match="newer release"):
        ml.load_model(saved)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.pop("settings"),
        lambda model: model.update(unheard_of=1),
        lambda model: model.update(stackers=[]),
        lambda model: model["components"]["ease"].pop("head"),
        lambda model: model["components"]["ease"].update(unheard_of=1),
        lambda model: model["components"]["ease"]["settings"].update(unheard_of=1),
        lambda model: model["components"]["ease"].update(like_above="three"),
        lambda model: model["components"].update(unheard_of={}),
        lambda model: model["components"].pop("item_knn"),
        lambda model: model["components"].pop("sequence"),
        lambda model: model["stackers"]["blend"]["features"].append("factors.unheard_of"),
        lambda model: model["rating_counts"].update({"$array": "absent.npy"}),
        lambda model: model["catalogue"][0].pop("title"),
    ],
)
def test_a_manifest_with_other_fields_is_named(saved, change):
    path = saved / "manifest.json"
    manifest = json.loads(path.read_text())
    change(manifest["model"])
    manifest["sha256"] = artifact._digest({key: manifest[key] for key in ("model", "files")})
    path.write_text(json.dumps(manifest))
    with pytest.raises(ArtifactError, match=re.escape(str(path))):
        ml.load_model(saved)


def test_arrays_are_opened_by_one_thread(saved, monkeypatch):
    threads, load = set(), np.load

    def watched(*arguments, **options):
        threads.add(threading.current_thread())
        return load(*arguments, **options)

    monkeypatch.setattr(np, "load", watched)
    ml.load_model(saved)
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_numbers_that_are_not_finite_are_never_saved(model, tmp_path, number):
    for broken in (
        replace(model, rating_counts=np.full(3, number)),
        replace(model, settings={"like_above": number}),
    ):
        with pytest.raises(ArtifactError, match="Cannot save"):
            broken.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_saving_never_overwrites(model, saved):
    with pytest.raises(ArtifactError, match="already exists"):
        model.save(saved)

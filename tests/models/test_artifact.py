import json
import re

import pytest

import ml
from ml.errors import ArtifactError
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


def test_saving_never_overwrites(model, saved):
    with pytest.raises(ArtifactError, match="already exists"):
        model.save(saved)

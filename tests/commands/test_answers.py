import csv
import json
import shlex
import subprocess
import sys

from app.store.registry import Registry
from tests.helpers import MATRIX


def test_predict_takes_an_id_or_a_title(matinee, home):
    by_id = matinee("predict", 1, MATRIX, home=home).out
    assert by_id.startswith("The Matrix (1999): ")
    assert matinee("predict", 1, "matrx", home=home).out == by_id
    assert "Space Odyssey" in matinee("predict", 1, "--title", "2001 space", home=home).out
    candidates = matinee("predict", 1, "lord of the rings", home=home, status=1).err
    assert "matches 3 movies" in candidates
    assert "Two Towers" in candidates


def test_predicting_a_file_keeps_formulas_as_text(matinee, home, tmp_path):
    (tmp_path / "in.csv").write_text(f"user_id,movie_id\n1,{MATRIX}\n=1+1,{MATRIX}\n")
    matinee("predict", "--pairs", tmp_path / "in.csv", "--out", tmp_path / "out.csv", home=home)
    known, unknown = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    single = json.loads(matinee("predict", 1, MATRIX, "--json", home=home).out)
    assert float(known["probability"]) == single["probability"]
    assert (unknown["user_id"], "no user" in unknown["error"]) == ("'=1+1", True)


def test_recommend_for_one_user_and_for_all(matinee, home, client, tmp_path):
    served = client.get("/users/1/recommendations?genre=War&limit=2").json()
    options = ("--genre", "War", "--limit", 2)
    assert json.loads(matinee("recommend", 1, *options, "--json", home=home).out) == served
    assert served["items"][0]["title"] in matinee("recommend", 1, *options, home=home).out
    matinee("recommend", "--all", *options, "--out", tmp_path / "all.csv", home=home)
    rows = list(csv.DictReader((tmp_path / "all.csv").read_text("utf-8-sig").splitlines()))
    assert len({row["user_id"] for row in rows}) > 1490  # A few have seen every war film.
    assert [row["title"] for row in rows[:2]] == [item["title"] for item in served["items"]]


def test_the_single_movie_report_has_the_keys_of_metrics(matinee, home, client):
    metrics = client.get("/metrics").json()
    assert json.loads(matinee("evaluate", "--json", home=home).out) == metrics
    single = json.loads(matinee("evaluate", "--movie", MATRIX, "--json", home=home).out)
    assert single.keys() == metrics.keys()
    text = matinee("evaluate", "--movie", MATRIX, home=home).out
    assert f"tp {single['confusion_matrix']['tp']}" in text
    assert "SYNTHETIC" in text


def test_training_keeps_the_active_models_settings(matinee, home):
    matinee("train", "--like-above", 4, home=home)
    matinee("train", "--seed", 5, home=home)
    report = json.loads(matinee("evaluate", "--json", home=home).out)
    assert (report["like_above"], report["protocol"]["seed"]) == (4, 5)


def test_a_damaged_model_is_named_and_the_suggested_command_mends_it(matinee, home, model):
    damaged = home / "models" / model.version / "manifest.json"
    damaged.write_text("{")
    error = matinee("predict", 1, 1, home=home, status=1).err
    assert str(damaged) in error
    assert Registry(home / "models").version() == model.version
    _, command, _, suggested_home = shlex.split(error.splitlines()[-1])
    matinee(command, home=suggested_home)
    matinee("predict", 1, 1, home=home)


def test_a_model_of_other_data_is_refused(matinee, home, tmp_path, monkeypatch):
    (tmp_path / "mine.csv").write_text("1,1,5\n")
    matinee("import", tmp_path / "mine.csv", home=tmp_path)
    monkeypatch.setenv("MATINEE_MODELS_DIR", str(home / "models"))
    assert "was trained on sample" in matinee("predict", 1, 1, home=tmp_path, status=1).err


def test_the_single_movie_experiment_takes_another_meaning_of_a_like(matinee, home):
    assert "--movie" in matinee("evaluate", "--like-above", 4, home=home, status=1).err
    report = matinee("evaluate", "--movie", MATRIX, "--like-above", 4, "--json", home=home).out
    assert json.loads(report)["like_above"] == 4


def test_help_and_serving_load_no_training_library():
    for module, heavy in [
        ("app.cli.main", "numpy"),
        ("app.cli.main", "pydantic"),
        ("app.service.importing", "numba"),
        ("app.cli.server", "pandas"),
        ("ml.sources.reader", "polars"),
    ]:
        code = (
            f"import sys, {module}; sys.exit({heavy!r} in sys.modules or 'sklearn' in sys.modules)"
        )
        assert subprocess.run([sys.executable, "-c", code]).returncode == 0, module

"""Learning from another data set, which stays out of the home."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import ml
from app.access import api_key
from app.main import create_app
from app.service.opening import open_to_serve
from app.settings import Settings
from app.store import borrowed
from ml.progress import quiet
from tests.helpers import ALIEN, inline, write_site

SHIFT = 500_000  # The site's ids are its own.


@pytest.fixture(scope="module")
def lender(sample, tmp_path_factory):
    return write_site(tmp_path_factory.mktemp("lent") / "lender", sample, range(101, 220))


@pytest.fixture(scope="module")
def site_files(sample, tmp_path_factory):
    """Twelve users, of the sample's films and 25 of the site's own."""
    own = [ml.Movie(900_000 + n, f"Home Video {n}", 2020) for n in range(25)]
    folder = tmp_path_factory.mktemp("own") / "site"
    whole = replace(sample, movies=[*sample.movies, *own])
    return write_site(folder, whole, range(1, 13), lambda movie_id: movie_id + SHIFT)


@pytest.fixture
def site(matinee, site_files, tmp_path):
    matinee("import", site_files, home=tmp_path / "home")
    return tmp_path / "home"


def report_of(matinee, home):
    return json.loads(matinee("evaluate", "--json", home=home).out)


def start(home, **settings):
    """Do what `serve` does before it listens. Return the model that answers, and what was said."""
    said = []
    service = open_to_serve(Settings(home=home, **settings), True, quiet, said.append)
    service.database.close()
    return service.model_for(has_key=True), "\n".join(said)


def test_a_site_learns_from_a_source_that_is_gone_and_shows_none_of_it(
    matinee, site, lender, tmp_path
):
    def exported(name):
        matinee("export", tmp_path / name, home=site)
        return {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}

    before, copy = exported("before"), shutil.copytree(lender, tmp_path / "lender")
    said = matinee("borrow", copy, home=site).out
    assert "Linked 276 of this home's 301 movies" in said
    assert (said.count("Home Video"), "and 5 more" in said) == (20, True)
    assert "The terms of lender apply" in said
    assert "matinee train --home" in said
    assert matinee("borrow", copy, "--list-all", home=site).out.count("Home Video") == 25
    shutil.rmtree(copy)

    assert "with borrowing" in matinee("train", home=site).out
    report = report_of(matinee, site)
    assert (report["dataset"]["users"], report["borrowed"]["source"]) == (12, "lender")
    assert report["auc"] > report["borrowed"]["auc_without"]
    assert exported("after") == before
    with TestClient(create_app(Settings(home=site))) as client:
        assert client.get("/movies").status_code == 401
        client.headers["Authorization"] = f"Bearer {api_key(Settings(home=site))}"
        assert client.get("/users").json()["total"] == 12
        picks = client.get("/users/1/recommendations").json()["items"]
        assert min(pick["movie_id"] for pick in picks) > SHIFT


def test_ending_it_takes_effect_though_the_model_is_worse(matinee, site, lender, monkeypatch):
    monkeypatch.setattr("ml.evaluation.comparison.objection", lambda *_: "it is worse")
    matinee("borrow", lender, home=site)
    matinee("train", home=site)
    matinee("train", home=site, status=3)  # With the same borrowing, the check stands.
    assert "deleted" in matinee("borrow", "none", home=site).out
    matinee("train", home=site)
    assert report_of(matinee, site)["borrowed"] is None
    assert "lender" in matinee("models", "list", home=site).out
    assert "borrows nothing" in matinee("borrow", "none", home=site).out


def test_serve_trains_when_the_borrowing_changes_and_only_then(site, lender, sample, tmp_path):
    copy = str(shutil.copytree(lender, tmp_path / "lender"))
    assert start(site)[0].report["borrowed"] is None
    first, said = start(site, borrow=copy)
    assert first.report["borrowed"]["source"] == "lender"
    assert "Linked 276" in said

    shutil.rmtree(copy)
    for settings in ({"borrow": copy}, {"borrow": str(lender)}, {}):
        model, said = start(site, **settings)
        assert (model.version, said) == (first.version, "")
    write_site(tmp_path / "lender", sample, range(301, 340))  # Other data of the same name.
    assert start(site, borrow=copy)[0].version != first.version
    assert start(site, borrow="none")[0].report["borrowed"] is None


def test_an_empty_home_waits_for_its_catalogue_and_needs_no_users(
    matinee, lender, site_files, tmp_path
):
    for settings in ({"borrow": str(lender)}, {}):
        model, said = start(tmp_path, **settings)
        assert model is None
        assert "no movies yet, so nothing links to lender" in said

    matinee("import", "--movies", site_files / "movies.csv", home=tmp_path)
    model, _ = start(tmp_path, borrow=str(lender))
    assert model.report["dataset"]["users"] == 0
    assert model.predict({}, ALIEN + SHIFT).basis == "population"
    text = matinee("evaluate", home=tmp_path).out
    assert "nothing is measured yet" in text
    assert "276 linked movies" in text
    assert "auc" not in text


def test_callers_with_no_key_get_a_model_that_did_not_borrow(matinee, home, lender, model):
    ratings = pd.read_csv(lender / "ratings.csv")
    ratings.assign(userId=-ratings["userId"]).to_csv(home / "others.csv", index=False)
    matinee("borrow", home / "others.csv", "--movies", lender / "movies.csv", home=home)
    matinee("train", home=home)
    assert report_of(matinee, home)["borrowed"]["linked_movies"] == 276
    (home / "models" / "PUBLISHED").unlink()
    start(home)
    with TestClient(create_app(Settings(home=home))) as client:
        assert client.get("/metrics").json()["model_version"] == model.version
        assert client.post("/recommendations", json={"ratings": inline({ALIEN: 5})}).is_success


def test_what_cannot_be_borrowed_is_refused_and_the_earlier_source_stays(
    matinee, site, site_files, lender, sample, tmp_path
):
    matinee("borrow", lender, home=site)
    kept = (site / "models" / "borrowed.npz").read_bytes()
    matinee("export", tmp_path / "export", home=site)
    for source, cause in [
        (site_files, "own data"),
        (tmp_path / "export", "own data"),
        (write_site(tmp_path / "whole", sample, range(1, 100)), "own data"),
        ("sample", "generated"),
        (shutil.copy(lender / "ratings.csv", tmp_path / "bare.csv"), "--movies"),
        (tmp_path / "typo", "no file or folder"),
        ("ml-100k", "unpack a copy"),
    ]:
        assert cause in matinee("borrow", source, home=site, status=1).err
    assert (site / "models" / "borrowed.npz").read_bytes() == kept


def test_a_source_that_was_imported_since_is_not_borrowed_too(matinee, lender, tmp_path):
    matinee("borrow", lender, home=tmp_path)
    matinee("import", lender, home=tmp_path)
    assert "borrow none" in matinee("train", home=tmp_path, status=1).err


def test_a_damaged_file_is_named_and_can_be_dropped(matinee, site, lender):
    matinee("borrow", lender, home=site)
    path = site / "models" / "borrowed.npz"
    whole = path.read_bytes()
    for content in (b"", b"junk", whole[:-99], whole[:-9999] + bytes(99) + whole[-9900:]):
        path.write_bytes(content)
        assert f"{path} is cut off or corrupt" in matinee("train", home=site, status=1).err
    matinee("borrow", "none", home=site)
    assert not path.exists()


def test_the_kept_data_is_the_sources_but_for_who_the_users_are(tmp_path):
    columns = {"user_id": ["ada", "grace"], "movie_id": ["tt0133093", "7"]}
    ratings = pd.DataFrame(columns | {"rating": [4.5, 1], "timestamp": [1e9, np.nan]})
    events = pd.DataFrame(columns | {"kind": ["click", "like"], "timestamp": [np.nan, 2e9]})
    for given in ((ratings, None, events), (ratings,), (None, None, events)):
        source = ml.Dataset.from_frame(*given)
        borrowed.write(tmp_path / "kept", source, "somewhere")
        kept = borrowed.read(tmp_path / "kept")
        assert b"grace" not in (tmp_path / "kept").read_bytes()
        assert kept.movies == source.movies
        for ours, theirs in ((kept.ratings, source.ratings), (kept.events, source.events)):
            numbered = theirs.assign(user_id=theirs["user_id"].map({"ada": "0", "grace": "1"}))
            assert ours.to_csv(index=False) == numbered[ours.columns].to_csv(index=False)


def test_movielens_comes_with_its_licence(matinee, site, movielens):
    said = matinee("borrow", movielens / "ml-100k", home=site).out
    assert "commercial use needs their permission" in said

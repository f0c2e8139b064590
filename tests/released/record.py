"""Record what the installed release stores: python -m tests.released.record

Run it once, on the commit of a release. It uses only the documented commands and routes, on
generated data, and writes a folder named after the version.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect, sync_playwright

import ml
from tests.helpers import (
    ALIEN,
    GODFATHER,
    MATRIX,
    STAR_WARS,
    TOY_STORY,
    inline,
    program,
    serving,
    succeed,
)

USER = "Zoë & co"
RARE, UNLISTED, ADDED = 900_001, 900_002, 77
HISTORY = inline({STAR_WARS: 5, TOY_STORY: 2, RARE: 4.5})

QUESTIONS = [
    *(
        ("POST", "/predict", viewer | {"movie_id": movie_id, "model": model, "explain": True})
        for viewer in ({"user_id": 1}, {"user_id": USER}, {"ratings": HISTORY}, {"ratings": []})
        for movie_id in (MATRIX, RARE, ADDED)
        for model in ("blend", "naive_bayes")
    ),
    ("GET", "/users/1/recommendations?limit=5", None),
    ("POST", "/recommendations", {"ratings": HISTORY, "limit": 5}),
    ("POST", "/recommendations", {"group": [{"user_id": 2}, {"ratings": HISTORY}], "limit": 5}),
    ("GET", f"/movies/{ALIEN}/similar?limit=5", None),
    ("GET", "/movies/starters?limit=5", None),
    ("GET", "/metrics", None),
    ("GET", "/movies?limit=1000", None),
    ("GET", "/users?limit=1000", None),
    ("GET", "/users/1/ratings", None),
    ("GET", "/users/Zo%C3%AB%20%26%20co/ratings", None),
]


def write_source(folder):
    sample = ml.sample_dataset(viewers=70)
    kept = {*sample.ratings["movie_id"].value_counts().index[:40]}
    kept |= {TOY_STORY, STAR_WARS, GODFATHER, ALIEN, MATRIX}
    odd = [("1", RARE, 4.5, None), ("2", UNLISTED, 0.5, 1.6e9 + 0.25)]
    ratings = sample.ratings[sample.ratings["movie_id"].isin(kept)]
    pd.concat([ratings, pd.DataFrame(odd, columns=ratings.columns)]).to_csv(
        folder / "ratings.csv", index=False
    )
    movies = [movie for movie in sample.movies if movie.movie_id in kept]
    movies.append(ml.Movie(RARE, "Été, L' (七) (1968)", 1968, ("Drama",), 123))
    rows = [asdict(movie) | {"genres": "|".join(movie.genres)} for movie in movies]
    pd.DataFrame(rows).to_csv(folder / "movies.csv", index=False)


def rate_in_the_browser(address, key):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto(f"{address}/#key={key}")
        for title, stars in (("Alien", 5), ("The Matrix", 2)):
            page.get_by_label("Search by title").fill(title)
            expect(page.locator("#browse-status")).to_contain_text("found")
            group = page.locator("#browse").get_by_role("group", name=f"Rate {title}", exact=True)
            group.get_by_label(f"{stars} star").click()
        return page.evaluate("({...localStorage})")


def record(scratch, target):
    source, home = scratch / "site", scratch / "home"
    source.mkdir()
    write_source(source)
    succeed("import", source, "--home", home)
    with closing(sqlite3.connect(home / "matinee.db", isolation_level=None)) as database:
        database.executescript("UPDATE sources SET location = 'site'; VACUUM")  # Not a real path.
    with serving(home) as server:
        key = succeed("key", "--home", home).strip()
        owner = server.connect(key)
        for method, path, body in [
            ("POST", "/users", {"user_id": USER, "gender": "F", "age": 36, "occupation": 12}),
            ("POST", "/users", {"user_id": "007"}),
            ("PUT", f"/movies/{ADDED}", {"title": "=New (2030)", "genres": ["Horror"]}),
            ("PUT", f"/movies/{GODFATHER}", {"title": "The Godfather (1972)", "available": False}),
            ("POST", "/ratings", {"ratings": [row | {"user_id": USER} for row in HISTORY]}),
        ]:
            owner.request(method, path, json=body).raise_for_status()
        answers = [
            [method, path, body, owner.request(method, path, json=body).raise_for_status().json()]
            for method, path, body in QUESTIONS
        ]
        browser = rate_in_the_browser(owner.base_url, key)
        server.process.terminate()
        server.process.wait()

    target.mkdir()
    succeed("backup", target / "backup.db", "--home", home)
    succeed("export", target / "export", "--home", home)
    shutil.make_archive(str(target / "home"), "zip", home)
    lines = ",\n".join(json.dumps(answer) for answer in answers)
    (target / "answers.json").write_text(f"[\n{lines}\n]\n")
    (target / "browser.json").write_text(json.dumps(browser) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        record(Path(folder), Path(__file__).with_name(version("matinee")))

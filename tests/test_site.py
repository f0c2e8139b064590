"""docs/site.md, run as it is written."""

import os
import re
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

import ml
from tests.helpers import free_port, running

PAGE = Path(__file__).parents[1] / "docs" / "site.md"


def site_of(dataset):
    """The sample as a streaming site would have it: UUIDs, plays, and a few other events."""

    def own_id(name):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, name))

    films = [
        {"movie_id": own_id(f"m{m.movie_id}"), "title": m.title, "genres": list(m.genres)}
        for m in dataset.movies
    ]
    activity = [
        {
            "user_id": own_id(user_id),
            "movie_id": own_id(f"m{movie_id}"),
            "kind": {0: "watchlist", 1: "like" if stars > 3 else "dislike"}.get(row % 12, "watch"),
            "at": f"2026-01-{1 + row % 28:02}T20:00:00Z",
        }
        for row, (user_id, movie_id, stars, _) in enumerate(dataset.ratings.itertuples(index=False))
    ]
    return films, activity


@pytest.mark.slow
def test_the_page_leads_from_an_empty_home_to_five_shelves(tmp_path, monkeypatch, capsys):
    port = free_port()
    page = PAGE.read_text().replace(":8000", f":{port}")
    (_, start), *steps = re.findall(r"(?s)```(sh|python)\n(.*?)```", page)
    films, activity = site_of(ml.sample_dataset(viewers=80))
    names = {"films": films, "activity": activity}
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    with running(*start.split()[1:], "--port", port, env={"MATINEE_RETRAIN": ""}) as server:
        server.connect()
        for language, code in steps:
            if language == "python":
                exec(code, names)
                continue
            script = f'{code}printf %s "$API_KEY" > key'
            subprocess.run(
                ["sh", "-ec", script], check=True, timeout=300, stdout=subprocess.DEVNULL
            )
            monkeypatch.setenv("API_KEY", Path("key").read_text())
        user_id = activity[-1]["user_id"]
        shelves, first_visit = names["shelves"](user_id), names["shelves"]("newcomer")

    def ids(shelf):
        return {movie.movie_id.actual_instance for movie in shelf}

    own = [event for event in activity if event["user_id"] == user_id]
    wanted = {event["movie_id"] for event in own if event["kind"] == "watchlist"}
    seen = {event["movie_id"] for event in own} - wanted
    for_you, trending, because, alike, watchlist = map(ids, shelves.values())
    assert [len(shelf) for shelf in (for_you, trending, because, alike)] == [10] * 4
    assert for_you | trending | because | alike <= {film["movie_id"] for film in films}
    assert not (for_you | because) & seen
    assert watchlist and watchlist <= wanted
    assert [len(shelf) for shelf in first_visit.values()] == [10, 10]
    assert "Because you watched " in capsys.readouterr().out

"""The installed command, as a process."""

import re
import socket
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection

from app.access import api_key
from app.settings import Settings
from tests.helpers import AMERICAN_BEAUTY, running, serving, succeed, wait_for


def test_offline_it_starts_on_the_sample_and_its_printed_commands_work(tmp_path):
    with serving(tmp_path / "my home", "--sample-if-offline") as server:
        client = server.connect()
        assert "Connection refused" in server.log
        assert "SYNTHETIC" in server.log
        assert client.post("/predict", json={"user_id": 1, "movie_id": AMERICAN_BEAUTY}).is_success
        key = subprocess.check_output(
            re.search("API key: (.*)", server.log)[1], shell=True, text=True
        )
        assert server.connect(key.strip()).post("/users").status_code == 201
        assert key.strip() not in server.log
        assert key in succeed("key", "--home", tmp_path / "my home")
        server.process.terminate()
        assert server.process.wait(20) == 0

    with serving(tmp_path / "my home") as server:
        assert server.process.wait(60) == 1
        assert "Could not download ml-1m" in server.log
        assert "Traceback" not in server.log


def test_a_restart_repeats_nothing_and_other_data_is_refused(home, model):
    with serving(home, "--data", "sample") as server:
        assert server.connect().get("/ready").json()["model_version"] == model.version
        assert "Imported" not in server.log
    with serving(home, "--data", "ml-100k") as server:
        assert server.process.wait(60) == 1
        assert "serve --data ml-100k --home" in server.log


def test_an_empty_home_is_private_and_can_be_filled_and_trained_while_it_serves(tmp_path, sample):
    with serving(tmp_path, "--data", "none") as server:
        owner = server.connect(api_key(Settings(home=tmp_path)))
        assert server.connect().get("/movies").status_code == 401
        assert "matinee train" in owner.get("/ready").json()["detail"]
        ratings = sample.ratings.head(1500)
        for movie_id in ratings["movie_id"].unique():
            owner.put(f"/movies/{movie_id}", json={"title": f"Film {movie_id}"})
        assert owner.post("/ratings", json={"ratings": ratings.to_dict("records")}).is_success

        succeed("train", "--home", tmp_path)
        wait_for(lambda: owner.get("/ready").is_success)
        assert owner.post("/predict", json={"user_id": 1, "movie_id": 260}).is_success


def test_an_idle_connection_can_be_used_again_and_does_not_delay_a_stop(home):
    with serving(home) as server:
        address = server.connect().base_url
        with closing(HTTPConnection(address.host, address.port)) as connection:
            for pause in (0, 6):  # uvicorn's own limit is 5 s, as is that of many clients.
                time.sleep(pause)
                connection.request("GET", "/health")
                with connection.getresponse() as response:
                    assert (response.status, bool(response.read())) == (200, True)
            server.process.terminate()
            assert server.process.wait(20) == 0


def test_a_busy_port_is_named_before_any_work(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with running("serve", "--home", tmp_path, "--port", port) as server:
            assert server.process.wait(60) == 1
            assert f"Cannot listen on 127.0.0.1:{port}" in server.log

"""What differs from one host to the next: variables, owners, limits, proxies and file systems."""

import fcntl
import os
import shutil
import subprocess
import sys

import pytest
from fastapi.testclient import TestClient

from app.cli.main import main
from app.errors import SettingsError
from app.main import create_app
from app.settings import Settings
from app.store.database import Database
from app.store.registry import VERSIONS_KEPT, Registry
from ml.durable import write_durably
from tests.helpers import ALIEN, MATINEE, program

LINK = "tcp://127.0.0.1:80"
# Kubernetes sets these in every pod that shares a namespace with a Service named matinee.
OF_A_SERVICE = {
    "MATINEE_PORT": LINK,
    "MATINEE_PORT_80_TCP": LINK,
    "MATINEE_PORT_80_TCP_PORT": "80",
    "MATINEE_SERVICE_HOST": "127.0.0.2",
    "MATINEE_SERVICE_PORT": "80",
}


def python(*arguments, **variables):
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, env=os.environ | variables, text=True).strip()


@pytest.mark.parametrize(
    ("variables", "flag", "port"),
    [
        (OF_A_SERVICE, None, 8000),
        (OF_A_SERVICE | {"PORT": "3"}, None, 3),
        ({"PORT": "3"}, None, 3),
        ({"MATINEE_PORT": "2", "PORT": "3"}, None, 2),
        ({"MATINEE_PORT": "2", "PORT": "3"}, 0, 0),
    ],
)
def test_the_port_is_the_flags_then_matinees_then_the_hosts(monkeypatch, variables, flag, port):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    settings = Settings.load(port=flag)
    assert (settings.host, settings.port) == ("127.0.0.1", port)


@pytest.mark.parametrize("name", ["PORT", "MATINEE_PORT"])
def test_a_wrong_port_is_named_as_it_was_given(monkeypatch, name):
    monkeypatch.setenv(name, "eighty")
    with pytest.raises(SettingsError, match=f"^{name}: "):
        Settings.load()


@pytest.mark.parametrize(
    ("command", "closed"),
    [
        (["serve", "--port", "0"], "."),
        (["serve", "--port", "0"], "models"),
        (["train"], "models"),
        (["import", "none"], "matinee.db"),
    ],
)
def test_what_cannot_be_written_is_named_with_the_user_and_the_remedy(home, command, closed):
    (home / closed).chmod(0o555)
    unprivileged = [] if os.getuid() else [program("setpriv"), "--bounding-set=-dac_override"]
    ended = subprocess.run(
        [*unprivileged, MATINEE, *command, "--home", home],
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert ended.returncode == 1
    assert f"Error: User {os.getuid()} cannot write {home / closed}. " in ended.stderr
    assert f"chown -R {os.getuid()} '{home}" in ended.stderr


ON_ONE_CORE = """
import os, threading, time
from threadpoolctl import threadpool_info, threadpool_limits
from ml import sample_dataset, train
from ml.numerics.parallel import in_blocks

threadpool_limits(4)  # As BLAS starts on a large host.
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
threads = set()
in_blocks(lambda _: (threads.add(threading.get_ident()), time.sleep(0.01)), 8, 1)

def report(stage, done):
    blas = [one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"]
    print(len(threads), max(blas))
    raise SystemExit

train(sample_dataset(), progress=report)
"""


def test_training_starts_no_more_threads_than_it_has_cores():
    assert python("-c", ON_ONE_CORE) == "1 1"


@pytest.mark.filterwarnings("error:.*root_path")
@pytest.mark.parametrize("prefix", ["/films", "/movies", "/users", "/static", "/docs", "/movies/1"])
def test_any_prefix_works_behind_a_proxy_that_removes_it(home, prefix):
    with TestClient(create_app(Settings(home=home, root_path=prefix))) as client:
        paths = [f"/movies/{ALIEN}", "/movies/1", "/movies", "/users/1", "/static/api.js", "/docs"]
        assert [path for path in paths if not client.get(path).is_success] == []
        assert client.get("/openapi.json").json()["servers"] == [{"url": prefix}]


def test_a_prefix_that_begins_no_route_may_be_passed_on(home):
    with TestClient(create_app(Settings(home=home, root_path="/films"))) as client:
        assert client.get(f"/films/movies/{ALIEN}").json()["movie_id"] == ALIEN


A_LOOP = """
from ml.numerics.compiled import Real, compiled

@compiled
def double(number: Real):
    return 2 * number

print(double(2.0), "cached" if double.stats.cache_hits else "compiled")
"""


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbc", 100)])
def test_a_damaged_cache_of_compiled_loops_is_made_anew(tmp_path, suffix, kept):
    (tmp_path / "loop.py").write_text(A_LOOP)

    def run():
        return python(tmp_path / "loop.py", NUMBA_CACHE_DIR=str(tmp_path))

    run()
    (damaged,) = tmp_path.rglob(f"*.{suffix}")
    os.truncate(damaged, kept)
    assert [run(), run(), run()] == ["4.0 compiled", "4.0 compiled", "4.0 cached"]


def test_a_file_that_ends_too_soon_is_not_taken_for_the_users_abort(monkeypatch):
    def cut_off(*_):
        raise EOFError("Ran out of input")

    monkeypatch.setattr("app.service.opening.find_key", cut_off)
    monkeypatch.setattr(sys, "argv", ["matinee", "key"])
    with pytest.raises(RuntimeError, match="ended too soon: Ran out of input"):
        main()


def test_models_are_pruned_where_read_only_files_cannot_be_deleted(home, model, monkeypatch):
    def unlink_as_windows_does(path, *, dir_fd=None, unlink=os.unlink):
        if not os.stat(path, dir_fd=dir_fd).st_mode & 0o200:
            raise PermissionError(path)
        unlink(path, dir_fd=dir_fd)

    registry = Registry(home / "models")
    for day in range(1, VERSIONS_KEPT + 2):
        shutil.copytree(registry.folder / model.version, registry.folder / f"2000010{day}-0-0000")
    monkeypatch.setattr(os, "unlink", unlink_as_windows_does)
    registry.prune()
    assert len(registry.versions()) == VERSIONS_KEPT


def test_on_macos_the_drive_is_asked_to_empty_its_cache(settings, tmp_path, monkeypatch):
    with Database.open(settings).reading() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1

    asked = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: asked.append(command))
    write_durably(tmp_path / "file", lambda file: file.write(b"kept"))
    assert asked == [51]

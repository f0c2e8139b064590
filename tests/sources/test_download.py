import hashlib
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ml.errors import DownloadError
from ml.sources import download as module
from ml.sources.download import download
from ml.sources.editions import EDITIONS, Edition
from tests.helpers import free_port

CONTENT = b"stands in for an archive"


@pytest.fixture
def mishaps():
    """What the host does to each of its next requests."""
    return []


@pytest.fixture
def host(tmp_path, mishaps):
    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if not mishaps:
                return super().do_GET()
            mishap = mishaps.pop(0)
            if mishap != "hang up":
                self.send_head().close()
                self.wfile.write(CONTENT[:5])
            if mishap == "stall":
                self.rfile.read()  # Until the client gives up.
            return None

    (tmp_path / "ml-1m.zip").write_bytes(CONTENT)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=partial(server.serve_forever, 0.01)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_mirror_is_tried_next_and_a_sound_copy_is_reused(host, tmp_path, monkeypatch):
    monkeypatch.setitem(EDITIONS, "ml-1m", Edition(hashlib.sha256(CONTENT).hexdigest()))
    monkeypatch.setattr(module, "BASE_URLS", (f"{host}/gone", host))
    path = download("ml-1m", tmp_path / "downloads")
    assert path.read_bytes() == CONTENT
    assert download("ml-1m", tmp_path / "downloads", f"{host}/gone") == path


def test_a_file_with_another_checksum_is_refused_and_not_kept(host, tmp_path):
    with pytest.raises(DownloadError, match="does not match its pinned checksum"):
        download("ml-1m", tmp_path / "downloads", host)
    assert not list((tmp_path / "downloads").iterdir())


@pytest.fixture
def pauses(monkeypatch):
    """Those between tries, noted and not waited for."""
    noted = []
    monkeypatch.setattr(time, "sleep", noted.append)
    return noted


@pytest.mark.parametrize("mishap", ["stall", "cut off", "hang up"])
def test_a_broken_download_is_tried_again(host, mishaps, pauses, tmp_path, monkeypatch, mishap):
    monkeypatch.setitem(EDITIONS, "ml-1m", Edition(hashlib.sha256(CONTENT).hexdigest()))
    monkeypatch.setattr(module, "STALL_SECONDS", 0.5)
    mishaps += [mishap] * 2
    assert download("ml-1m", tmp_path / "downloads", host).read_bytes() == CONTENT
    assert mishaps == []


def test_a_host_that_always_breaks_is_given_up(host, mishaps, pauses, tmp_path):
    mishaps += ["cut off"] * 10
    with pytest.raises(DownloadError, match="IncompleteRead"):
        download("ml-1m", tmp_path / "downloads", host)
    assert not list((tmp_path / "downloads").iterdir())


def test_a_host_that_cannot_be_reached_is_not_waited_for(pauses, tmp_path):
    with pytest.raises(DownloadError, match="Connection refused"):
        download("ml-1m", tmp_path, f"http://127.0.0.1:{free_port()}")
    assert pauses == []

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from ml.errors import DownloadError
from ml.sources import download as module
from ml.sources.download import download
from ml.sources.editions import EDITIONS, Edition

CONTENT = b"stands in for an archive"


@pytest.fixture
def host(tmp_path):
    (tmp_path / "ml-1m.zip").write_bytes(CONTENT)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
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

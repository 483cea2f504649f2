"""Downloads, from a server on this machine."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from stressbench.data.catalogue import RemoteFile
from stressbench.data.sources.swell import Swell

CONTENT = b"812\n799\n"


@pytest.fixture
def served(monkeypatch):
    """The served folder, with SWELL's list of files pointed at it."""
    folder = Path("served").resolve()
    folder.mkdir()
    (folder / "p1.txt").write_bytes(CONTENT)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/p1.txt"
    file = RemoteFile("swell/p1.txt", len(CONTENT), hashlib.sha256(CONTENT).hexdigest(), url)
    monkeypatch.setattr(Swell, "files", classmethod(lambda cls: [file]))
    monkeypatch.setenv("STRESSBENCH_DATA", str(Path("data").resolve()))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield folder
    server.shutdown()
    server.server_close()


def test_download_shows_the_terms_once(cli, served):
    first = cli("fetch", "swell")
    assert first.status == 0
    assert "Koldijk" in first.err
    assert "BY-NC-SA" in first.err
    assert Path("data/swell/p1.txt").read_bytes() == CONTENT
    (served / "p1.txt").unlink()
    assert cli("fetch", "swell")[::2] == (0, "")


def test_half_finished_download_is_redone(cli, served):
    Path("data/swell").mkdir(parents=True)
    Path("data/swell/p1.txt").write_bytes(CONTENT[:3])
    assert cli("fetch", "swell").status == 0
    assert Path("data/swell/p1.txt").read_bytes() == CONTENT


@pytest.mark.parametrize("fault", [Path.unlink, lambda path: path.write_text("other")], ids=["absent", "changed"])
def test_failed_download_says_which_files_to_put_where(cli, served, fault):
    fault(served / "p1.txt")
    status, _, message = cli("fetch", "swell")
    assert status == 2
    assert f"under {Path('data').resolve()}" in message
    assert "swell/p1.txt  from  http://127.0.0.1" in message
    assert not Path("data/swell/p1.txt").exists()

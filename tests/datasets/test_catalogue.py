"""Downloads, from a server on this machine."""

import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from urllib3.util import retry

from stressbench.datasets.catalogue import RemoteFile
from stressbench.datasets.sources.swell import Swell

CONTENT = b"812\n799\n"
NAMES = [f"p{number}.txt" for number in range(1, 13)]


class Handler(BaseHTTPRequestHandler):
    """Answers with the server's `faults`, one for each request, and then with the file."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.clients.append(self.client_address)
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.close_connection = fault in ("dropped", "cut")
        if fault == "dropped":
            return
        self.send_response(fault if isinstance(fault, int) else 200)
        if fault == 429:
            self.send_header("Retry-After", "7")
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"cut": CONTENT[:3], "changed": CONTENT[::-1]}.get(fault, CONTENT))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """A server with SWELL's list of files pointed at it. Pauses between tries go to its `waits` and take no time."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.faults, server.clients, server.waits = [], [], []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url, sha256 = f"http://127.0.0.1:{server.server_port}", hashlib.sha256(CONTENT).hexdigest()
    files = [RemoteFile(f"swell/{name}", len(CONTENT), sha256, f"{url}/{name}") for name in NAMES]
    monkeypatch.setattr(Swell, "files", classmethod(lambda cls: files))
    monkeypatch.setattr(retry, "time", SimpleNamespace(sleep=server.waits.append))
    monkeypatch.setenv("STRESSBENCH_DATA", str(Path("data").resolve()))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_download_shows_the_terms_once(cli, server):
    first = cli("fetch", "swell")
    assert first.status == 0
    assert "Koldijk" in first.err
    assert "BY-NC-SA" in first.err
    assert Path("data/swell/p1.txt").read_bytes() == CONTENT
    server.faults = [404]
    assert cli("fetch", "swell")[::2] == (0, "")


def test_half_finished_download_is_redone(cli, server):
    Path("data/swell").mkdir(parents=True)
    Path("data/swell/p1.txt").write_bytes(CONTENT[:3])
    assert cli("fetch", "swell").status == 0
    assert Path("data/swell/p1.txt").read_bytes() == CONTENT


@pytest.mark.parametrize("fault", [429, 503, "dropped", "cut"])
def test_a_passing_fault_is_tried_again(cli, server, fault):
    server.faults = [fault, fault]
    assert cli("fetch", "swell").status == 0
    assert Path("data/swell/p1.txt").read_bytes() == CONTENT


def test_the_wait_that_the_server_asks_for_is_kept_and_shown(cli, server):
    server.faults = [429]
    assert "wait 7 s" in cli("fetch", "swell").err
    assert server.waits == [7]


def test_files_share_a_connection(cli, server):
    cli("fetch", "swell")
    assert (len(server.clients), len(set(server.clients))) == (len(NAMES), 1)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no umask")
def test_files_get_ordinary_permissions(cli, server):
    before = os.umask(0o027)
    try:
        cli("fetch", "swell")
    finally:
        os.umask(before)
    assert Path("data/swell/p1.txt").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("fault", "tries", "cause"),
    [
        (404, 1, "answered 404 Not Found"),
        (403, 1, "answered 403 Forbidden"),
        (503, 6, "kept answering 503"),
        ("dropped", 6, "connection was cut"),
        ("cut", 6, "connection was cut"),
        ("changed", 1, "not the expected file"),
    ],
)
def test_failed_download_says_why_and_which_files_to_put_where(cli, server, fault, tries, cause):
    server.faults = [fault] * 20
    status, _, message = cli("fetch", "swell")
    assert (status, len(server.clients)) == (2, tries)
    assert cause in message
    assert f"under {Path('data').resolve()}" in message
    assert "swell/p1.txt  from  http://127.0.0.1" in message
    assert "and 2 more" in message
    assert not list(Path("data/swell").iterdir())


def test_a_server_that_is_down_is_told_from_a_folder_that_cannot_be_written(cli, server):
    server.shutdown()
    server.server_close()
    assert "cannot be reached" in cli("fetch", "swell").err
    Path("data/swell").rmdir()
    Path("data/swell").touch()
    assert "cannot write to" in cli("fetch", "swell").err

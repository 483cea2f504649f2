"""Download files over shared connections, trying again after a passing fault."""

import logging
import socket
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pooch
import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry, exceptions

from stressbench.errors import UserError

log = logging.getLogger(__name__)

TIMEOUT_S = 30
CHUNK_BYTES = 2**16
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


class _AnnouncedRetry(Retry):
    def sleep_for_retry(self, response: BaseHTTPResponse) -> bool:
        # In silence, a long wait looks like a hang.
        if seconds := self.get_retry_after(response):
            log.info("The server is busy, and asks to wait %.0f s.", seconds)
        return super().sleep_for_retry(response)


# Someone who is offline, or whose certificates fail, should hear of it soon.
RETRY = _AnnouncedRetry(
    total=5, connect=2, other=2, backoff_factor=0.5, status_forcelist=PASSING_STATUSES, raise_on_status=False
)


def open_session() -> requests.Session:
    pooch.get_logger().setLevel(logging.WARNING)
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=RETRY))
    return session


def download(session: requests.Session, url: str, sha256: str, path: Path) -> None:
    """Put the file at `path` once its hash is right. An error gives the cause and the fix, but not the file."""
    try:
        pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, downloader=partial(_stream, session))
    except (requests.RequestException, exceptions.HTTPError) as error:
        raise UserError(_explain(error)) from error
    except OSError as error:
        reason = next((cause.strerror for cause in _chain(error) if isinstance(cause, OSError) and cause.errno), error)
        raise UserError(
            f"cannot write to {path.parent} ({reason}). Set STRESSBENCH_DATA to a writable folder with enough room."
        ) from error
    except ValueError as error:  # pooch's answer to a wrong hash
        raise UserError(
            "what arrived is not the expected file. The publisher may have changed it, or the network wants a login."
        ) from error


def _stream(session: requests.Session, url: str, temporary: str, _: object) -> None:
    # pooch's temporary file is private to its owner. A new one follows the umask.
    Path(temporary).unlink()
    retry = RETRY
    while True:
        with session.get(url, stream=True, timeout=TIMEOUT_S) as response, Path(temporary).open("wb") as file:
            response.raise_for_status()
            try:
                file.writelines(response.raw.stream(CHUNK_BYTES, decode_content=True))
                return
            except exceptions.HTTPError as error:
                # The session's retries end when the headers have arrived.
                retry = retry.increment("GET", url, error=error)
        retry.sleep()


def _explain(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        answer = f"{status} {error.response.reason}".strip()
        if status in PASSING_STATUSES:
            return f"the server kept answering {answer}. Try again later."
        if status in (404, 410):
            return f"the server answered {answer}, so the file has moved or is gone. Ask its publisher for it."
        return f"the server answered {answer}. Check that the address opens in a browser."
    explanations: dict[type[Exception] | tuple[type[Exception], ...], str] = {
        exceptions.ProxyError: "the proxy cannot be reached, or refuses. Check HTTPS_PROXY.",
        exceptions.SSLError: "the secure connection failed. Check the clock, and your network's certificates.",
        socket.gaierror: "the server's name was not found. Check your connection.",
        exceptions.NewConnectionError: "the server cannot be reached. Check your connection.",
        exceptions.TimeoutError: f"the server was silent for {TIMEOUT_S} s on every try. Try again later.",
        exceptions.ProtocolError: "the connection was cut on every try. Try again on a steadier one.",
    }
    for kind, explanation in explanations.items():
        if any(isinstance(cause, kind) for cause in _chain(error)):
            return explanation
    return f"{str(error).rstrip('.')}. Try again later."


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """An error and those behind it, since each library wraps the errors of the one below."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__

"""Read a file as text."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from stressbench.errors import UserError, unknown

MOST_UNPACKED_BYTES = 2 * 10**9
# What spreadsheets save. With more candidates, a few accented letters are easily taken for another alphabet.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def require_file(path: Path) -> None:
    if not path.is_file():
        neighbours = [file.name for file in path.parent.glob(f"*{path.suffix}") if file.is_file()]
        hint = unknown("file", path.name, neighbours).partition("'. ")[2] if neighbours else "Check the path."
        raise UserError(f"there is no file {path}. {hint}")


def decode(content: bytes, name: object) -> str:
    decoded = from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
    if decoded is None:
        raise UserError(f"{name} is not text in an encoding that stressbench reads. Save it as UTF-8.")
    return str(decoded).replace("\0", "")


def read_text(path: Path) -> str:
    """The text of a file, which may be compressed."""
    require_file(path)
    unpack = _UNPACKERS.get(path.suffix.lower())
    if unpack is None:
        return decode(path.read_bytes(), path)
    try:
        with unpack(path) as file:
            # Counting first refuses an archive without ever holding it in memory.
            too_large = file.seek(MOST_UNPACKED_BYTES) == MOST_UNPACKED_BYTES
            file.seek(0)
            content = b"" if too_large else file.read()
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise UserError(f"cannot unpack {path}: {error}. Copy or compress it again.") from error
    if too_large:
        raise UserError(f"{path} unpacks to over {MOST_UNPACKED_BYTES / 1e9:g} GB. Save the table as Parquet.")
    return decode(content, path)


def _open_only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(members) != 1:
            raise UserError(f"{path} holds {len(members)} files. Unpack it, and name the table.")
        return archive.open(members[0])


_UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_only_member,
}

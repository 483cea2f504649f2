"""Read a file as text."""

import bz2
import codecs
import gzip
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator

from stressbench.errors import UserError, unknown
from stressbench.settings import Name, reject

MOST_UNPACKED_BYTES = 2 * 10**9


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        reject(f"unknown encoding {name!r}. Write a name such as utf-8, cp1252, cp1251, gbk or shift_jis.")
    return name


#: The name of a text encoding, as a config gives it.
Encoding: TypeAlias = Annotated[Name, AfterValidator(_known_encoding)]


def require_file(path: Path) -> None:
    if not os.path.isfile(path):  # noqa: PTH113 (it takes a name of any length)
        neighbours = [file.name for file in path.parent.glob(f"*{path.suffix}") if file.is_file()]
        hint = unknown("file", path.name, neighbours).partition("'. ")[2] if neighbours else "Check the path."
        raise UserError(f"there is no file {path}. {hint}")


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of a file, which may be compressed."""
    return read_text_with_notes(path, encoding)[0]


def read_text_with_notes(path: Path, encoding: str | None = None) -> tuple[str, list[str]]:
    """The text, and a note that names its encoding if that is not UTF-8. Without `encoding`, it is detected."""
    content = _read_bytes(path)
    used = encoding or _detect(content)
    if used is None:
        raise UserError(f"{path} is not text, or is damaged. Save it again as UTF-8.")
    try:
        text = content.decode(used)
    except (UnicodeError, LookupError) as error:
        fix = "Correct `encoding`, or leave it out to have it detected" if encoding else "Copy or save it again"
        cause = f"{error.reason} at byte {error.start:,}" if isinstance(error, UnicodeDecodeError) else error
        raise UserError(f"cannot read {path} as {used}: {cause}. {fix}.") from error
    # ASCII is also UTF-8, whichever encoding was named for it.
    is_utf8 = codecs.lookup(used).name.startswith("utf-8") or (text.isascii() and len(text) == len(content))
    if not (is_utf8 or encoding):
        _refuse_mixed(content, path)
    advice = "" if encoding else " If letters look wrong, name its `encoding` or save as UTF-8."
    return text.removeprefix("\ufeff").replace("\0", ""), [] if is_utf8 else [f"read as {used}.{advice}"]


def _refuse_mixed(content: bytes, path: Path) -> None:
    """Rows from another program were added to a UTF-8 file. No one encoding reads both, so a word would be two."""
    rows = [(number, row) for number, row in enumerate(content.splitlines(), 1) if not row.isascii()]
    strays = [number for number, row in rows if row.decode(errors="ignore").encode() != row]
    if 0 < 2 * len(strays) < len(rows) and b"\0" not in content:
        raise UserError(
            f"{path}, row {strays[0]}: this row is not UTF-8, as most are. Type it again, and save as UTF-8."
        )


def _detect(content: bytes) -> str | None:
    if content.isascii() and b"\0" not in content:
        return "utf-8"  # most files, for which loading chardet would take longer than reading them
    import chardet

    return chardet.detect(
        content,
        # The first letter outside ASCII may stand in the last row.
        max_bytes=max(1, len(content)),
        # A table has few words, which are easily taken for an old Mac or DOS code page.
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]


def _read_bytes(path: Path) -> bytes:
    require_file(path)
    unpack = _UNPACKERS.get(path.suffix.lower())
    if unpack is None:
        return path.read_bytes()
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
    return content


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

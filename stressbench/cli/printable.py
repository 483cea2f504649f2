"""Make any text safe to show. Names come from users' files, and a terminal obeys the control characters in them."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

# All control characters but tab and line feed; then the other line breaks, and the marks that reorder text.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_IN_ASCII = {"−": "-", "–": "-", "×": "x", "±": "+/-", "≤": "<=", "≥": ">=", "→": "->", "²": "2", "…": "...", "†": "!"}
_SPELL_OUT = "stressbench.spell_out"


def _escaped(text: str) -> str:
    return text.encode("unicode_escape").decode("ascii")


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_IN_ASCII.get(character) or _escaped(character) for character in lacking), error.end


codecs.register_error(_SPELL_OUT, _spell_out)


def printable(text: str, encoding: str) -> str:
    """Spell out control characters, and those that the encoding lacks."""
    return _CONTROL.sub(lambda found: _escaped(found[0]), text).encode(encoding, _SPELL_OUT).decode(encoding)


class _PrintableStream:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        # Rich writes to this directly, so its own colours and cursor movements get through.
        self.rich_proxied_file = getattr(stream, "rich_proxied_file", stream)
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_SPELL_OUT)

    def write(self, text: str) -> int:
        self._stream.write(printable(text, self.rich_proxied_file.encoding or "utf-8"))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def printable_streams() -> Iterator[None]:
    """Cover what is written without Rich: help, mistakes in arguments, and libraries' warnings."""
    # A stream that was closed before the command started is None.
    out, err = (stream and cast(TextIO, _PrintableStream(stream)) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):
        yield

"""Report a damaged recording file in a few lines."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from stressbench.errors import UserError

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
# No encoding of text has this many zero bytes in a row.
ZEROS = bytes(8)
QUOTED_ENDS = 30  # characters kept at each end of a long quotation
_QUOTED = re.compile(r"""(?<!\w)('(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*")""")


def refuse_zero_filled(content: bytes, name: object) -> None:
    """Skipping the zeros would move every later sample back in time."""
    if (at := content.find(ZEROS)) >= 0:
        row = content.count(b"\n", 0, at) + 1
        raise UserError(
            f"{name}, row {row}: the file is filled with zero bytes here, as after a crash or an unfinished copy. "
            "Copy or export it again."
        )


@contextmanager
def quoting_briefly() -> Iterator[None]:
    """Shorten what the errors raised inside quote. In a damaged file, one cell can be as long as the file."""
    try:
        yield
    except UserError as error:
        error.args = (_QUOTED.sub(_shortened, str(error)),)
        raise


def _shortened(quoted: re.Match[str]) -> str:
    text = quoted[0]
    return text if len(text) <= 3 * QUOTED_ENDS else f"{text[:QUOTED_ENDS]}...{text[-QUOTED_ENDS:]}"

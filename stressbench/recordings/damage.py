"""Refuse a recording's file that a crash has filled with zeros."""

from pathlib import Path

from stressbench.errors import UserError

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
# No encoding of text has this many zero bytes in a row.
ZEROS = bytes(8)


def refuse_zero_filled(content: bytes, name: object) -> None:
    """Skipping the zeros would move every later sample back in time."""
    if (at := content.find(ZEROS)) >= 0:
        row = content.count(b"\n", 0, at) + 1
        raise UserError(
            f"{name}, row {row}: the file is filled with zero bytes here, as after a crash or an unfinished copy. "
            "Copy or export it again."
        )


def refuse_zero_filled_file(path: Path) -> None:
    if path.suffix.lower() in TEXT_SUFFIXES:
        refuse_zero_filled(path.read_bytes(), path)

"""Fit users' words into a figure. Widths are estimates, since the reader's machine chooses the font."""

import re
from unicodedata import east_asian_width

from stressbench.report.figures.style import FONT_SIZE

_PIECES = re.compile(r"[^\s_,\[/]*[\s_,/]?|\[[^\s_,/]*[\s_,/]?")


def width_of(text: str) -> float:
    """In points; of the longest line."""
    return FONT_SIZE * max(sum(map(_ems, line)) for line in text.split("\n"))


def _ems(character: str) -> float:
    if character in "MWmw%@…→" or east_asian_width(character) in "WF":
        return 1.0
    if character in " .,:;|ijlIft()[]":
        return 0.38
    return 0.75 if character.isupper() or character in "<>=+≤−&#" else 0.63


def shortened(text: object, room: float) -> str:
    """One line. The middle gives way, since names often differ only at their ends."""
    whole = _printable(text)
    kept, short = min(len(whole), int(room)), whole
    while width_of(short) > room and kept > 2:
        kept -= 1
        short = f"{whole[: (kept + 1) // 2]}…{whole[-(kept // 2) :]}"
    return short


def wrapped(text: object, room: float) -> str:
    """One or two lines."""
    whole, first = _printable(text), ""
    if width_of(whole) <= room:
        return whole
    for piece in _PIECES.findall(whole):
        if width_of(first + piece) > room:
            break
        first += piece
    return f"{first.strip()}\n{shortened(whole[len(first) :], room)}".strip()


def _printable(text: object) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in str(text)).split())

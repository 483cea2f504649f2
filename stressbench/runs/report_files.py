"""A page and its figures in a folder. Only figures that an earlier page listed are ever removed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from stressbench.cache import replacing

PAGE = "report.html"
FIGURES = "figures"
CAPTIONS = "captions.json"


@dataclass(frozen=True)
class Report:
    html: str
    figures: Mapping[str, bytes]  # by file name
    captions: Mapping[str, str]  # by file name


def write_report(folder: Path, report: Report) -> Path:
    remove_report(folder)
    # The list goes first, so that an interrupted report leaves no figure that is not on it.
    listing = json.dumps(report.captions, indent=2, ensure_ascii=False) + "\n"
    files = {
        folder / FIGURES / name: content for name, content in {CAPTIONS: listing.encode(), **report.figures}.items()
    }
    for path, content in (files | {folder / PAGE: report.html.encode()}).items():
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    return folder / PAGE


def remove_report(folder: Path) -> None:
    (folder / PAGE).unlink(missing_ok=True)
    listing = folder / FIGURES / CAPTIONS
    if not listing.is_file():
        return
    text = listing.read_text(encoding="utf-8", errors="replace")
    for path in (folder / FIGURES).iterdir():
        if f'"{path.name}":' in text:
            path.unlink()
    listing.unlink()
    if not any((folder / FIGURES).iterdir()):
        (folder / FIGURES).rmdir()

"""Public datasets that stressbench can download, from pinned addresses and checked by SHA-256."""

import csv
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from platformdirs import user_cache_path

from stressbench import progress
from stressbench.datasets.source import Source
from stressbench.errors import UserError
from stressbench.tables.raw import About

log = logging.getLogger(__name__)

MOST_FILES_LISTED = 10


@dataclass(frozen=True)
class RemoteFile:
    name: str  # its path below the data folder
    size: int
    sha256: str
    url: str


def data_folder() -> Path:
    return Path(os.environ.get("STRESSBENCH_DATA") or user_cache_path("stressbench") / "data")


class CatalogueSource(Source):
    """A public dataset. `addresses/<type>.tsv` lists its files."""

    about: ClassVar[About]

    @classmethod
    def files(cls) -> list[RemoteFile]:
        with _addresses(cls).open(encoding="utf-8") as listing:
            rows = csv.DictReader(listing, delimiter="\t")
            return [RemoteFile(row["file"], int(row["bytes"]), row["sha256"], row["url"]) for row in rows]

    @classmethod
    def fetch(cls) -> Path:
        """Download whatever is absent or damaged, and return the data folder."""
        import pooch

        folder = data_folder()
        missing = [
            file
            for file in cls.files()
            if not (folder / file.name).is_file() or pooch.file_hash(str(folder / file.name)) != file.sha256
        ]
        if missing:
            _download(cls, missing, folder)
        return folder


def _addresses(source: type[CatalogueSource]) -> Path:
    return Path(__file__).parent / "addresses" / f"{source.type}.tsv"


def _download(source: type[CatalogueSource], files: list[RemoteFile], folder: Path) -> None:
    from stressbench.datasets.download import download, open_session

    about = source.about
    log.info(
        "Downloading %s. Publisher: %s. Terms: %s. Cite: %s",
        about.name,
        about.publisher,
        about.terms,
        about.citation,
    )
    total = sum(file.size // 1000 for file in files)
    with open_session() as session, progress.track(f"Downloading {about.name} (kB)", total) as advance:
        for done, file in enumerate(files):
            try:
                download(session, file.url, file.sha256, folder / file.name)
            except UserError as error:
                by_hand = _by_hand(source, files[done:], folder)
                raise UserError(f"cannot download {file.name} for {about.name}: {error}\n{by_hand}") from error
            advance(file.size // 1000)


def _by_hand(source: type[CatalogueSource], files: list[RemoteFile], folder: Path) -> str:
    lines = [f"You can also put these files under {folder}, or under a folder that STRESSBENCH_DATA names:"]
    lines += [f"  {file.name}  from  {file.url}" for file in files[:MOST_FILES_LISTED]]
    if len(files) > MOST_FILES_LISTED:
        lines.append(f"  and {len(files) - MOST_FILES_LISTED:,} more, which {_addresses(source)} lists")
    return "\n".join(lines)

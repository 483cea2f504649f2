"""Public datasets that stressbench can download, from pinned addresses and checked by SHA-256."""

import csv
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from platformdirs import user_cache_path

from stressbench import progress
from stressbench.data.dataset import About
from stressbench.data.source import Source
from stressbench.errors import UserError

log = logging.getLogger(__name__)

TIMEOUT_S = 30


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
        with (Path(__file__).parent / "addresses" / f"{cls.type}.tsv").open(encoding="utf-8") as listing:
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
            _download(cls.about, missing, folder)
        return folder


def _download(about: About, files: list[RemoteFile], folder: Path) -> None:
    import pooch

    log.info(
        "Downloading %s. Publisher: %s. Terms: %s. Cite: %s",
        about.name,
        about.publisher,
        about.terms,
        about.citation,
    )
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_S)
    with progress.track(f"Downloading {about.name} (kB)", sum(file.size // 1000 for file in files)) as advance:
        for done, file in enumerate(files):
            path = folder / file.name
            try:
                pooch.retrieve(file.url, f"sha256:{file.sha256}", path.name, path.parent, downloader=downloader)
            except (OSError, ValueError) as error:  # pooch raises the latter for a wrong hash
                raise UserError(_by_hand(about, files[done:], folder, error)) from error
            advance(file.size // 1000)


def _by_hand(about: About, files: list[RemoteFile], folder: Path, error: Exception) -> str:
    cause = "it is not the expected file" if isinstance(error, ValueError) else type(error).__name__
    listing = "".join(f"\n  {file.name}  from  {file.url}" for file in files)
    return (
        f"cannot download {files[0].name} for {about.name} ({cause}). Try again with a connection, or put "
        f"these files under {folder}, or under a folder that STRESSBENCH_DATA names:{listing}"
    )

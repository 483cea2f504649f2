"""The one rule for every command's output: replace or delete only what stressbench wrote, exactly as it wrote it.

A file is known again by its checksum. A folder that stressbench fills keeps the checksums itself, so that it can be
moved. Those of a file that the user named are kept in the cache, so that nothing else appears beside the file.
"""

import hashlib
import json
import logging
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

from stressbench.cache import cache_folder
from stressbench.errors import UserError, listed
from stressbench.files import replacing, write_whole

log = logging.getLogger(__name__)

CHECKSUMS = ".stressbench.json"


def _checksum(content: bytes | Path) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _receipt(command: str, content: bytes | Path) -> Path:
    return cache_folder() / "written" / f"{command}-{_checksum(content)}"


def require_free(command: str, paths: Iterable[Path]) -> None:
    """Refuse a path that holds anything but this command's own earlier output."""
    for path in paths:
        if blocking := next((parent for parent in path.parents if parent.is_file()), None):
            raise UserError(f"{blocking} is a file, and {path} needs a folder there. Choose another --out.")
        if path.is_dir():
            raise UserError(f"{path} is a folder. Name a file with --out.")
        if path.exists() and not (path.is_file() and (not path.stat().st_size or _receipt(command, path).is_file())):
            raise UserError(
                f"{path} exists, and `{command}` did not write it here, or it has been edited since. "
                "Choose another --out, or delete the file."
            )


def write_outputs(command: str, contents: Mapping[Path, bytes]) -> None:
    """Write the files that the user named. None takes its place until all are written."""
    unchanged = [path for path, content in contents.items() if path.is_file() and _checksum(path) == _checksum(content)]
    require_free(command, (path for path in contents if path not in unchanged))
    with ExitStack() as stack:
        for path, content in contents.items():
            stack.enter_context(replacing(path)).write_bytes(content)
            # Without its receipt the file is still whole, and is only refused as the next output.
            with suppress(OSError):
                write_whole(_receipt(command, content), b"")


def replace_part(folder: Path, part: str, contents: Mapping[str, bytes | None]) -> None:
    """Make these the files of one part of a folder, such as its report. None stands for a file that must not exist.

    The part's earlier files are deleted. A file that is in the way and is not ours is kept, in `replaced-N/`.
    """
    parts = _read_checksums(folder)
    earlier = parts.get(part, {})
    found = {name: _checksum(folder / name) for name in [*earlier, *contents] if (folder / name).is_file()}
    ours = {name: checksum for name, checksum in found.items() if checksum in earlier.get(name, ())}
    new = {name: _checksum(content) for name, content in contents.items() if content is not None}
    _set_aside(folder, [name for name in contents if name in found.keys() - ours and found[name] != new.get(name)])
    for name in ours.keys() - new.keys():
        (folder / name).unlink()
        with suppress(OSError):  # it holds other files
            if (folder / name).parent != folder:
                (folder / name).parent.rmdir()
    # Both versions are listed before any is written, so that an interruption leaves no file that we do not know.
    parts[part] = {name: sorted({checksum, ours.get(name, checksum)}) for name, checksum in new.items()}
    if parts[part] != earlier:
        write_whole(folder / CHECKSUMS, json.dumps(parts, indent=1).encode())
    for name, content in contents.items():
        if content is not None:
            write_whole(folder / name, content)


def _read_checksums(folder: Path) -> dict[str, dict[str, list[str]]]:
    """By part and file. Where the list is absent or damaged, no file counts as ours."""
    try:
        parts = json.loads((folder / CHECKSUMS).read_bytes())
        return {
            part: {name: list(own) for name, own in files.items() if not {"..", "/"} & set(Path(name).parts)}
            for part, files in parts.items()
        }
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def written_in(folder: Path) -> set[str]:
    """The names of the files that stressbench has a record of writing there."""
    return {name for files in _read_checksums(folder).values() for name in files}


def unused_path(path: Path) -> Path:
    """The first of `PATH-1`, `PATH-2` and so on that does not exist."""
    return next(free for number in count(1) if not (free := path.with_name(f"{path.name}-{number}")).exists())


def _set_aside(folder: Path, names: list[str]) -> None:
    if not names:
        return
    aside = unused_path(folder / "replaced")
    for name in names:
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).rename(aside / name)
    log.warning("Moved %s to %s, since stressbench has no record of writing them as they are.", listed(names), aside)

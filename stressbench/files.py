"""Write a file whole or not at all."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SCRATCH_NAME = r"\.[0-9a-f]{32}\.partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` once it is whole. An error names `path`."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        blocking = next((parent for parent in path.parents if parent.is_file()), None)
        cause = f"{blocking} is a file, and must be a folder" if blocking else error.strerror or str(error)
        raise OSError(error.errno, f"cannot write it ({cause})", str(path)) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)

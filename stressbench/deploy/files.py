"""Find the card in a file, and write an export without losing anything else."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from stressbench.cache import replacing
from stressbench.deploy.card import is_card
from stressbench.deploy.formats import Onnx, Skops
from stressbench.deploy.stamps import is_as_exported
from stressbench.errors import UserError

_ZIP = b"PK"
_ONNX = b"\x08"  # the tag of its first field


def find_card(path: Path) -> tuple[type[Skops] | type[Onnx], bytes] | None:
    """The format of a model's file and the text of its card, whatever the file is called."""
    with path.open("rb") as file:
        start = file.read(2)
    found = Skops if start == _ZIP else Onnx if start.startswith(_ONNX) else None
    if found is None:
        return None
    found.require()
    text = found.card_in(path)
    return (found, text) if text and is_card(text) else None


def page_path(model: Path) -> Path:
    """Where the readable card goes."""
    return model.with_name(f"{model.stem if model.suffix == '.c' else model.name}.card.md")


def require_free(paths: Iterable[Path]) -> None:
    """Only an earlier export, as it was written, may be replaced."""
    for path in paths:
        if blocking := next((parent for parent in path.parents if parent.is_file()), None):
            raise UserError(f"{blocking} is a file, and the export needs a folder there. Choose another --out.")
        if path.is_dir():
            raise UserError(f"{path} is a folder. Name a file with --out.")
        if path.exists() and not (path.is_file() and _is_export(path)):
            raise UserError(f"{path} exists, and is not an earlier export or has been edited. Choose another --out.")


def _is_export(path: Path) -> bool:
    return find_card(path) is not None or is_as_exported(content := path.read_bytes()) or is_card(content)


def write_files(contents: Mapping[Path, bytes]) -> None:
    """None takes its place until all are written."""
    require_free(contents)
    with ExitStack() as stack:
        for path, content in contents.items():
            stack.enter_context(replacing(path)).write_bytes(content)

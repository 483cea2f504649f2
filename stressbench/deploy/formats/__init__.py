"""The formats that a model can be exported in."""

from pathlib import Path

from stressbench.components.models import Model
from stressbench.deploy.formats.c_source import C
from stressbench.deploy.formats.format import Format
from stressbench.deploy.formats.onnx_file import Onnx
from stressbench.deploy.formats.skops_file import Skops
from stressbench.errors import UserError, unknown

__all__ = ["FORMATS", "C", "Format", "Onnx", "Skops", "choose_format", "formats_for", "require_fit"]

FORMATS: dict[str, type[Format]] = {found.name: found for found in (Skops, Onnx, C)}


def choose_format(name: str | None, out: Path) -> type[Format]:
    """The format by this name; without one, that which the file's name ends in."""
    ending = C.name if out.suffix == ".h" else out.suffix.lower().removeprefix(".")
    chosen = (name or (ending if ending in FORMATS else Skops.name)).lower()
    if chosen not in FORMATS:
        raise UserError(unknown("format", name, FORMATS))
    if ending in FORMATS and ending != chosen:
        raise UserError(f"{out.name} is no name for the format `{chosen}`. End it in .{chosen}.")
    FORMATS[chosen].require()
    return FORMATS[chosen]


def formats_for(model: Model) -> list[type[Format]]:
    """The formats that can hold this model, whichever candidate wins its search."""
    return [found for found in FORMATS.values() if _can_hold(found, model)]


def require_fit(wanted: type[Format], label: str, model: Model) -> None:
    if _can_hold(wanted, model):
        return
    others = " or ".join(f"--format {found.name}" for found in formats_for(model))
    fix = f"Use {others}." if others else "No format can: they hold scikit-learn's models."
    raise UserError(f"the format `{wanted.name}` cannot hold {label!r}, a `{model.type}`. {fix}")


def _can_hold(found: type[Format], model: Model) -> bool:
    from stressbench.deploy.classifiers import stored_types

    found.require()
    return all(found.holds(stored) for candidate in model.candidates for stored in stored_types(candidate))

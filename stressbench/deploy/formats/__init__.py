"""The formats that a model can be exported in. Every module here is searched for them."""

from pathlib import Path

from stressbench.components.models.model import Model
from stressbench.deploy.card import is_card
from stressbench.deploy.formats.format import Format, formats
from stressbench.errors import UserError, unknown
from stressbench.targets.target import Target

__all__ = ["Format", "choose_format", "find_card", "formats", "formats_for", "require_fit"]


def choose_format(name: str | None, out: Path) -> type[Format]:
    """The format by this name; without one, that which the file's name ends in, or else the first."""
    known = formats.all()
    ending = "c" if out.suffix == ".h" else out.suffix.lower().removeprefix(".")
    chosen = (name or (ending if ending in known else formats.in_order()[0].type)).lower()
    if chosen not in known:
        raise UserError(unknown("format", name, known))
    if ending in known and ending != chosen:
        raise UserError(f"{out.name} is not a name for the format `{chosen}`. End it in .{chosen}.")
    known[chosen].require()
    return known[chosen]


def formats_for(model: Model, target: Target) -> list[type[Format]]:
    """The formats that can hold this model, whichever candidate wins its search."""
    return [found for found in formats.in_order() if _can_hold(found, model, target)]


def require_fit(wanted: type[Format], label: str, model: Model, target: Target) -> None:
    if _can_hold(wanted, model, target):
        return
    others = " or ".join(f"--format {found.type}" for found in formats_for(model, target))
    fix = f"Use {others}." if others else "No format can: they hold scikit-learn's models."
    raise UserError(f"the format `{wanted.type}` cannot hold {label!r}, a `{model.type}`. {fix}")


def _can_hold(found: type[Format], model: Model, target: Target) -> bool:
    found.require()
    return all(found.holds(kind) for candidate in model.candidates for kind in candidate.sklearn_types(target))


def find_card(path: Path) -> tuple[type[Format], bytes] | None:
    """The format of a model's file and the text of its card, whatever the file is called."""
    return next(
        ((found, text) for found in formats.in_order() if (text := found.card_in(path)) and is_card(text)), None
    )

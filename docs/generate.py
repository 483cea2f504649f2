"""Write reference.md from the definitions: `make reference`. A test fails when the page is out of date."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic.fields import FieldInfo

from stressbench.config.experiment import Experiment
from stressbench.config.schema import REGISTRIES
from stressbench.registry import Component
from stressbench.report.component_tables import common_fields, default_of
from stressbench.settings import Settings

PAGE = Path(__file__).with_name("reference.md")


def reference() -> str:
    parts = [
        "# Config reference",
        "Generated from the definitions. [Configs](config.md) explains how the keys work together. "
        "A parameter without a description has its meaning in scikit-learn.",
        "## Top level",
        _fields(Experiment.model_fields),
    ]
    for kind, registry in REGISTRIES.items():
        common = common_fields(registry)
        parts += [f"## {kind.capitalize()}s", *([f"Every {kind} below takes:", _fields(common)] if common else [])]
        if not any(definition.model_fields for definition in registry.all().values()):
            rows = (f"| `{name}` | {definition.summary()} |" for name, definition in registry.all().items())
            parts.append("\n".join(["| Name | Meaning |", "|---|---|", *rows]))
            continue
        for name, definition in registry.all().items():
            own = {key: field for key, field in definition.model_fields.items() if key not in common}
            parts += [f"### `{name}`", definition.summary(), *([_fields(own)] if own else [])]
    return "\n\n".join(parts) + "\n"


def _fields(fields: Mapping[str, FieldInfo]) -> str:
    """A table of the fields that have a description, and one line for the others."""
    plain = {name: field for name, field in fields.items() if not field.description and not field.is_required()}
    rows = list(_rows({name: field for name, field in fields.items() if name not in plain}))
    table = "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows]) if rows else ""
    return "\n\n".join(filter(None, [", ".join(f"`{name}: {default_of(f)}`" for name, f in plain.items()), table]))


def _rows(fields: Mapping[str, FieldInfo], prefix: str = "") -> Iterator[str]:
    for name, field in fields.items():
        blocks = list(_blocks(field.annotation))
        default = "required" if field.is_required() else "" if blocks else f"`{default_of(field)}`"
        choices = [f"`{choice}`" for choice in get_args(field.annotation) if isinstance(choice, str)]
        meaning = " ".join((field.description or "").split()) + (f" One of {', '.join(choices)}." if choices else "")
        yield f"| `{prefix}{field.alias or name}` | {default} | {meaning.strip()} |"
        for block in blocks:
            yield from _rows(block.model_fields, f"{prefix}{name}.")


def _blocks(annotation: Any) -> Iterator[type[Settings]]:
    """The nested blocks of keys in a type. Components have sections of their own."""
    if isinstance(annotation, type) and issubclass(annotation, Settings) and not issubclass(annotation, Component):
        yield annotation
    for argument in get_args(annotation):
        yield from _blocks(argument)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")

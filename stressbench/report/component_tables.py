"""What `stressbench list` shows, from the components' own definitions."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from stressbench.config.loading import bundled_configs
from stressbench.config.schema import REGISTRIES
from stressbench.registry import Registry
from stressbench.report.table import Table

KINDS = [*REGISTRIES, "config"]


def component_table(kind: str) -> Table:
    if kind == "config":
        summaries = {name: path.read_text(encoding="utf-8").splitlines()[0] for name, path in bundled_configs().items()}
        return Table("Bundled configs", ["name", "about"], [[n, s.lstrip("# ")] for n, s in summaries.items()], 2)
    common, rows = common_fields(REGISTRIES[kind]), []
    for name, definition in REGISTRIES[kind].all().items():
        parameters = _with_defaults((key, field) for key, field in definition.model_fields.items() if key not in common)
        rows.append([name, f"{definition.summary()}\n{parameters}".strip()])
    notes = [f"Every {kind} also takes: {', '.join(common)}."] if common else []
    return Table(f"{kind.capitalize()}s", ["name", "about, and parameters with their defaults"], rows, 2, notes)


def common_fields(registry: Registry[Any]) -> dict[str, FieldInfo]:
    """The parameters that all the components of a kind take, with the same default."""
    first, *others = (definition.model_fields for definition in registry.all().values())
    return {
        name: field
        for name, field in first.items()
        if all(name in own and default_of(own[name]) == default_of(field) for own in others)
    }


def _with_defaults(fields: Iterable[tuple[str, FieldInfo]]) -> str:
    return ", ".join(
        f"{name} (required)" if field.is_required() else f"{name}={default_of(field)}" for name, field in fields
    )


def default_of(field: FieldInfo) -> str:
    if field.is_required():
        return ""
    return json.dumps(to_jsonable_python(field.get_default(call_default_factory=True))).replace('"', "")

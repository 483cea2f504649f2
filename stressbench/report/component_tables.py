"""What `stressbench list` shows, from the components' own definitions."""

import json
from collections.abc import Iterable

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from stressbench.config.loading import bundled_configs
from stressbench.config.schema import REGISTRIES
from stressbench.report.table import Table

KINDS = [*REGISTRIES, "config"]


def component_table(kind: str) -> Table:
    if kind == "config":
        summaries = {name: path.read_text(encoding="utf-8").splitlines()[0] for name, path in bundled_configs().items()}
        return Table("Bundled configs", ["name", "about"], [[n, s.lstrip("# ")] for n, s in summaries.items()], 2)
    definitions = REGISTRIES[kind].all()
    fields = [definition.model_fields for definition in definitions.values()]
    common = [name for name in fields[0] if all(name in own for own in fields)]
    rows = []
    for (name, definition), own in zip(definitions.items(), fields, strict=True):
        parameters = _with_defaults((key, field) for key, field in own.items() if key not in common)
        rows.append([name, f"{definition.summary()}\n{parameters}".strip()])
    notes = [f"Every {kind} also takes: {', '.join(common)}."] if common else []
    return Table(f"{kind.capitalize()}s", ["name", "about, and parameters with their defaults"], rows, 2, notes)


def _with_defaults(fields: Iterable[tuple[str, FieldInfo]]) -> str:
    return ", ".join(
        f"{name} (required)" if field.is_required() else f"{name}={default_of(field)}" for name, field in fields
    )


def default_of(field: FieldInfo) -> str:
    return json.dumps(to_jsonable_python(field.get_default(call_default_factory=True))).replace('"', "")

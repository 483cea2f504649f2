"""Parse YAML as people mean it, and remember the line of every key."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import yaml

from stressbench.errors import ConfigKey, UserError

MOST_BYTES = 1_000_000
MOST_VALUES = 100_000  # with aliases expanded
MOST_DEPTH = 50

# YAML 1.2's rules. PyYAML follows 1.1, where `no` is false, `1e-3` is text and `12:30` is 750.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?((\.[0-9]+|[0-9]+\.[0-9]*)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{rule})$")) for tag, rule in _SCALARS.items()]
    }


class _Dumper(yaml.SafeDumper):
    """Quotes whatever either version of YAML would not read back as text."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(f"(?:{_SCALARS['float']})$"), None)


def to_yaml(content: Any) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


@dataclass
class Document:
    name: str
    content: Any
    lines: dict[ConfigKey, int] = field(default_factory=dict)
    overridden: list[ConfigKey] = field(default_factory=list)

    def rename(self, old: ConfigKey, new: ConfigKey) -> None:
        self.lines |= {(*new, *key[len(old) :]): line for key, line in self.lines.items() if key[: len(old)] == old}

    def place(self, key: ConfigKey) -> str:
        """Such as `study.yaml:9: models.knn`."""
        key = tuple(map(str, key))
        dotted = f": {'.'.join(map(str, key))}" if key else ""
        if any(key[: len(changed)] == changed for changed in self.overridden):
            return f"--set{dotted}"
        lines = [self.lines[key[:length]] for length in range(len(key) + 1) if key[:length] in self.lines]
        return f"{self.name}:{lines[-1]}{dotted}" if lines else f"{self.name}{dotted}"


def parse(text: str, name: str) -> Document:
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return Document(name, None)
        lines: dict[ConfigKey, int] = {}
        for count, (key, line) in enumerate(_keys(root, (), name)):
            if count > MOST_VALUES or len(key) > MOST_DEPTH:
                raise _too_large(name)
            lines[key] = line
        return Document(name, loader.construct_document(root), lines)
    except RecursionError:
        raise _too_large(name) from None
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "expected" in str(error.problem) and "flow" in str(error.context) else None
        line = (mark or error.problem_mark).line + 1  # type: ignore[union-attr]
        raise UserError(
            f"{name}:{line}: not valid YAML: {error.problem}. Indent with spaces, close every bracket, and "
            "put quotes around text that holds `:`, `*` or `#`."
        ) from None
    except yaml.YAMLError as error:
        raise UserError(f"{name}: not readable as text ({str(error).splitlines()[0]}). Save it as UTF-8.") from None


def _too_large(name: str) -> UserError:
    return UserError(
        f"{name}: with its aliases expanded, this has over {MOST_VALUES:,} values or {MOST_DEPTH} levels. "
        "Look for an alias that includes itself or others."
    )


def _keys(node: yaml.Node, at: ConfigKey, name: str) -> Iterator[tuple[ConfigKey, int]]:
    children: dict[str, tuple[int, yaml.Node]] = {}
    if isinstance(node, yaml.SequenceNode):
        children = {str(index): (item.start_mark.line + 1, item) for index, item in enumerate(node.value)}
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise UserError(f"{name}:{line}: a key must be a name. Put quotes around text in braces.")
            if key.value in children:
                first = children[key.value][0]
                raise UserError(f"{name}:{line}: {key.value!r} is given twice, on lines {first} and {line}. Keep one.")
            children[key.value] = line, value
    for step, (line, child) in children.items():
        yield (*at, step), line
        yield from _keys(child, (*at, step), name)

"""Expand `sweep` into labelled variants of the models and splits."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from pydantic import ValidationError

from stressbench.components.models import Model
from stressbench.components.preprocess import Preprocess
from stressbench.components.selectors import Selector
from stressbench.components.splits import Split
from stressbench.errors import unknown
from stressbench.registry import Component
from stressbench.settings import describe, reject

C = TypeVar("C", bound=Component)

MOST_VARIANTS = 1000


class Axis(NamedTuple):
    written: str  # the key in `sweep`
    key: str  # the same, below the model or split
    values: list[Any]


#: The axes of each ("models", label) and ("splits", label).
Sweeps: TypeAlias = dict[tuple[str, str], list[Axis]]


@dataclass(frozen=True)
class Variant(Generic[C]):
    component: C
    origin: str  # its label in the config
    point: dict[str, Any]  # the swept values


def sweep_by_owner(
    sweep: Mapping[str, list[Any]],
    models: Mapping[str, Model],
    splits: Mapping[str, Split],
    selector: Selector | None,
) -> Sweeps:
    sweeps: Sweeps = {}
    for written, values in sweep.items():
        section, _, rest = written.partition(".")
        if len({_show(value) for value in values}) < len(values):
            reject("a value is listed twice. Keep one.", "sweep", written)
        if section == "selector":
            owners = {("models", label): written for label, model in models.items() if _inherits(model, "selector")}
            if not owners or (rest and selector is None):
                reject("no model uses a top-level `selector`. Add one, or sweep a model's own.", "sweep", written)
        elif section in ("models", "splits"):
            labels = models if section == "models" else splits
            label = max((label for label in labels if rest.startswith(f"{label}.")), key=len, default=None)
            if label is None:
                named = rest.partition(".")[0]
                problem = "name a parameter after the label." if named in labels else unknown("label", named, labels)
                reject(problem, "sweep", written)
            owners = {(section, label): rest.removeprefix(f"{label}.")}
        else:
            reject(unknown("section", section, ["selector", "models", "splits"]), "sweep", written)
        for owner, key in owners.items():
            sweeps.setdefault(owner, []).append(Axis(written, key, values))
    return sweeps


def model_variants(
    models: Mapping[str, Model], selector: Selector | None, preprocess: Preprocess, sweeps: Sweeps
) -> dict[str, Variant[Model]]:
    variants: dict[str, Variant[Model]] = {}
    for label, model in models.items():
        steps = {"selector": selector, "preprocess": preprocess}
        complete = model.updated({key: step for key, step in steps.items() if _inherits(model, key)})
        axes = sweeps.get(("models", label), [])
        for axis in axes:
            if axis.key in model.search:
                reject(f"{label!r} also has a `search` over this. Keep one of the two.", "sweep", axis.written)
        variants |= _expand(label, complete, axes)
    for variant in variants.values():
        try:
            _ = variant.component.candidates
        except ValidationError as error:
            problem = error.errors()[0]
            reject(problem["msg"], "models", variant.origin, *problem["loc"])
    return variants


def split_variants(splits: Mapping[str, Split], sweeps: Sweeps) -> dict[str, Variant[Split]]:
    expanded = (_expand(label, split, sweeps.get(("splits", label), [])) for label, split in splits.items())
    return {label: variant for variants in expanded for label, variant in variants.items()}


def _inherits(model: Model, step: str) -> bool:
    return step not in model.model_fields_set and not model.baseline


def _expand(label: str, component: C, axes: list[Axis]) -> dict[str, Variant[C]]:
    if not axes:
        return {label: Variant(component, label, {})}
    count = math.prod(len(axis.values) for axis in axes)
    if count > MOST_VARIANTS:
        reject(
            f"{label!r} would have {count:,} variants, and the limit is {MOST_VARIANTS:,}. List fewer.",
            "sweep",
        )
    endings = Counter(axis.key.rpartition(".")[2] for axis in axes)
    names = [ending if endings[ending := axis.key.rpartition(".")[2]] == 1 else axis.key for axis in axes]
    variants = {}
    for values in product(*(axis.values for axis in axes)):
        changes = {axis.key: value for axis, value in zip(axes, values, strict=True)}
        try:
            changed = component.updated(changes)
        except ValidationError as error:
            key, message = describe(error, component.dump() | changes)[0]
            blamed = [axis.written for axis in axes if key and axis.key.split(".")[0] == key[0]]
            reject(message, "sweep", *blamed[:1])
        point = dict(zip(names, values, strict=True))
        shown = ",".join(f"{name}={_show(value)}" for name, value in point.items())
        variants[f"{label}[{shown}]"] = Variant(changed, label, point)
    return variants


def _show(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace('"', "")

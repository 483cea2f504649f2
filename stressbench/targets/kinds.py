"""A target again from what a run or a model card saved of it."""

from collections.abc import Sequence
from dataclasses import replace

from stressbench.settings import Cell
from stressbench.targets.classes import Classes, Ordinal
from stressbench.targets.continuous import Continuous
from stressbench.targets.target import Kind, Target


def saved_target(
    kind: Kind, name: str, classes: Sequence[Cell], positive: Cell | None, spread: float, order: Sequence[Cell] = ()
) -> Target:
    if kind == "continuous":
        return Continuous(name, spread=spread)
    return replace((Ordinal if kind == "ordinal" else Classes).named(name, classes, positive), order=tuple(order))

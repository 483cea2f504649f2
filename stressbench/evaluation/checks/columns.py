"""Checks of single columns."""

import re
from collections.abc import Iterator

import numpy as np

from stressbench.engine.plan import Plan
from stressbench.errors import listed
from stressbench.evaluation.checks import Check, checks
from stressbench.evaluation.records import Finding
from stressbench.tables.columns import Column

SENTINELS = (0, -1, -9, -99, -999, -9999, 99, 999, 9999, 99999)
COUNT = re.compile(r"(?<![a-z])(n|num|number|counts?|steps)(?![a-z])", re.IGNORECASE)  # where 0 means none
NEAREST_VALUES = 10
LONELY = 5  # a sentinel lies this many usual steps beyond the nearest value


def columns_in_use(plan: Plan) -> list[Column]:
    used = {column.name for model in plan.models.values() for column in model.columns(plan.dataset)}
    return [column for column in plan.dataset.columns if column.name in used]


@checks.register("duplicate-columns")
class DuplicateColumns(Check):
    """Two features are equal in every row."""

    def before_fitting(self, plan: Plan) -> Iterator[Finding]:
        alike: dict[bytes, list[Column]] = {}
        copies = {}
        for column in columns_in_use(plan):
            earlier = alike.setdefault(column.values[:: 1 + len(column.values) // 500].tobytes(), [])
            if equal := [other for other in earlier if np.array_equal(other.values, column.values, equal_nan=True)]:
                copies[column.name] = equal[0].name
            else:
                earlier.append(column)
        if copies:
            verb = "repeat" if len(copies) > 1 else "repeats"
            message = (
                f"{listed(copies)} {verb} {listed(copies.values())} in all {len(plan.dataset):,} rows. "
                "A copy counts twice in distances and rankings: `drop` it."
            )
            yield self.finding("info", message)


@checks.register("sentinel-values")
class SentinelValues(Check):
    """A value such as 0 or 999 lies far from the rest of its column, and may mean missing."""

    def before_fitting(self, plan: Plan) -> Iterator[Finding]:
        if plan.dataset.computed:
            return
        found: dict[float, dict[str, int]] = {}
        for column in columns_in_use(plan):
            for value in (np.fmin.reduce(column.values), np.fmax.reduce(column.values)):
                if column.categories is None and value in SENTINELS and _stands_apart(column, value):
                    found.setdefault(value, {})[column.name] = int((column.values == value).sum())
        for value, counts in found.items():
            message = (
                f"{value:g} lies apart from all other values of {listed(counts)} ({sum(counts.values()):,} cells). "
                f"If it means missing, say so for each, as in `missing_values: {{{next(iter(counts))}: [{value:g}]}}`."
            )
            yield self.finding("warning", message)


def _stands_apart(column: Column, value: float) -> bool:
    if value == 0 and COUNT.search(column.name):
        return False
    others = column.values[(column.values != value) & ~np.isnan(column.values)]
    distances = np.unique(np.abs(others - value))
    # 0 and -1 are also answers and counts, so they need a column of measurements around them.
    if len(distances) < (NEAREST_VALUES if abs(value) <= 1 else 2):
        return False
    gap, step = distances[0], np.median(np.diff(distances[:NEAREST_VALUES]))
    is_repeated = (column.values == value).sum() >= 3
    return bool(gap >= LONELY * step and gap >= (0.1 * others.std() if is_repeated else np.ptp(others)))

"""Checks of single columns."""

from collections.abc import Iterator

import numpy as np

from stressbench.engine.plan import Plan
from stressbench.errors import listed
from stressbench.evaluation.checks import Check, checks
from stressbench.evaluation.records import Finding
from stressbench.tables.columns import Column


def columns_in_use(plan: Plan) -> list[Column]:
    used = {
        column.name for model in plan.models.values() if not model.baseline for column in model.columns(plan.dataset)
    }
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
        target = [] if plan.dataset.classes else [Column(plan.dataset.target.name, plan.dataset.labels)]
        for column in [*columns_in_use(plan), *target]:
            for value in column.sentinels:
                found.setdefault(value, {})[column.name] = int((column.values == value).sum())
        for value, counts in found.items():
            message = (
                f"{value:g} lies apart from all other values of {listed(counts)} ({sum(counts.values()):,} cells). "
                f"If it means missing, say so for each, as in `missing_values: {{{next(iter(counts))}: [{value:g}]}}`."
            )
            yield self.finding("warning", message)

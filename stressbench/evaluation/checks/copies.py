"""Exact copies of rows, and whether they are more than people who answered alike."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Vector
from stressbench.datasets.dataset import Dataset
from stressbench.engine.plan import Plan
from stressbench.evaluation.checks import Check, checks
from stressbench.evaluation.checks.folds import sides
from stressbench.evaluation.records import Finding


@checks.register("duplicate-rows")
class DuplicateRows(Check):
    """Rows have exactly the same features."""

    position = 30

    def before_fitting(self, plan: Plan) -> Iterator[Finding]:
        found = list(_copies(plan, plan.dataset, ""))
        yield from found
        # Rows that differ only in columns that a model leaves out are copies to that model.
        leaky = {finding.split for finding in found}
        own = {tuple(model.columns(plan.dataset)): label for label, model in plan.models.items()}
        for columns, label in own.items():
            if 1 < len(columns) < len(plan.dataset.columns):
                for finding in _copies(plan, replace(plan.dataset, columns=columns), label):
                    if finding.leak and finding.split not in leaky:
                        leaky.add(finding.split)
                        yield finding


def _copies(plan: Plan, dataset: Dataset, model: str) -> Iterator[Finding]:
    """Judge the equal rows of the plan's dataset, or of the part of it that a model sees."""
    hashes = sum(_cell_hashes(column.values, number) for number, column in enumerate(dataset.columns))
    if np.diff(np.sort(hashes)).all():
        return
    patterns, subjects = dataset.patterns, dataset.subjects
    distinct = int(patterns.max()) + 1
    evidence = f"{len(dataset) - distinct:,} of {len(dataset):,} rows repeat another row's features exactly"
    if not dataset.may_hold_copies or _repeated(patterns) <= (by_chance := _nearly_equal(dataset)):
        message = f"{evidence}, as is likely with so few possible values. If they are copies, remove them."
        yield Finding(DuplicateRows.type, "info", None, message)
        return
    if dataset.one_row_per_person or (subjects and len(subjects.names) == len(dataset)):
        message = (
            f"{evidence}, more than chance explains. Their ids show different people, so they can cross a split. "
            "If they are copies, remove them, or delete the id column from the table to keep them together."
        )
        yield Finding(DuplicateRows.type, "warning", None, message)
        return
    records, where, fix = patterns, "", "Remove the copies, or use `kfold` without `by: row`."
    if subjects:
        _, firsts, own = np.unique(subjects.codes * distinct + patterns, return_index=True, return_inverse=True)
        # One row more than chance, since a dead sensor reads alike for everyone.
        if _repeated(patterns[firsts]) > by_chance + 1:
            where, fix = ", some under another subject's id", "Remove the copies, or give each person one id."
        else:
            records = own
    if model:
        where = f" on the features of {model}{where}"
        fix = fix if subjects else "Remove the copies, or `drop` the other columns so that splits keep them together."
    crossing = list(_crossing(plan, records, where, fix))
    yield from crossing
    if not crossing:
        whose = "No subject's copies cross a split" if subjects else "Copies stay on one side of every split"
        message = f"{evidence}. {whose}, but each still counts in the scores. Remove them if they are a mistake."
        yield Finding(DuplicateRows.type, "warning", None, message)


def _crossing(plan: Plan, records: Labels, where: str, fix: str) -> Iterator[Finding]:
    for split, folds in plan.splits.items():
        seen = sum(int(test[train > 0].sum()) for train, test in sides(records, folds))
        tested = sum(len(fold.test) for fold in folds)
        if seen:
            message = (
                f"{seen:,} of {tested:,} test rows ({seen / tested:.0%}) have an exact copy in training{where}, "
                f"so a model can score from memory. {fix}"
            )
            yield Finding(DuplicateRows.type, "error", split, message, leak="copies")


def _repeated(patterns: Labels) -> int:
    return int(np.count_nonzero(np.bincount(patterns) > 1))


def _nearly_equal(dataset: Dataset) -> int:
    """Where rows agree by chance, still more of them agree in all columns but one. Copying makes no such rows."""
    firsts = np.unique(dataset.patterns, return_index=True)[1]
    cells = [_cell_hashes(column.values[firsts], number) for number, column in enumerate(dataset.columns)]
    whole = sum(cells)
    return sum(len(firsts) - len(pd.unique(whole - own)) for own in cells)


def _cell_hashes(values: Vector, column_number: int) -> np.ndarray:
    """Hashes that add up to a row's, so that one column can be taken out again."""
    bits = (values + 0.0).view(np.uint64)
    bits ^= bits >> np.uint64(32)
    bits *= np.random.default_rng(column_number).integers(2**64, dtype=np.uint64) | np.uint64(1)
    return bits

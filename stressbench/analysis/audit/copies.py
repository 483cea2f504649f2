"""Exact copies of rows, and whether they are more than people who answered alike."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stressbench.analysis.audit.folds import sides
from stressbench.arrays import Labels, Vector
from stressbench.data.dataset import Dataset
from stressbench.engine.plan import Plan
from stressbench.runs.findings import Finding


def duplicate_rows(plan: Plan) -> Iterator[Finding]:
    dataset = plan.dataset
    hashes = sum(_cell_hashes(column.values, number) for number, column in enumerate(dataset.columns))
    if np.diff(np.sort(hashes)).all():
        return
    patterns = dataset.patterns
    distinct = int(patterns.max()) + 1
    evidence = f"{len(dataset) - distinct:,} of {len(dataset):,} rows repeat another row's features exactly"
    if dataset.one_row_per_person or (dataset.subjects and len(dataset.subjects.names) == len(dataset)):
        yield Finding("duplicate-rows", "info", None, f"{evidence}. Their ids show different people, so all count.")
        return
    if not dataset.has_copies or _could_be_chance(dataset):
        message = f"{evidence}, as is likely with so few possible values. If they are copies, remove them."
        yield Finding("duplicate-rows", "info", None, message)
        return
    records = pd.factorize(dataset.subjects.codes * distinct + patterns)[0] if dataset.subjects else patterns
    crossing = list(_crossing(plan, records))
    yield from crossing
    if not crossing:
        whose = "No subject's copies cross a split" if dataset.subjects else "Copies stay on one side of every split"
        message = f"{evidence}. {whose}, but each still counts in the scores. Remove them if they are a mistake."
        yield Finding("duplicate-rows", "warning", None, message)


def _crossing(plan: Plan, records: Labels) -> Iterator[Finding]:
    for split, folds in plan.splits.items():
        seen = sum(int(test[train > 0].sum()) for train, test in sides(records, folds))
        tested = sum(len(fold.test) for fold in folds)
        if seen:
            fix = "Remove the copies" + (", or `by: row`." if folds[0].unit == "row" else ", or use `kfold`.")
            message = (
                f"{seen:,} of {tested:,} test rows ({seen / tested:.0%}) have an exact copy in training, "
                f"so a model can score from memory. {fix}"
            )
            yield Finding("duplicate-rows", "error", split, message)


def _could_be_chance(dataset: Dataset) -> bool:
    """Where rows agree by chance, still more of them agree in all columns but one. Copying makes no such rows."""
    _, firsts, counts = np.unique(dataset.patterns, return_index=True, return_counts=True)
    cells = [_cell_hashes(column.values[firsts], number) for number, column in enumerate(dataset.columns)]
    whole = sum(cells)
    nearly_equal = sum(len(firsts) - len(pd.unique(whole - own)) for own in cells)
    return bool(nearly_equal >= (counts > 1).sum())


def _cell_hashes(values: Vector, column_number: int) -> np.ndarray:
    """Hashes that add up to a row's, so that one column can be taken out again."""
    bits = (values + 0.0).view(np.uint64)
    bits ^= bits >> np.uint64(32)
    bits *= np.random.default_rng(column_number).integers(2**64, dtype=np.uint64) | np.uint64(1)
    return bits

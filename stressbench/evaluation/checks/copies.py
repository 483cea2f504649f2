"""Exact copies of rows, and whether they are more than people who answered alike."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stressbench.arrays import Labels
from stressbench.datasets.dataset import Dataset
from stressbench.engine.plan import Plan
from stressbench.evaluation.checks import Check, checks
from stressbench.evaluation.checks.folds import sides
from stressbench.evaluation.records import Finding
from stressbench.tables.copies import count_repeated


@checks.register("duplicate-rows")
class DuplicateRows(Check):
    """Rows have exactly the same features."""

    position = 30

    def before_fitting(self, plan: Plan) -> Iterator[Finding]:
        found = list(_copies(plan, plan.dataset, ""))
        yield from found
        # Rows that differ only in columns that a model leaves out are copies to that model.
        leaky = {finding.split for finding in found}
        own = {tuple(model.columns(plan.dataset)): label for label, model in plan.models.items() if not model.baseline}
        for columns, label in own.items():
            if 1 < len(columns) < len(plan.dataset.columns):
                for finding in _copies(plan, replace(plan.dataset, columns=columns), label):
                    if finding.leak and finding.split not in leaky:
                        leaky.add(finding.split)
                        yield finding


def _copies(plan: Plan, dataset: Dataset, model: str) -> Iterator[Finding]:
    """Judge the equal rows of the plan's dataset, or of the part of it that a model sees."""
    equal, subjects = dataset.equal_rows, dataset.subjects
    patterns, distinct = equal.patterns, len(equal.firsts)
    if distinct == len(dataset):
        return
    evidence = f"{len(dataset) - distinct:,} of {len(dataset):,} rows repeat another row's features exactly"
    if dataset.independent_rows or not equal.exceed_chance:
        why = (
            "and the config calls them independent"
            if equal.exceed_chance
            else "as is likely with so few possible values"
        )
        yield Finding(DuplicateRows.type, "info", None, f"{evidence}, {why}. If they are copies, remove them.")
        return
    records, where, fix = patterns, "", "Remove the copies, or use `kfold` without `by: row`."
    subjects = None if dataset.has_one_row_each else subjects
    if subjects:
        _, firsts, own = np.unique(subjects.codes * distinct + patterns, return_index=True, return_inverse=True)
        # One row more than chance, since a dead sensor reads alike for everyone.
        if count_repeated(patterns[firsts]) > equal.by_chance + 1:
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
        message = (
            f"{evidence}. {whose}, but each still counts in the scores. "
            "Remove them if they are a mistake. If they are different people, write `independent_rows: true`."
        )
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

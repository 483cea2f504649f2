"""Checks of what lies on each side of a fold."""

from collections.abc import Iterator, Sequence

import numpy as np

from stressbench.arrays import Labels, Rows
from stressbench.components.splits.folds import Fold
from stressbench.engine.plan import Plan
from stressbench.errors import listed
from stressbench.evaluation.checks import Check, checks
from stressbench.evaluation.records import Finding


def sides(ids: Labels, folds: Sequence[Fold]) -> Iterator[tuple[Rows, Rows]]:
    """For each fold, the number of training rows and of test rows that each id has."""
    total = np.bincount(ids)
    for fold in folds:
        test, unused = (np.bincount(ids[rows], minlength=len(total)) for rows in (fold.test, fold.unused))
        yield total - test - unused, test


def how_to_separate(plan: Plan, split: str) -> str:
    dataset = plan.dataset
    if plan.splits[split][0].unit == "row" and (dataset.subjects or dataset.timeline is not None or dataset.has_copies):
        return "Rely on a split without `by: row`."
    if plan.experiment.split_variants[split].component.keeps_given_files and dataset.subjects:
        return "The two files overlap: add a `kfold` or `loso` split."
    if dataset.time is not None and dataset.window is None:
        return "Give the dataset its `window` in seconds, so that splits leave a gap that long."
    return (
        "Name the dataset's `subject` column, or else its `time`, and use `kfold`. "
        "If every row does stand alone, write `independent_rows: true`."
    )


@checks.register("subject-overlap")
class SubjectOverlap(Check):
    """A person has rows on both sides of a fold."""

    position = 10

    def before_fitting(self, plan: Plan) -> Iterator[Finding]:
        subjects = plan.dataset.subjects
        if subjects is None:
            yield from self._by_shared_times(plan)
            return
        for split, folds in plan.splits.items():
            shared, tested = np.zeros((2, subjects.codes.max() + 1), dtype=bool)
            for train, test in sides(subjects.codes, folds):
                shared |= (train > 0) & (test > 0)
                tested |= test > 0
            if not shared.any():
                continue
            evidence = f"{shared.sum():,} of {tested.sum():,} test subjects also have rows in training"
            if plan.experiment.split_variants[split].component.shares_subjects:
                message = f"{evidence}, on purpose. This scores calibrated models; for new people, use `loso`."
                yield self.finding("info", message, split, leak="subjects")
            else:
                message = f"{evidence}, so a model can score by recognising the person. {how_to_separate(plan, split)}"
                yield self.finding("error", message, split, leak="subjects")

    def _by_shared_times(self, plan: Plan) -> Iterator[Finding]:
        """One person is never at the same second twice. Several can answer on one date, and stay strangers."""
        dataset = plan.dataset
        if (
            dataset.time is None
            or dataset.visits
            or dataset.dates
            or dataset.independent_rows
            or dataset.has_one_row_each
        ):
            return
        counts = np.unique(dataset.time[dataset.equal_rows.firsts], return_counts=True)[1]
        if np.median(counts) > 1:
            message = (
                f"Each time occurs in about {np.median(counts):.0f} rows, so there are several recordings, "
                "and blocks of time put each on both sides. Name the `subject` or the `visit` column. "
                "If every row does stand alone, write `independent_rows: true`."
            )
            yield from (self.finding("error", message, split, leak="subjects") for split in plan.splits)


@checks.register("missing-class")
class MissingClass(Check):
    """A fold has no training row or no test row of a class."""

    position = 60

    def before_fitting(self, plan: Plan) -> Iterator[Finding]:
        classes = np.array(plan.dataset.classes, dtype=object)
        for split, folds in plan.splits.items() if len(classes) else ():
            untrained, untested = (np.array(list(sides(plan.dataset.labels, folds))) == 0).swapaxes(0, 1)
            if untrained.any():
                message = (
                    f"{untrained.any(axis=1).sum():,} of {len(folds):,} folds have no training row of "
                    f"{listed(classes[untrained.any(axis=0)])}, which no model can then predict. "
                    "Merge rare classes with `classes`, or add data."
                )
                yield self.finding("warning", message, split)
            elif untested.any():
                message = (
                    f"{untested.any(axis=1).sum():,} of {len(folds):,} folds lack test rows of a class "
                    f"({listed(classes[untested.any(axis=0)])}), so the predictions of all folds are scored together."
                )
                yield self.finding("info", message, split)


@checks.register("test-data-used")
class StepsOnTestData(Check):
    """A step that the config asked for looks at test rows."""

    position = 50

    def before_fitting(self, plan: Plan) -> Iterator[Finding]:
        for step in plan.dataset.test_data_used:
            message = (
                f"A step looks at test rows: {step.rstrip('.')}. A detector in use has no such rows, so expect it "
                "to score lower. Leave the step out, or say so beside the scores."
            )
            yield self.finding("warning", message)

"""Test rows with a near-copy in training: by the clock where there is one, and else by their features."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from stressbench.arrays import Vector
from stressbench.components.splits.folds import Fold
from stressbench.datasets.dataset import Dataset
from stressbench.datasets.structure.order import follow_on_in_time
from stressbench.engine.plan import Plan
from stressbench.evaluation.checks import Check, checks, inferred_overlap
from stressbench.evaluation.checks.folds import how_to_separate, sides
from stressbench.evaluation.records import Finding

PROBES, FEWEST_PROBES = 400, 20  # test rows to look up
REFERENCE_ROWS = 20_000  # training rows to look among
MOST_FOLDS = 20
ALARMING_SHARE = 0.3
FEWEST_FOR_A_PATH = 200  # in a smaller table, a row's neighbours reach to its edge


@checks.register("window-overlap")
class WindowOverlap(Check):
    """Test rows have a near-copy in training."""

    position = 20

    def before_fitting(self, plan: Plan) -> Iterator[Finding]:
        dataset = plan.dataset
        for split, folds in plan.splits.items():
            # Windows of different people cannot overlap.
            if dataset.subjects and not any(
                (train * test).any() for train, test in sides(dataset.subjects.codes, folds)
            ):
                continue
            if dataset.time is not None and dataset.window is not None:
                # One clock for all, on which recordings lie more than a window apart.
                clock = dataset.time + dataset.series * (np.ptp(dataset.time) + 2 * dataset.window)
                evidence = _by_clock(clock, dataset.window, folds)
            elif dataset.reach or (dataset.subjects and dataset.time is not None and follow_on_in_time(dataset)):
                evidence = _by_order(dataset, folds)
            else:
                evidence = None if dataset.independent_rows else _by_neighbours(dataset, folds)
            if evidence:
                message = f"{evidence}, so a model can score from memory. {how_to_separate(plan, split)}"
                yield self.finding("error", message, split, leak="windows")


def _by_clock(clock: Vector, window: float, folds: Sequence[Fold]) -> str | None:
    for fold in folds:
        train, test = np.sort(clock[fold.train]), clock[fold.test]
        after = np.searchsorted(train, test)
        gaps = np.minimum(*(np.abs(train.take(place, mode="clip") - test) for place in (after - 1, after)))
        if count := np.count_nonzero(gaps < window * (1 - 1e-6)):
            where = f" of fold {fold.number}" if len(folds) > 1 else ""
            return (
                f"{count:,} of {len(test):,} test windows{where} share signal with a training window "
                f"(each is {window:g} s long)"
            )
    return None


def _by_order(dataset: Dataset, folds: Sequence[Fold]) -> str | None:
    assert dataset.timeline is not None
    order = np.lexsort([dataset.timeline, dataset.series])
    beside = tested = 0
    for fold in folds[:MOST_FOLDS]:
        is_trained, has_neighbour = np.ones(len(order), dtype=bool), np.zeros(len(order), dtype=bool)
        is_trained[fold.test] = is_trained[fold.unused] = False
        has_neighbour[order[1:]] = is_trained[order[:-1]]
        has_neighbour[order[:-1]] |= is_trained[order[1:]]
        beside, tested = beside + has_neighbour[fold.test].sum(), tested + len(fold.test)
    if beside < ALARMING_SHARE * tested:
        return None
    return f"Neighbouring rows are alike, and {beside / tested:.0%} of test rows lie next to a training row"


def _by_neighbours(dataset: Dataset, folds: Sequence[Fold]) -> str | None:
    near = _look_up(dataset, folds)
    if len(near) < FEWEST_PROBES:
        return None
    if (copied := inferred_overlap.have_near_copies(near)).mean() >= ALARMING_SHARE:
        return f"{copied.sum()} of {len(near)} sampled test rows have a near-copy in training"
    # Named people make clumps, which `subject-overlap` has reported.
    if not dataset.subjects and len(dataset) >= FEWEST_FOR_A_PATH and inferred_overlap.lie_on_a_path(near):
        return (
            f"{len(near)} sampled test rows lie closer to training rows than chance allows, "
            "as overlapping windows or one person's rows do"
        )
    return None


def _look_up(dataset: Dataset, folds: Sequence[Fold]) -> pd.DataFrame:
    rng, found, left = np.random.default_rng(0), [], PROBES
    for fold in folds[:MOST_FOLDS]:
        probes = rng.choice(fold.test, min(left, len(fold.test)), replace=False)
        reference = rng.choice(fold.train, min(REFERENCE_ROWS, fold.n_train), replace=False)
        found.append(inferred_overlap.neighbours_of(dataset, probes, reference))
        if not (left := left - len(probes)):
            break
    return pd.concat(found, ignore_index=True)

"""Test rows with a near-copy in training: by the clock where there is one, and else by their features."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtri

from stressbench.analysis.audit.folds import how_to_separate, sides
from stressbench.arrays import Mask, Matrix, Rows, Vector
from stressbench.components.splits.folds import Fold
from stressbench.data.dataset import Dataset
from stressbench.engine.plan import Plan
from stressbench.runs.findings import Finding

PROBES = 100  # test rows to look up
FEWEST_PROBES = 20
REFERENCE_ROWS = 60_000  # training rows to look among
FEWEST_ROWS = 60
MOST_COLUMNS = 40
FEWEST_VALUES = 16  # a column with fewer puts unrelated rows close together
FEWEST_DIMENSIONS = 3  # and so does a table with fewer independent directions
# A direction counts among those with this variance, and is left out as rounding below the second.
CLEAR_VARIANCE, LEAST_VARIANCE = 0.2, 0.02
# A near-copy is at most CLOSENESS times as far away as the CROWD-th nearest row. In few dimensions
# it must be closer still, so that independent rows have one with no more than this CHANCE.
CROWD, CLOSENESS, CHANCE = 32, 0.2, 0.02
ALARMING_SHARE = 0.3


def window_overlap(plan: Plan) -> Iterator[Finding]:
    dataset = plan.dataset
    for split, folds in plan.splits.items():
        # Windows of different people cannot overlap.
        if dataset.subjects and not any((train * test).any() for train, test in sides(dataset.subjects.codes, folds)):
            continue
        if dataset.time is None or dataset.window is None:
            evidence = _by_features(dataset, folds)
        else:
            # One clock for all, on which recordings lie more than a window apart.
            clock = dataset.time + dataset.series * (np.ptp(dataset.time) + 2 * dataset.window)
            evidence = _by_clock(clock, dataset.window, folds)
        if evidence:
            message = f"{evidence}, so a model can score from memory. {how_to_separate(plan, split)}"
            yield Finding("window-overlap", "error", split, message)


def _by_clock(clock: Vector, window: float, folds: Sequence[Fold]) -> str | None:
    for fold in folds:
        train, test = np.sort(clock[fold.train]), clock[fold.test]
        after = np.searchsorted(train, test)
        gaps = np.minimum(*(np.abs(train.take(place, mode="clip") - test) for place in (after - 1, after)))
        if count := np.count_nonzero(gaps < window * (1 - 1e-6)):
            where = f" of fold {fold.number}" * (len(folds) > 1)
            return (
                f"{count:,} of {len(test):,} test windows{where} share signal with a training window "
                f"(each is {window:g} s long)"
            )
    return None


def _by_features(dataset: Dataset, folds: Sequence[Fold]) -> str | None:
    rng, probed = np.random.default_rng(0), []
    for fold in folds[:FEWEST_PROBES]:
        probed.append(_have_near_copies(dataset, fold, rng))
        if sum(map(len, probed)) >= PROBES:
            break
    found = np.concatenate(probed)
    if len(found) < FEWEST_PROBES or found.mean() < ALARMING_SHARE:
        return None
    return f"{found.sum()} of {len(found)} sampled test rows have a near-copy in training, as overlapping windows do"


def _have_near_copies(dataset: Dataset, fold: Fold, rng: np.random.Generator) -> Mask:
    train = fold.train
    probes = rng.choice(fold.test, min(PROBES, len(fold.test)), replace=False)
    sample = rng.choice(train, min(REFERENCE_ROWS, len(train)), replace=False)
    beside = train.take(np.searchsorted(train, probes) + np.array([[-1], [0]]), mode="clip")
    reference = np.union1d(sample, beside)
    points = _whitened(dataset, np.concatenate([probes, reference]))
    if len(reference) < FEWEST_ROWS or points.shape[1] < FEWEST_DIMENSIONS:
        return np.zeros(0, dtype=bool)
    asked, known = points[: len(probes)], points[len(probes) :]
    squared = asked @ (-2 * known.T)
    squared += (known**2).sum(axis=1)
    squared += (asked**2).sum(axis=1)[:, None]
    squared[squared < 1e-9] = np.inf  # exact copies have a check of their own
    nearest = squared.argmin(axis=1)
    least = squared[np.arange(len(probes)), nearest]
    squared.partition(CROWD - 1, axis=1)
    closeness = min(CLOSENESS, (CHANCE / CROWD) ** (1 / points.shape[1]))
    stands_out = (least < closeness**2 * squared[:, CROWD - 1]) & np.isfinite(squared[:, CROWD - 1])
    # Windows that overlap less do not stand out, but in a file in time order they are each other's nearest.
    is_next_row = np.abs(reference[nearest] - probes) == 1
    return stands_out | is_next_row if is_next_row.mean() > 0.5 else stands_out


def _whitened(dataset: Dataset, rows: Rows) -> Matrix:
    """Uncorrelated normal scores of the continuous columns, so that neither skew nor correlation looks like overlap."""
    scores = []
    for column in dataset.columns:
        if column.categories is not None:
            continue
        _, places, counts = np.unique(column.values[rows], return_inverse=True, return_counts=True)
        if len(counts) >= FEWEST_VALUES and counts.max() < len(rows) / 2:
            scores.append(ndtri((counts.cumsum() - counts / 2) / len(rows))[places])
        if len(scores) == min(MOST_COLUMNS, len(rows) // 4):
            break
    if len(scores) < FEWEST_DIMENSIONS:
        return np.empty((len(rows), 0))
    matrix = np.array(scores)
    variances, directions = np.linalg.eigh(np.cov(matrix))
    kept = (variances > LEAST_VARIANCE) & (variances[-FEWEST_DIMENSIONS] > CLEAR_VARIANCE)
    return matrix.T @ (directions[:, kept] / np.sqrt(variances[kept]))

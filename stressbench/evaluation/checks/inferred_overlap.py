"""Overlap in a shuffled file. Overlapping windows form a path, each a small step from the last."""

import numpy as np
import pandas as pd

from stressbench.arrays import Matrix, Rows
from stressbench.datasets.dataset import Dataset
from stressbench.tables.likeness import normal_scores, some_numeric

FEWEST_VALUES = 16  # a column with fewer puts unrelated rows close together

FEWEST_ROWS = 60
FEWEST_DIMENSIONS = 3  # with fewer independent directions, unrelated rows lie close together too
# A direction counts among those with this variance, and is left out as rounding below the second.
CLEAR_VARIANCE, LEAST_VARIANCE = 0.2, 0.02
CROWD = 32  # the neighbours that each row is judged by
# A near-copy is at most this share of the way to the 4th neighbour, or the second share of the way to the last.
APART_FROM_FEW, APART_FROM_ALL = 0.2, 0.04
# On a path, the n-th neighbour is half as far away as the 4n-th, or a little more where the path winds.
# It is much nearer where the 4n-th lies outside its clump.
PATH_RATIO, CLUMP_RATIO = 0.645, 0.48
PATH_CHANCE = 0.3  # how many independent rows would lie as close as the nearest; where they are independent, about 0.7
SHEET_THICKNESS = 0.33  # the third extent of a neighbourhood, as a share of the first


def neighbours_of(dataset: Dataset, probes: Rows, reference: Rows) -> pd.DataFrame:
    """For each probe: its distance to the reference row of each rank.

    Empty where the table is too small or too narrow to tell.
    """
    points = _whitened(_normal_scores(dataset, np.concatenate([probes, reference]))[: len(reference) // 4])
    # Exact copies have a check of their own, so each counts once, and a probe's own not at all.
    _, firsts = np.unique(points.sum(axis=1).round(10), return_index=True)
    others = firsts[firsts >= len(probes)]
    if len(others) < FEWEST_ROWS:
        return pd.DataFrame()
    asked, known = points[: len(probes)], points[others]
    squared = asked @ (-2 * known.T)
    squared += (known**2).sum(axis=1)
    crowds = np.array([row.argpartition(CROWD)[:CROWD] for row in squared])
    crowds = np.take_along_axis(crowds, np.take_along_axis(squared, crowds, axis=1).argsort(axis=1), axis=1)
    offsets = known[crowds] - asked[:, None]
    extents = np.linalg.svd(offsets[:, :8], compute_uv=False)
    return pd.DataFrame(np.linalg.norm(offsets, axis=2), columns=range(1, CROWD + 1)).assign(
        thickness=extents[:, 2] / extents[:, 0],
        dimensions=points.shape[1],
    )


def have_near_copies(near: pd.DataFrame) -> pd.Series:
    return (near[1] < APART_FROM_FEW * near[4]) | (near[1] < APART_FROM_ALL * near[CROWD])


def lie_on_a_path(near: pd.DataFrame) -> bool:
    """Whether neighbours are too close for chance, and lie neither in clumps nor on a sheet.

    People make clumps, and columns that were computed from two others make a sheet.
    """
    by_chance = (CROWD * (near[1] / near[CROWD]) ** near["dimensions"]).median()
    first, second, far = ((near[rank] / near[4 * rank]).median() for rank in (1, 2, 8))
    recede_evenly = (first + second) / 2 < PATH_RATIO and min(second, far) > CLUMP_RATIO
    return bool(by_chance < PATH_CHANCE and recede_evenly and near["thickness"].median() > SHEET_THICKNESS)


def _normal_scores(dataset: Dataset, rows: Rows) -> Matrix:
    """The continuous columns, one to a line, without the skew that would look like overlap."""
    counted = ((own, np.unique(own.values[rows], return_counts=True)[1]) for own in some_numeric(dataset.columns))
    continuous = [own for own, counts in counted if len(counts) >= FEWEST_VALUES and counts.max() < len(rows) / 2]
    return normal_scores(continuous, rows).T


def _whitened(scores: Matrix) -> Matrix:
    """Rows as points, without the correlation that would look like overlap. Too few directions give none."""
    if len(scores) < FEWEST_DIMENSIONS:
        return scores[:0].T
    variances, directions = np.linalg.eigh(np.cov(scores))
    kept = (variances > LEAST_VARIANCE) & (variances[-FEWEST_DIMENSIONS] > CLEAR_VARIANCE)
    return scores.T @ (directions[:, kept] / np.sqrt(variances[kept]))

"""How alike rows are that share a value, or that follow each other. Plain statistics, on features as normal scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtri, ndtri

from stressbench.arrays import Labels, Matrix, Rows
from stressbench.tables.columns import Column

MOST_COLUMNS = 40
#: The level of every test here. A table has many columns, and few tables should be taken for what they are not.
RARELY = 1e-4
DRIFT_LEVEL = 0.02
# Rows count as alike where they share this much of the features' variance. Less cannot be told from a sorted file.
LEAST_LIKENESS = 0.05


class Share(NamedTuple):
    """The share of the variance that lies between groups, and the least that it may be."""

    estimate: float = 0.0
    at_least: float = 0.0


def some_numeric(columns: Sequence[Column]) -> list[Column]:
    numeric = [column for column in columns if column.categories is None]
    return numeric[:: 1 + (len(numeric) - 1) // MOST_COLUMNS] if numeric else []


def normal_scores(columns: Sequence[Column], rows: Rows) -> Matrix:
    """The columns without their skew. A missing value is 0."""
    scores = np.zeros((len(rows), len(columns)), order="F")
    for position, column in enumerate(columns):
        values = column.values[rows]
        known = ~np.isnan(values)
        _, places, counts = np.unique(values[known], return_inverse=True, return_counts=True)
        scores[known, position] = ndtri((counts.cumsum() - counts / 2) / known.sum())[places]
    return scores


def group_means(values: Matrix, groups: Labels) -> Matrix:
    """A row for each group. Groups are numbered from 0, and none is empty."""
    sums = np.array([np.bincount(groups, column) for column in values.T]).reshape(-1, groups.max() + 1)
    return sums.T / np.bincount(groups)[:, None]


def within(values: Matrix, groups: Labels) -> Matrix:
    """What is left of each column once its groups' means are taken out, scaled to a variance of 1."""
    groups = pd.factorize(groups)[0]
    return _standardised(values - group_means(values, groups)[groups])


def share_between(values: Matrix, groups: Labels, are_numbers: bool, level: float = RARELY) -> Share:
    """The intraclass correlation of some columns. Groups are numbered from 0 in their order, and none is empty.

    Where the groups are numbers, such as ages, only the jumps from one to the next count that go against the trend.
    """
    values, sizes = _standardised(values), np.bincount(groups)
    if not values.shape[1] or len(sizes) < 2 + are_numbers or len(sizes) == len(groups):
        return Share()
    means = group_means(values, groups)
    noise = ((values - means[groups]) ** 2).mean() * len(groups) / (len(groups) - len(sizes))
    if are_numbers:
        pair_sizes, steps = 2 / (1 / sizes[1:] + 1 / sizes[:-1]), np.diff(means, axis=0)
        # Without a trend, half of the jumps go each way.
        each_way = [pair_sizes @ np.maximum(own, 0) ** 2 for own in (steps, -steps)]
        jumps = np.min(each_way, axis=0).mean() / (len(sizes) - 1)
        # Neighbouring jumps share a group, which costs a third of the degrees of freedom.
        size, freedom = pair_sizes.mean(), (len(sizes) - 1) * 2 / 3
    else:
        jumps = (sizes @ means**2).mean() / (len(sizes) - 1)
        size, freedom = (len(groups) - sizes @ sizes / len(groups)) / (len(sizes) - 1), len(sizes) - 1
    columns = _independent_columns(values)
    by_chance = fdtri(freedom * columns, (len(groups) - len(sizes)) * columns, 1 - level)
    return Share(*(max((own - noise) / size, 0.0) for own in (jumps, jumps / by_chance)))


def follow_on(residuals: Matrix, series: Labels, groups: Labels) -> bool:
    """Whether neighbouring rows of a series are alike, or drift within the groups whose means were taken out."""
    count, is_pair = len(residuals), series[1:] == series[:-1]
    if not residuals.shape[1] or not is_pair.any():
        return False
    columns, groups = _independent_columns(residuals), pd.factorize(groups)[0]
    # Taking the means out makes independent neighbours a little unlike.
    likeness = (residuals[1:] * residuals[:-1])[is_pair].mean()
    unlike = -((groups[1:] == groups[:-1]) / np.bincount(groups)[groups[1:]])[is_pair].mean()
    if likeness - unlike > max(LEAST_LIKENESS, -ndtri(RARELY) / np.sqrt(is_pair.sum() * columns)):
        return True
    places = within(places_in(series), groups)
    drift = ((places.T @ residuals / count) ** 2).mean() if places.size else 0.0
    freedom = count - groups.max() - 1
    return bool(drift > LEAST_LIKENESS**2 and chdtrc(columns, drift * freedom * columns) < RARELY)


def places_in(series: Labels) -> Matrix:
    """A column with each row's place in its series."""
    return pd.Series(series).groupby(series).cumcount().to_numpy(float)[:, None]


def drift_goes_on(values: Matrix, series: Labels, labels: Labels) -> bool:
    """Whether the change from the earlier labels to the later ones carries on within each label.

    A real response does not, and a drift does. This one direction shows a drift that is too slow for `follow_on`.
    """
    groups = pd.factorize(series * (labels.max() + 1) + labels)[0]
    places, series = places_in(series), pd.factorize(series)[0]
    of_label = group_means(places, groups)[groups]
    direction = values.T @ (of_label - group_means(places, series)[series])
    along, inside = within(values @ direction, groups), within(places, groups)
    freedom = len(values) - groups.max() - 1
    return bool(along.size and inside.size and (along * inside).mean() * np.sqrt(freedom) > -ndtri(DRIFT_LEVEL))


def reach_of(residuals: Matrix) -> int:
    """How many rows apart two rows are no longer alike."""
    spectrum = np.abs(np.fft.rfft(residuals, 2 * len(residuals), axis=0)) ** 2
    likeness = np.fft.irfft(spectrum.mean(axis=1))[: len(residuals)]
    return int(np.argmax(likeness < LEAST_LIKENESS * likeness[0]))


def _standardised(values: Matrix) -> Matrix:
    """Constant columns are left out."""
    spreads = values.std(axis=0)
    return (values - values.mean(axis=0))[:, spreads > 1e-9] / spreads[spreads > 1e-9]


def _independent_columns(standardised: Matrix) -> float:
    """How many uncorrelated columns these are worth."""
    correlations = standardised.T @ standardised / len(standardised)
    return float(len(correlations) ** 2 / (correlations**2).sum())

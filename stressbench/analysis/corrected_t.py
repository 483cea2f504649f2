"""Nadeau and Bengio's corrected t-test, which allows for the training rows that folds share."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from stressbench.arrays import Vector


class Estimate(NamedTuple):
    mean: float
    ci_low: float = np.nan
    ci_high: float = np.nan
    statistic: float = np.nan
    p: float = np.nan


def corrected_t(values: Vector, test_to_train: float, repeats: int = 1) -> Estimate:
    """The mean over folds, its 95% interval, and the test of whether it is zero. NaNs are left out."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Estimate(values[0] if len(values) else np.nan)
    # Repeats reuse the same rows, so they count for no more than one pass over the data.
    count = len(values) if repeats == 1 else min(len(values), max(2, 1 + 1 / test_to_train))
    mean, error = values.mean(), np.sqrt((1 / count + test_to_train) * values.var(ddof=1))
    if error == 0:
        return Estimate(mean, mean, mean, np.copysign(np.inf, mean) if mean else 0.0, float(mean == 0))
    margin = stdtrit(count - 1, 0.975) * error
    return Estimate(mean, mean - margin, mean + margin, mean / error, 2 * stdtr(count - 1, -abs(mean / error)))

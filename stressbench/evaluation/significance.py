"""Tests and intervals on plain numbers. scipy.stats is slow to import, so they use scipy.special."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, chdtrc, ndtri, stdtr, stdtrit

from stressbench.arrays import Matrix, Vector
from stressbench.evaluation.records import ALPHA

Z = float(ndtri(1 - ALPHA / 2))
# Scores that differ by less are equal but for rounding.
ROUNDING = 1e-12


class Spread(NamedTuple):
    """A standard error, and the degrees of freedom that it was estimated with."""

    error: float
    freedom: float

    @property
    def margin(self) -> float:
        return float(stdtrit(self.freedom, 1 - ALPHA / 2) * self.error)


class NamedTest(NamedTuple):
    name: str
    source: str = ""  # whom to cite for it


class Difference(NamedTuple):
    difference: float
    ci_low: float = np.nan
    ci_high: float = np.nan
    test: NamedTest = NamedTest("")
    statistic: float = np.nan
    p: float = np.nan
    why_untested: str = ""

    @classmethod
    def untested(cls, difference: float, reason: str) -> "Difference":
        return cls(difference, why_untested=reason)


IDENTICAL = Difference(0.0, 0.0, 0.0, statistic=0.0, p=1.0, why_untested="identical scores")


def plain_spread(values: Vector) -> Spread:
    return Spread(values.std(ddof=1) / np.sqrt(len(values)), len(values) - 1)


def corrected_spread(values: Vector, test_to_train: float, disjoint_folds: float, units: int) -> Spread:
    """Nadeau and Bengio's error of a mean over folds, which allows for the training rows that they share.

    Repeats measure the spread between folds better, but test the same rows again. So they add degrees of freedom,
    up to the number of independent `units`, and count only as the `disjoint_folds` that they are worth.
    """
    variance = (1 / min(len(values), disjoint_folds) + test_to_train) * values.var(ddof=1)
    return Spread(np.sqrt(variance), max(min(len(values), units) - 1, 1))


def jackknife_spread(without_each: Vector, test_to_train: float) -> Spread:
    """The error of a score, from its values without each group, and with the same allowance for training."""
    freedom = len(without_each) - 1
    return Spread(np.sqrt(freedom * without_each.var() * (1 + test_to_train)), freedom)


def t_test(difference: float, spread: Spread, test: NamedTest) -> Difference:
    statistic = difference / spread.error
    p = 2 * stdtr(spread.freedom, -abs(statistic))
    return Difference(difference, difference - spread.margin, difference + spread.margin, test, statistic, p)


def mcnemar(only_a: int, only_b: int, rows: int) -> Difference:
    """The exact test on the rows that only one model got right, with Agresti and Min's interval."""
    p = min(1.0, 2 * bdtr(min(only_a, only_b), only_a + only_b, 0.5))
    centre = (only_a - only_b) / (rows + 2)
    margin = Z * np.sqrt((only_a + only_b + 1) / (rows + 2) - centre**2) / np.sqrt(rows + 2)
    difference = (only_a - only_b) / rows
    low, high = min(centre - margin, difference), max(centre + margin, difference)
    return Difference(difference, low, high, NamedTest("McNemar's exact test", "McNemar 1947"), min(only_a, only_b), p)


def wilson(share: float, count: float) -> tuple[float, float]:
    centre = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    margin = Z * np.sqrt(max(share * (1 - share), 0) / count + (Z / (2 * count)) ** 2) / (1 + Z**2 / count)
    return centre - margin, centre + margin


def holm(p: Vector, unlisted: int = 0) -> Vector:
    """Holm's adjustment. NaN stands for no test; `unlisted` tests belong to the family and count as p = 1."""
    order = np.argsort(p)
    tests = np.count_nonzero(~np.isnan(p)) + unlisted
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * (tests - np.arange(len(p)))))
    return adjusted


def friedman(ranks: Matrix) -> tuple[float, float]:
    """Friedman's statistic, corrected for ties, and its p-value, from ranks by dataset and model."""
    centred = ranks - (ranks.shape[1] + 1) / 2
    if not centred.any():
        return 0.0, 1.0
    statistic = (ranks.shape[1] - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum()
    return float(statistic), float(chdtrc(ranks.shape[1] - 1, statistic))

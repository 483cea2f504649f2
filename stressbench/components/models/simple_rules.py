"""The two kinds of rule that baselines choose from. Nearly every run fits some, and importing scikit-learn's would
take a third of a k-NN search on SWELL."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from stressbench.arrays import Labels, Matrix, Vector

MOST_STEPS, MOST_STEPS_IN_ALL = 32, 256
PENALTIES = (0.002, 0.02, 0.2)  # for each row


@dataclass(frozen=True, eq=False)
class Intervals:
    """A decision tree on one column: the mean of the truth's indicators between each pair of cuts."""

    cuts: Vector
    leaves: Matrix
    column: int = 0

    @classmethod
    def grow(cls, values: Vector, truth: Matrix, depth: int, column: int = 0) -> list[Self]:
        """The tree of each depth up to this one. Every leaf is cut where the variance falls most."""
        distinct, places = np.unique(values, return_inverse=True)
        # The last line counts the rows.
        running = np.zeros((truth.shape[1] + 1, len(distinct) + 1))
        centre = truth.mean(axis=0) if truth.shape[1] == 1 else 0
        running[:, 1:] = np.cumsum(
            [*(np.bincount(places, own) for own in (truth - centre).T), np.bincount(places)], axis=1
        )
        edges, trees = np.array([0, len(distinct)]), []
        for _ in range(depth):
            edges = np.union1d(edges, _best_cuts(running, edges))
            leaves, inner = np.diff(running[:, edges]).T, edges[1:-1]
            cuts = (distinct[inner - 1] + distinct[inner]) / 2
            trees.append(cls(cuts, centre + leaves[:, :-1] / leaves[:, -1:], column))
        return trees

    @classmethod
    def of_each_value(cls, values: Vector, truth: Matrix, column: int = 0) -> Self:
        """A leaf for each value, as codes need. One row of the overall mean in each keeps rare values modest."""
        distinct, places = np.unique(values, return_inverse=True)
        sums = np.column_stack([np.bincount(places, own) for own in truth.T]) + truth.mean(axis=0)
        return cls((distinct[:-1] + distinct[1:]) / 2, sums / (np.bincount(places) + 1)[:, None], column)

    def means(self, features: Matrix) -> Matrix:
        values = features[:, self.column] if len(self.cuts) else np.zeros(len(features))
        return self.leaves[np.searchsorted(self.cuts, values)]


def _best_cuts(running: Matrix, edges: Labels) -> Labels:
    """For each leaf, the place to cut. A leaf that cannot be cut, or is pure, gives its own edge."""
    sizes = np.diff(edges)
    left = running[:, :-1] - running[:, edges[:-1]].repeat(sizes, axis=1)
    right = running[:, edges[1:]].repeat(sizes, axis=1) - running[:, :-1]
    purity = (left[:-1] ** 2).sum(axis=0) / np.maximum(left[-1], 1) + (right[:-1] ** 2).sum(axis=0) / right[-1]
    # Not cutting stands first in its leaf, and so wins unless a cut gains more than rounding does.
    purity[edges[:-1]] *= 1 + 1e-12
    is_best = purity == np.maximum.reduceat(purity, edges[:-1]).repeat(sizes)
    return np.minimum.reduceat(np.where(is_best, np.arange(len(purity)), len(purity)), edges[:-1])


@dataclass(frozen=True, eq=False)
class SumOfSteps:
    """The truth's indicators as a sum of step functions, one of each column. It is fitted by ridge regression."""

    cuts: list[Vector]  # by column
    weights: Matrix
    intercepts: Vector

    @classmethod
    def fit(cls, features: Matrix, truth: Matrix) -> Iterator[Self]:
        """One for each of the penalties."""
        count = int(np.clip(MOST_STEPS_IN_ALL // features.shape[1], 1, MOST_STEPS))
        cuts = [_even_cuts(column, count) for column in features.T]
        steps = _steps(features, cuts)
        means = steps.mean(axis=0)
        steps -= means
        gram, moments = steps.T @ steps, steps.T @ truth
        for penalty in PENALTIES:
            weights = np.linalg.solve(gram + penalty * len(steps) * np.eye(len(gram)), moments)
            yield cls(cuts, weights.astype(float), truth.mean(axis=0) - means @ weights)

    def means(self, features: Matrix) -> Matrix:
        means = _steps(features, self.cuts) @ self.weights + self.intercepts
        if means.shape[1] == 1:
            return means
        shares = np.maximum(means, 1e-6)
        return shares / shares.sum(axis=1, keepdims=True)


def _even_cuts(values: Vector, count: int) -> Vector:
    distinct = np.unique(values)[:-1]
    return distinct if len(distinct) <= count else np.unique(np.quantile(values, np.arange(1, count + 1) / (count + 1)))


def _steps(features: Matrix, cuts: list[Vector]) -> Matrix:
    return np.hstack([column[:, None] > own for column, own in zip(features.T, cuts, strict=True)]).astype(float)

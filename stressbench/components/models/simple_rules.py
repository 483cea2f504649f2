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
    """A decision tree on one column: the class shares between each pair of cuts."""

    cuts: Vector
    shares: Matrix
    column: int = 0

    @classmethod
    def grow(cls, values: Vector, labels: Labels, n_classes: int, depth: int, column: int = 0) -> list[Self]:
        """The tree of each depth up to this one. Every leaf is cut where the Gini impurity falls most."""
        distinct, places = np.unique(values, return_inverse=True)
        counts = np.bincount(labels * len(distinct) + places, minlength=n_classes * len(distinct))
        running = np.zeros((n_classes, len(distinct) + 1))
        running[:, 1:] = counts.reshape(n_classes, -1).cumsum(axis=1)
        edges, trees = np.array([0, len(distinct)]), []
        for _ in range(depth):
            edges = np.union1d(edges, _best_cuts(running, edges))
            leaves, inner = np.diff(running[:, edges]).T, edges[1:-1]
            cuts = (distinct[inner - 1] + distinct[inner]) / 2
            trees.append(cls(cuts, leaves / leaves.sum(axis=1, keepdims=True), column))
        return trees

    def predict_proba(self, features: Matrix) -> Matrix:
        values = features[:, self.column] if len(self.cuts) else np.zeros(len(features))
        return self.shares[np.searchsorted(self.cuts, values)]


def _best_cuts(running: Matrix, edges: Labels) -> Labels:
    """For each leaf, the place to cut. A leaf that cannot be cut, or is pure, gives its own edge."""
    sizes = np.diff(edges)
    left = running[:, :-1] - running[:, edges[:-1]].repeat(sizes, axis=1)
    right = running[:, edges[1:]].repeat(sizes, axis=1) - running[:, :-1]
    purity = (left**2).sum(axis=0) / np.maximum(left.sum(axis=0), 1) + (right**2).sum(axis=0) / right.sum(axis=0)
    # Not cutting stands first in its leaf, and so wins unless a cut gains more than rounding does.
    purity[edges[:-1]] *= 1 + 1e-12
    is_best = purity == np.maximum.reduceat(purity, edges[:-1]).repeat(sizes)
    return np.minimum.reduceat(np.where(is_best, np.arange(len(purity)), len(purity)), edges[:-1])


@dataclass(frozen=True, eq=False)
class SumOfSteps:
    """Each class's share as a sum of step functions, one of each column. It is fitted by ridge regression."""

    cuts: list[Vector]  # by column
    weights: Matrix
    intercepts: Vector

    @classmethod
    def fit(cls, features: Matrix, labels: Labels, n_classes: int) -> Iterator[Self]:
        """One for each of the penalties."""
        count = int(np.clip(MOST_STEPS_IN_ALL // features.shape[1], 1, MOST_STEPS))
        cuts = [_even_cuts(column, count) for column in features.T]
        steps, truth = _steps(features, cuts), np.eye(n_classes)[labels]
        means = steps.mean(axis=0)
        steps -= means
        gram, moments = steps.T @ steps, steps.T @ truth
        for penalty in PENALTIES:
            weights = np.linalg.solve(gram + penalty * len(steps) * np.eye(len(gram)), moments)
            yield cls(cuts, weights.astype(float), truth.mean(axis=0) - means @ weights)

    def predict_proba(self, features: Matrix) -> Matrix:
        shares = np.maximum(_steps(features, self.cuts) @ self.weights + self.intercepts, 1e-6)
        return shares / shares.sum(axis=1, keepdims=True)


def _even_cuts(values: Vector, count: int) -> Vector:
    distinct = np.unique(values)[:-1]
    return distinct if len(distinct) <= count else np.unique(np.quantile(values, np.arange(1, count + 1) / (count + 1)))


def _steps(features: Matrix, cuts: list[Vector]) -> Matrix:
    return np.hstack([column[:, None] > own for column, own in zip(features.T, cuts, strict=True)]).astype(float)

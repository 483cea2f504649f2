"""Nearest-neighbour voting that does not depend on the order of the training rows.

The j-th vote of a row goes to the classes of all the training rows at its j-th smallest distance, in equal
parts. Without ties that is the usual vote; with them, it is the mean over every way of breaking them.
A continuous target has no classes, and its votes are the rows' numbers.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stressbench.arrays import Labels, Matrix, Rows

# Distances this close, in relative terms, differ only by the rounding that scaling brings.
TIE_TOLERANCE = 1e-12
SHARE_DECIMALS = 14
BLOCK_CELLS = 2**17
FEWEST_TO_SORT = 2000


class Voting(NamedTuple):
    neighbours: int
    by_distance: bool


class NeighbourIndex:
    def __init__(self, features: Matrix, labels: Labels, n_classes: int, norm: float, brute: bool) -> None:
        self.features, self.labels = np.ascontiguousarray(features), labels
        self.n_classes, self.norm, self.brute = n_classes, norm, brute
        if brute:
            from sklearn.neighbors import NearestNeighbors

            self._index = NearestNeighbors(algorithm="brute", p=norm).fit(self.features)
        else:
            self._index = _tree(self.features)

    def poll(self, queries: Matrix, votes: Collection[Voting], threads: int = 1) -> dict[Voting, Matrix]:
        """Each query's class shares, or its one number, under each way of voting."""
        # Neighbours come back sorted by distance, so one query at the largest k serves every smaller one.
        depth = max(vote.neighbours for vote in votes)
        shares = {vote: np.empty((len(queries), self.n_classes or 1)) for vote in votes}
        # Queries that lie close together walk the same branches, which halves the time on a large table.
        order = np.arange(len(queries)) if self.brute or len(queries) < FEWEST_TO_SORT else _tree(queries).indices
        for block in (order[part] for part in _blocks(len(queries), depth)):
            distances, ballots = self._ballots(queries[block], depth, threads)
            with np.errstate(divide="ignore"):
                # As in scikit-learn, neighbours at distance zero take all the weight.
                closeness = np.where(distances[0] == 0, distances == 0, 1 / distances)
            for by_distance in {vote.by_distance for vote in votes}:
                tally, total = np.zeros(ballots.shape[1:]), np.zeros(ballots.shape[2])
                for place, ballot in enumerate(ballots):
                    tally += ballot * closeness[place] if by_distance else ballot
                    total += closeness[place] if by_distance else 1
                    if (vote := Voting(place + 1, by_distance)) in shares:
                        # Shared votes that add up to the same must be equal, so that the first class wins.
                        means = (tally / tally.sum(axis=0)).round(SHARE_DECIMALS) if self.n_classes else tally / total
                        shares[vote][block] = means.T
        return shares

    def _ballots(self, queries: Matrix, depth: int, threads: int) -> tuple[Matrix, np.ndarray]:
        """The distances (place × query), and the class shares (place × class × query)."""
        distances, rows = self._nearest(queries, depth + 1, threads)
        labels = self.labels[rows.T[:depth]][:, None]
        ballots = (labels == np.arange(self.n_classes)[:, None]).astype(float) if self.n_classes else labels
        tied = _ties(distances).any(axis=1)
        if tied.any():
            # Where ties are wide, as with questionnaires, most queries are copies of a few.
            distinct, copies = np.unique(queries[tied], axis=0, return_inverse=True)
            ballots[:, :, tied] = self._tied_ballots(distinct, depth, 2 * depth + 2, threads)[copies].transpose(1, 2, 0)
        return np.ascontiguousarray(distances.T[:depth]), ballots

    def _tied_ballots(self, queries: Matrix, depth: int, reach: int, threads: int) -> np.ndarray:
        """The class shares (query × place × class), looking further until the last tie is seen whole."""
        ballots = np.empty((len(queries), depth, self.n_classes or 1))
        unfinished = np.zeros(len(queries), dtype=bool)
        for block in _blocks(len(queries), reach):
            distances, rows = self._nearest(queries[block], reach, threads)
            ranks = np.pad(np.cumsum(~_ties(distances), axis=1), [(0, 0), (1, 0)])
            groups = ranks + reach * np.arange(len(ranks))[:, None]
            ballots[block] = self._means(groups.ravel(), self.labels[rows].ravel())[groups[:, :depth]]
            unfinished[block] = ranks[:, depth - 1] == ranks[:, -1]
        if unfinished.any() and reach < len(self.labels):
            ballots[unfinished] = self._tied_ballots(queries[unfinished], depth, 4 * reach, threads)
        return ballots

    def _means(self, groups: Labels, labels: Labels) -> Matrix:
        """Each group's class shares, or its mean."""
        sizes = np.maximum(np.bincount(groups), 1)[:, None]
        if not self.n_classes:
            return np.bincount(groups, labels)[:, None] / sizes
        counts = np.bincount(groups * self.n_classes + labels, minlength=len(sizes) * self.n_classes)
        return counts.reshape(-1, self.n_classes) / sizes

    def _nearest(self, queries: Matrix, count: int, threads: int) -> tuple[Matrix, Rows]:
        count = min(count, len(self.labels))
        if not self.brute:
            distances, rows = self._index.query(queries, count, p=self.norm, workers=threads)
            return distances.reshape(-1, count), rows.reshape(-1, count)
        rows = self._index.kneighbors(queries, count, return_distance=False)
        # scikit-learn's distances come from dot products, which keep too few digits to show a tie.
        distances = np.array([np.linalg.norm(self.features[row] - queries, self.norm, axis=1) for row in rows.T]).T
        order = np.argsort(distances, axis=1, kind="stable")
        return np.take_along_axis(distances, order, axis=1), np.take_along_axis(rows, order, axis=1)


def _tree(points: Matrix) -> Any:
    from scipy.spatial import cKDTree

    # Compact nodes gain nothing on real rows, and slow down queries far from the data, such as LIME's.
    return cKDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)


def _ties(distances: Matrix) -> np.ndarray:
    """Whether each distance equals the next."""
    return distances[:, :-1] >= distances[:, 1:] * (1 - TIE_TOLERANCE)


def _blocks(length: int, width: int) -> list[slice]:
    size = max(1, BLOCK_CELLS // width)
    return [slice(start, start + size) for start in range(0, length, size)]


@dataclass(frozen=True)
class NeighbourRegressor:
    index: NeighbourIndex
    vote: Voting

    def predict(self, features: Matrix) -> Labels:
        return self.index.poll(features, [self.vote])[self.vote][:, 0]

    def stored(self) -> dict[str, Any]:
        rows = {name: getattr(self.index, name) for name in ("features", "labels", "n_classes", "norm")}
        return {"model": "knn", **rows, **self.vote._asdict()}


class NeighbourClassifier(NeighbourRegressor):
    @property
    def classes_(self) -> Labels:
        return np.arange(self.index.n_classes)

    def predict_proba(self, features: Matrix) -> Matrix:
        return self.index.poll(features, [self.vote])[self.vote]

    def predict(self, features: Matrix) -> Labels:
        return self.predict_proba(features).argmax(axis=1)


def voters(index: NeighbourIndex, vote: Voting) -> NeighbourRegressor:
    return (NeighbourClassifier if index.n_classes else NeighbourRegressor)(index, vote)

"""The scores to beat: what can be had without reading any signal."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from stressbench.arrays import Labels, Matrix, Vector
from stressbench.components.models import Model, Prediction, Workspace, models
from stressbench.datasets.dataset import Dataset
from stressbench.errors import UserError
from stressbench.tables.columns import Column


@dataclass(frozen=True, eq=False)
class Intervals:
    """A decision tree on one feature: the class shares between each pair of cuts.

    Every run fits some, and importing scikit-learn's tree would take a third of a k-NN search on SWELL.
    """

    cuts: Vector
    shares: Matrix

    @classmethod
    def grow(cls, values: Vector, labels: Labels, n_classes: int, depth: int) -> Self:
        """Cut where the Gini impurity falls most, `depth` times over."""
        distinct, places = np.unique(values, return_inverse=True)
        counts = np.bincount(labels * len(distinct) + places, minlength=n_classes * len(distinct))
        running = np.pad(counts.reshape(n_classes, -1).cumsum(axis=1, dtype=float), [(0, 0), (1, 0)])
        edges = [0, len(distinct)]
        for _ in range(depth):
            cuts = (_best_cut(running, low, high) for low, high in pairwise(edges))
            edges = sorted({*edges, *cuts})
        inner = np.array(edges[1:-1], dtype=np.intp)
        leaves = np.diff(running[:, edges]).T
        return cls((distinct[inner - 1] + distinct[inner]) / 2, leaves / leaves.sum(axis=1, keepdims=True))

    @property
    def classes_(self) -> Labels:
        return np.arange(self.shares.shape[1])

    def predict_proba(self, features: Matrix) -> Matrix:
        values = features[:, 0] if len(self.cuts) else np.zeros(len(features))
        return self.shares[np.searchsorted(self.cuts, values)]

    def predict(self, features: Matrix) -> Labels:
        return self.predict_proba(features).argmax(axis=1)


def _best_cut(running: Matrix, low: int, high: int) -> int:
    left = running[:, low + 1 : high] - running[:, [low]]
    right = running[:, [high]] - running[:, low + 1 : high]
    if high - low < 2 or np.count_nonzero(running[:, high] - running[:, low]) < 2:
        return low
    purity = (left**2).sum(axis=0) / left.sum(axis=0) + (right**2).sum(axis=0) / right.sum(axis=0)
    return low + 1 + int(purity.argmax())


@models.register("majority")
class Majority(Model):
    """Always the most frequent class of the training rows. Every run includes it."""

    baseline = "names the most frequent class"
    threaded = True

    def columns(self, dataset: Dataset) -> list[Column]:
        return []

    def fit(self, work: Workspace) -> Intervals:
        counts = np.bincount(work.labels, minlength=len(work.classes))
        return Intervals(np.empty(0), counts[None] / counts.sum())

    def predict(self, work: Workspace) -> Prediction:
        # Class shares rise in the folds that test on less of a class, and would rank the pooled rows backwards.
        labels, n_classes = super().predict(work).labels, len(work.classes)
        return Prediction(labels, np.full((len(labels), n_classes), 1 / n_classes))


@models.register("time_only")
class TimeOnly(Model):
    """A small decision tree that sees only the elapsed time. Every run with `time` includes it."""

    baseline = "sees only the time"
    reads_context = True
    threaded = True

    max_depth: Annotated[int, Field(ge=1, le=12)] = 3

    def columns(self, dataset: Dataset) -> list[Column]:
        if dataset.time is None:
            raise UserError("`time_only` needs times. Name the dataset's `time` column.")
        return [Column("time", dataset.time)]

    def fit(self, work: Workspace) -> Intervals:
        return Intervals.grow(work.features[:, 0], work.labels, len(work.classes), self.max_depth)


def baselines(dataset: Dataset) -> dict[str, Model]:
    names = [dataset.target.baseline, *(["time_only"] if dataset.time is not None else [])]
    return {name: models.parse({"type": name, "preprocess": {"scale": "none"}}) for name in names}


BASELINES = [model.type for model in (Majority, TimeOnly)]

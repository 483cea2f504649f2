"""Rankings that a cleverer one has to beat."""

import numpy as np

from stressbench.arrays import Labels, Matrix, Vector
from stressbench.components.selectors import Selector, selectors


@selectors.register("correlation")
class Correlation(Selector):
    """Rank features by their absolute Pearson correlation with a class, taking the class where it is largest."""

    def scores(self, features: Matrix, labels: Labels, seed: int) -> Vector:
        members = (labels == np.unique(labels)[:, None]).astype(float)
        members -= members.mean(axis=1, keepdims=True)
        # Shifting by one of its own values leaves a constant column exactly zero.
        centred = features - features[0]
        centred -= centred.mean(axis=0)
        with np.errstate(invalid="ignore"):
            norms = np.outer(np.linalg.norm(members, axis=1), np.linalg.norm(centred, axis=0))
            return np.abs(members @ centred / norms).max(axis=0)


@selectors.register("random")
class Random(Selector):
    """Rank features at random, anew in each fold."""

    takes_gaps = True

    def scores(self, features: Matrix, labels: Labels, seed: int) -> Vector:
        return np.random.default_rng(seed).random(features.shape[1:])

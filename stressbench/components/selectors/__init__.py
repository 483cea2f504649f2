"""Selectors rank features on the training rows, and keep the best."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

from stressbench.arrays import Labels, Matrix, Rows, Vector
from stressbench.registry import Component, Registry


class Selector(Component):
    k: PositiveInt = 10
    """How many features to keep."""

    #: Parameters that only `keep` reads. Selectors that differ in nothing else share one ranking.
    cutoffs: ClassVar[frozenset[str]] = frozenset({"k"})
    #: Modules that are imported before the clock starts.
    imports: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def scores(self, features: Matrix, labels: Labels, seed: int) -> Vector:
        """A score for each feature; higher is better, and NaN is worst."""

    def keep(self, scores: Vector, names: Sequence[str]) -> Rows:
        """The positions of the features to keep, best first. Ties go to the earlier column."""
        return np.argsort(-scores, kind="stable")[: self.k]


selectors: Registry[Selector] = Registry("selector", __name__)

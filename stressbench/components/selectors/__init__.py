"""Selectors rank features on the training rows, and keep the best."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

from stressbench.arrays import Labels, Matrix, Rows, Vector
from stressbench.errors import UserError, under
from stressbench.registry import Component, Registry
from stressbench.settings import Name, OneOrMore, Settings
from stressbench.tables.columns import Column
from stressbench.tables.names import matching


class Swap(Settings):
    k: PositiveInt
    """How many of the kept features come from these columns."""
    features: OneOrMore[Name]
    """The other factors, as names or patterns."""


class Selector(Component):
    k: PositiveInt = 10
    """How many features to keep."""
    swap: Swap | None = None
    """Give the last places to the best of some other columns, which compete only with each other."""

    #: Parameters that only `keep` reads. Selectors that differ in nothing else share one ranking.
    cutoffs: ClassVar[frozenset[str]] = frozenset({"k", "swap"})
    #: Modules that are imported before the clock starts.
    imports: ClassVar[tuple[str, ...]] = ()
    #: Whether it can rank a feature with missing values, as `impute: none` leaves them.
    takes_gaps: ClassVar[bool] = False

    @abstractmethod
    def scores(self, features: Matrix, labels: Labels, seed: int) -> Vector:
        """A score for each feature; higher is better, and NaN is worst. See `are_classes` for the labels."""

    def keep(self, scores: Vector, columns: Sequence[str]) -> Rows:
        """The positions of the features to keep, best first, given the column of each. Ties go to the earlier."""
        order = np.argsort(-scores, kind="stable")
        if self.swap is None:
            return order[: self.k]
        is_other = np.isin(columns, matching(self.swap.features, columns))[order]
        return np.concatenate([order[~is_other][: self.k - self.swap.k], order[is_other][: self.swap.k]])

    def check(self, columns: Sequence[Column]) -> None:
        """Raise a `UserError` where these columns cannot fill the places."""
        width = sum(column.width for column in columns)
        if self.k > width:
            raise UserError(f"cannot keep {self.k} features out of {width}. Write `k: {width}` or less.", at=("k",))
        if self.swap is None:
            return
        with under("swap", "features"):
            others = matching(self.swap.features, [column.name for column in columns])
        other_width = sum(column.width for column in columns if column.name in others)
        least, most = self.k - (width - other_width), min(self.k, other_width)
        if not least <= self.swap.k <= most:
            raise UserError(
                f"with {other_width} features to swap in and {width - other_width} others, {self.swap.k} of "
                f"{self.k} cannot be swapped. Write a number from {max(least, 1)} to {most}.",
                at=("swap", "k"),
            )


selectors: Registry[Selector] = Registry("selector", __name__)


def are_classes(labels: Labels) -> bool:
    """Classes are whole numbers, and a continuous target's labels are floats."""
    return labels.dtype.kind != "f"

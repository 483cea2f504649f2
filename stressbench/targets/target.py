"""What every kind of target is. Labels are in its own coding everywhere, and only it knows the user's words."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Mask, Matrix
from stressbench.errors import UserError
from stressbench.settings import Cell
from stressbench.targets.answers import Answers, Prediction

Kind: TypeAlias = Literal["classes", "ordinal", "continuous"]
WITH_CLASSES: frozenset[Kind] = frozenset({"classes", "ordinal"})
ORDERED: frozenset[Kind] = frozenset({"ordinal", "continuous"})
EVERY_KIND = WITH_CLASSES | ORDERED
_IN_WORDS = {"classes": "classes", "ordinal": "ordered classes", "continuous": "continuous numbers"}


@dataclass(frozen=True)
class Target(ABC):
    name: str
    classes: tuple[Cell, ...] = ()
    positive: int | None = None  # the class that counts as a detection
    spread: float = 1.0  # the standard deviation of a continuous target
    order: tuple[Cell, ...] = ()  # the levels that the config lists, also those without a row

    kind: ClassVar[Kind]
    #: Whether its labels run from low to high.
    is_ordered: ClassVar[bool] = False
    #: The model that reads nothing, and that every run includes.
    baseline: ClassVar[str]

    @abstractmethod
    def default_metrics(self, labels: Labels, has_repeats: bool = False) -> list[str]:
        """`has_repeats` says that people have several rows each."""

    @abstractmethod
    def strata(self, labels: Labels) -> Labels:
        """For each row, the group that every fold should have its share of."""

    def strata_names(self, labels: Labels) -> list[Cell]:
        return list(self.classes)

    @abstractmethod
    def indicators(self, labels: Labels) -> Matrix:
        """The labels in a form that can be averaged: a column for each class, or the number itself."""

    @abstractmethod
    def from_means(self, means: Matrix) -> Prediction:
        """The reverse of `indicators`."""

    @abstractmethod
    def means(self, prediction: Prediction) -> Matrix:
        """A prediction in the form of `indicators`."""

    def outputs(self, fitted: Any, features: Matrix) -> Matrix:
        """`means` of a fitted model's prediction."""
        return self.means(self.predict(fitted, features))

    def smoothed(self, prediction: Prediction, smooth: Callable[[Matrix], Matrix]) -> Prediction:
        return self.from_means(smooth(self.means(prediction)))

    def agree(self, first: Labels, second: Labels) -> Mask:
        """For each row, whether two predictions are the same but for rounding."""
        return np.asarray(first == second)

    def require(self, kinds: Collection[Kind], what: str, instead: str = "") -> None:
        """Refuse something that takes only these kinds of target."""
        if self.kind not in kinds:
            takes = " or ".join(
                _IN_WORDS[kind] for kind in sorted(kinds) if kind != "ordinal" or "classes" not in kinds
            )
            fix = (
                instead
                or f"Remove it, or write `target: {{type: {'cut' if self.kind == 'continuous' else max(kinds)}, ...}}`."
            )
            raise UserError(f"{what} needs {takes}, and {self.name!r} holds {_IN_WORDS[self.kind]}. {fix}")

    @abstractmethod
    def is_covered_by(self, answers: Answers) -> bool:
        """Whether a score on these rows alone means the same as one on all rows."""

    @abstractmethod
    def rankings(self, answers: Answers) -> tuple[Matrix, Matrix]:
        """The truth and the model's scores, in matching columns. A model has skill if they rise together."""

    @abstractmethod
    def describe(self, labels: Labels) -> str: ...

    @abstractmethod
    def decode(self, labels: Labels) -> Any:
        """A column in the user's own words."""

    @abstractmethod
    def encode(self, column: pd.Series) -> Labels: ...

    @abstractmethod
    def predict(self, fitted: Any, features: Matrix) -> Prediction:
        """Ask a fitted model that has scikit-learn's interface."""

    @abstractmethod
    def columns(self, prediction: Prediction) -> dict[str, Any]:
        """The prediction as `predictions.parquet` and `predict` write it."""

    @abstractmethod
    def prediction_in(self, rows: pd.DataFrame) -> Prediction:
        """The reverse of `columns`."""

    @abstractmethod
    def right_and_wrong(self) -> tuple[Answers, Answers]:
        """Made-up answers that are all right, and some that are all wrong. They show which way a metric points."""

    def answers(self, true: Labels, prediction: Prediction, subjects: Labels | None = None) -> Answers:
        return Answers(true, prediction.labels, prediction.scores, len(self.classes), self.positive, subjects=subjects)

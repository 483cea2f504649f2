"""What every kind of target is. Labels are in its own coding everywhere, and only it knows the user's words."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from stressbench.arrays import Labels, Matrix
from stressbench.settings import Cell
from stressbench.targets.answers import Answers, Prediction


@dataclass(frozen=True)
class Target(ABC):
    name: str
    classes: tuple[Cell, ...] = ()
    positive: int | None = None  # the class that counts as a detection

    #: The model that reads nothing, and that every run includes.
    baseline: ClassVar[str]

    @abstractmethod
    def default_metrics(self, labels: Labels) -> list[str]: ...

    @abstractmethod
    def strata(self, labels: Labels) -> Labels:
        """For each row, the group that every fold should have its share of."""

    @abstractmethod
    def is_covered_by(self, labels: Labels) -> bool:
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
    def smoothed(self, prediction: Prediction, smooth: Callable[[Matrix], Matrix]) -> Prediction: ...

    @abstractmethod
    def columns(self, prediction: Prediction) -> dict[str, Any]:
        """The prediction as `predictions.parquet` and `predict` write it."""

    @abstractmethod
    def prediction_in(self, rows: pd.DataFrame) -> Prediction:
        """The reverse of `columns`."""

    @abstractmethod
    def right_and_wrong(self) -> tuple[Answers, Answers]:
        """Made-up answers that are all right, and some that are all wrong. They show which way a metric points."""

    def answers(self, true: Labels, prediction: Prediction) -> Answers:
        return Answers(true, prediction.labels, prediction.scores, len(self.classes), self.positive)

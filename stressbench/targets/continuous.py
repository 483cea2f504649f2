"""A target that is a number, such as a questionnaire's total or a rating. Its labels are the numbers themselves."""

from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Mask, Matrix, Vector
from stressbench.settings import Cell
from stressbench.targets.answers import Answers, Prediction, holds_few_people
from stressbench.targets.target import Kind, Target

STRATA = 4
FEWEST_ROWS_TO_SCORE = 5
# Two predictions that differ by this share of the labels' standard deviation differ only by rounding.
ROUNDING = 1e-3


class Continuous(Target):
    kind: ClassVar[Kind] = "continuous"
    is_ordered = True
    baseline = "mean"

    def default_metrics(self, labels: Labels, has_repeats: bool = False) -> list[str]:
        return ["mae", "rmse", "r2", "spearman", *(["between_r", "within_r"] if has_repeats else [])]

    def strata(self, labels: Labels) -> Labels:
        return np.searchsorted(_edges(labels), labels, side="right")

    def strata_names(self, labels: Labels) -> list[Cell]:
        return list(band_names(_edges(labels).tolist()))

    def is_covered_by(self, answers: Answers) -> bool:
        return len(answers.true) >= FEWEST_ROWS_TO_SCORE and np.ptp(answers.true) > 0 and not holds_few_people(answers)

    def rankings(self, answers: Answers) -> tuple[Matrix, Matrix]:
        return answers.true[:, None], answers.predicted[:, None]

    def describe(self, labels: Labels) -> str:
        return (
            f"Target: {self.name}, from {labels.min():g} to {labels.max():g}, "
            f"with a mean of {labels.mean():.4g} and a standard deviation of {self.spread:.3g}."
        )

    def decode(self, labels: Labels) -> Any:
        return labels

    def encode(self, column: pd.Series) -> Labels:
        return column.to_numpy(dtype=float)

    def predict(self, fitted: Any, features: Matrix) -> Prediction:
        said = np.asarray(fitted.predict(features), dtype=float).reshape(len(features))
        if not np.isfinite(said).all():
            raise ValueError("it predicts values that are not finite. Scale the features.")
        return Prediction(said)

    def indicators(self, labels: Labels) -> Matrix:
        return labels[:, None]

    def from_means(self, means: Matrix) -> Prediction:
        return Prediction(means[:, 0])

    def means(self, prediction: Prediction) -> Matrix:
        return prediction.labels[:, None]

    def agree(self, first: Labels, second: Labels) -> Mask:
        return np.abs(first - second) <= ROUNDING * self.spread

    def columns(self, prediction: Prediction) -> dict[str, Any]:
        return {"predicted": prediction.labels}

    def prediction_in(self, rows: pd.DataFrame) -> Prediction:
        return Prediction(self.encode(rows["predicted"]))

    def right_and_wrong(self) -> tuple[Answers, Answers]:
        true, people = np.linspace(1, 10, 30), np.arange(30) // 5
        return self.answers(true, Prediction(true), people), self.answers(true, Prediction(true[::-1]), people)


def _edges(labels: Labels) -> Vector:
    """Where the quarters begin. Ties make fewer, and none is empty."""
    edges = np.unique(np.quantile(labels, np.arange(1, STRATA) / STRATA, method="higher"))
    return edges[edges > labels.min()] if edges.max() > labels.min() else np.unique(labels)[1:2]


def band_names(starts: list[float]) -> list[str]:
    """For the bands that begin at these numbers, and for the one below them."""
    between = [f"{low:g} to below {high:g}" for low, high in pairwise(starts)]
    return [f"below {starts[0]:g}", *between, f"{starts[-1]:g} or more"]

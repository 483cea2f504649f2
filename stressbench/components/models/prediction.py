"""What a fitted model is, and what it may add to the run folder."""

from collections.abc import Sequence
from typing import Protocol

import pandas as pd

from stressbench.arrays import Labels, Matrix, Vector


class Classifier(Protocol):
    """A fitted model with scikit-learn's interface, which for classes has `classes_` too.

    `predict_proba` and `decision_function` are used if present.
    """

    def predict(self, features: Matrix) -> Labels: ...


def learning_curve(**measures: Sequence[float] | Vector) -> dict[str, pd.DataFrame]:
    """The `details` of a model that learns in epochs: measures of its training rows after each."""
    table = pd.DataFrame(measures)
    table.insert(0, "epoch", table.index + 1)
    return {"epochs": table}

"""What a fitted model is, and what it says about test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Matrix, Vector


class Classifier(Protocol):
    """A fitted scikit-learn-style classifier. `predict_proba` and `decision_function` are used if present."""

    @property
    def classes_(self) -> Labels: ...

    def predict(self, features: Matrix) -> Labels: ...


@dataclass(frozen=True, eq=False)
class Prediction:
    """Matrices have a column for every class of the dataset, also those absent from the training rows."""

    labels: Labels
    probabilities: Matrix | None = None
    margins: Matrix | None = None  # for models that rank rows but give no probabilities
    details: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # further tables for the run folder

    @property
    def scores(self) -> Matrix | None:
        return self.margins if self.probabilities is None else self.probabilities

    @classmethod
    def from_probabilities(cls, probabilities: Matrix) -> Self:
        return cls(probabilities.argmax(axis=1), probabilities)

    @classmethod
    def of(cls, classifier: Any, features: Matrix, n_classes: int) -> Self:
        labels = np.asarray(classifier.predict(features), dtype=np.intp)
        if hasattr(classifier, "predict_proba"):
            probabilities = np.zeros((len(labels), n_classes))
            probabilities[:, classifier.classes_] = classifier.predict_proba(features)
            return cls(labels, probabilities)
        if hasattr(classifier, "decision_function"):
            found = classifier.decision_function(features)
            margins = np.full((len(labels), n_classes), -np.inf)
            margins[:, classifier.classes_] = np.column_stack([-found, found]) if found.ndim == 1 else found
            return cls(labels, margins=margins)
        return cls(labels)


def learning_curve(**measures: Sequence[float] | Vector) -> dict[str, pd.DataFrame]:
    """The `details` of a model that learns in epochs: measures of its training rows after each."""
    table = pd.DataFrame(measures)
    table.insert(0, "epoch", table.index + 1)
    return {"epochs": table}

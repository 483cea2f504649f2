"""What a model says about some rows, and the same beside the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Mask, Matrix, Rows, Vector

Counts = np.ndarray  # ... × true class × predicted class
FEWEST_PEOPLE_TO_SCORE = 20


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

    def take(self, rows: Rows | slice) -> Self:
        probabilities, margins = (part if part is None else part[rows] for part in (self.probabilities, self.margins))
        return type(self)(self.labels[rows], probabilities, margins)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The rows of all the parts. Where only some have a kind of score, the others' rows get NaN."""

        def join(matrices: list[Matrix | None]) -> Matrix | None:
            width = next((matrix.shape[1] for matrix in matrices if matrix is not None), 0)
            pairs = zip(parts, matrices, strict=True)
            filled = [np.full((len(part.labels), width), np.nan) if own is None else own for part, own in pairs]
            return np.concatenate(filled) if width else None

        labels = np.concatenate([part.labels for part in parts])
        return cls(labels, join([part.probabilities for part in parts]), join([part.margins for part in parts]))


@dataclass(frozen=True, eq=False)
class Answers:
    """True and predicted labels of some rows, and each class's score where the model gives one.

    For a continuous target, the labels are its numbers and there are no classes.
    """

    true: Labels
    predicted: Labels
    scores: Matrix | None
    n_classes: int
    positive: int | None
    weights: Vector | None = None  # how much each row counts, where not all count the same
    subjects: Labels | None = None
    numbers: Vector | None = None  # what each class is worth, where classes are ordered
    places: Vector | None = None  # and its place in their order

    @property
    def values(self) -> tuple[Vector, Vector]:
        """The truth and the predictions as numbers."""
        return (
            (self.true, self.predicted)
            if self.numbers is None
            else (self.numbers[self.true], self.numbers[self.predicted])
        )

    @cached_property
    def counts(self) -> Counts:
        n = self.n_classes
        return np.bincount(self.true * n + self.predicted, self.weights, n * n).reshape(n, n).astype(float)

    def take(self, rows: Rows | Mask | slice) -> Self:
        by_row: dict[str, Any] = {
            name: getattr(self, name) for name in ("true", "predicted", "scores", "weights", "subjects")
        }
        return replace(self, **{name: own[rows] for name, own in by_row.items() if own is not None})


def varies_within(labels: Labels, subjects: Labels) -> bool:
    """Whether at least two people have labels that change."""
    one_label = np.zeros(subjects.max() + 1, dtype=labels.dtype)
    one_label[subjects] = labels
    return bool(np.count_nonzero(np.bincount(subjects, labels != one_label[subjects])) > 1)


def holds_few_people(answers: Answers) -> bool:
    """Several ratings each from so few lack much of the differences between people."""
    people = 0 if answers.subjects is None else np.count_nonzero(np.bincount(answers.subjects))
    return bool(0 < people < min(FEWEST_PEOPLE_TO_SCORE, len(answers.true)))

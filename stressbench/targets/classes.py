"""A target of classes, which are coded by their position."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Matrix
from stressbench.settings import Cell
from stressbench.tables.coded import Coded
from stressbench.tables.names import plain
from stressbench.tables.numbers import is_number
from stressbench.targets.answers import Answers, Prediction, holds_few_people
from stressbench.targets.target import Kind, Target

_SCORE_PREFIXES = {"probabilities": "p", "margins": "margin"}
# Classes are uneven where the largest is this many times the smallest.
UNEVEN_RATIO = 1.5


def are_uneven(labels: Labels) -> bool:
    counts = np.unique(labels, return_counts=True)[1]
    return bool(counts.max() > UNEVEN_RATIO * counts.min())


class Classes(Target):
    kind: ClassVar[Kind] = "classes"
    baseline = "majority"

    @classmethod
    def named(cls, name: str, classes: Sequence[Cell], positive: Cell | None) -> Self:
        return cls(name, tuple(classes), None if positive is None else classes.index(positive))

    def default_metrics(self, labels: Labels, has_repeats: bool = False) -> list[str]:
        return [*(["balanced_accuracy"] if are_uneven(labels) else []), "accuracy", "f1", "mcc"]

    def strata(self, labels: Labels) -> Labels:
        return labels

    def is_covered_by(self, answers: Answers) -> bool:
        return bool(np.bincount(answers.true, minlength=len(self.classes)).all())

    def rankings(self, answers: Answers) -> tuple[Matrix, Matrix]:
        one_hot = np.eye(len(self.classes))
        has_scores = answers.scores is not None and not np.isnan(answers.scores).any()
        scores = answers.scores if answers.scores is not None and has_scores else one_hot[answers.predicted]
        # Of two classes, each ranks the rows as the other does, backwards.
        chosen = slice(1 if len(self.classes) == 2 else 0, None)
        return one_hot[:, chosen][answers.true], scores[:, chosen]

    def describe(self, labels: Labels) -> str:
        counts = zip(self.classes, np.bincount(labels), strict=True)
        return f"Classes: {', '.join(f'{name} ({count:,})' for name, count in counts)}."

    def decode(self, labels: Labels) -> Any:
        return Coded(labels, self.classes).column()

    def encode(self, column: pd.Series) -> Labels:
        return Coded.of(column, self.classes).codes

    def predict(self, fitted: Any, features: Matrix) -> Prediction:
        return Prediction.of(fitted, features, len(self.classes))

    def indicators(self, labels: Labels) -> Matrix:
        return np.eye(len(self.classes))[labels]

    def from_means(self, means: Matrix) -> Prediction:
        return Prediction.from_probabilities(means)

    def means(self, prediction: Prediction) -> Matrix:
        return self.indicators(prediction.labels) if prediction.probabilities is None else prediction.probabilities

    def outputs(self, fitted: Any, features: Matrix) -> Matrix:
        # This asks the model once, where `predict` asks for its labels and then for its scores.
        if hasattr(fitted, "predict_proba"):
            return fitted.predict_proba(features) @ self.indicators(fitted.classes_)
        return self.indicators(fitted.predict(features))

    def columns(self, prediction: Prediction) -> dict[str, Any]:
        columns = {"predicted": self.decode(prediction.labels)}
        for kind, prefix in _SCORE_PREFIXES.items():
            if (scores := getattr(prediction, kind)) is not None:
                columns |= {f"{prefix}_{name}": own for name, own in zip(self.classes, scores.T, strict=True)}
        return columns

    def prediction_in(self, rows: pd.DataFrame) -> Prediction:
        scores = {}
        for kind, prefix in _SCORE_PREFIXES.items():
            names = [f"{prefix}_{name}" for name in self.classes]
            # The columns are empty for a model that gives the other kind of score.
            if names[0] in rows and not np.isnan(rows[names[0]].iloc[0]):
                scores[kind] = rows[names].to_numpy()
        return Prediction(self.encode(rows["predicted"]), **scores)

    def right_and_wrong(self) -> tuple[Answers, Answers]:
        count = len(self.classes)
        true = np.arange(10 * count) % count
        people = np.argsort(np.argsort(true + np.arange(len(true)) % 7, kind="stable")) // 5
        shares = 0.9 * np.eye(count) + 0.1 / count
        right, wrong = (Prediction.from_probabilities(shares[said]) for said in (true, (true + 1) % count))
        return self.answers(true, right, people), self.answers(true, wrong, people)


class Ordinal(Classes):
    """Classes from the lowest to the highest."""

    kind: ClassVar[Kind] = "ordinal"
    is_ordered = True

    def default_metrics(self, labels: Labels, has_repeats: bool = False) -> list[str]:
        return ["qwk", "mae", "spearman", *(["between_r", "within_r"] if has_repeats else []), "accuracy"]

    def rankings(self, answers: Answers) -> tuple[Matrix, Matrix]:
        scores = answers.scores
        are_shares = scores is not None and np.allclose(scores.sum(axis=1), 1) and scores.min() >= 0
        said = scores @ np.arange(len(self.classes)) if scores is not None and are_shares else answers.predicted
        return answers.true[:, None].astype(float), said[:, None].astype(float)

    def is_covered_by(self, answers: Answers) -> bool:
        return super().is_covered_by(answers) and not holds_few_people(answers)

    def answers(self, true: Labels, prediction: Prediction, subjects: Labels | None = None) -> Answers:
        words, order = ([plain(name) for name in own] for own in (self.classes, self.order or self.classes))
        places = np.array([order.index(word) for word in words], dtype=float)
        numbers = np.array(words, dtype=float) if all(map(is_number, words)) else places
        # Codes that do not rise with the order are only names.
        numbers = numbers if (np.diff(numbers) > 0).all() else places
        return replace(super().answers(true, prediction, subjects), numbers=numbers, places=places)

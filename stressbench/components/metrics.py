"""Metrics. Whether one is defined on a set of rows depends on their true labels alone; if not, it is NaN."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from stressbench.arrays import Mask, Vector
from stressbench.registry import Component, Registry
from stressbench.targets.answers import Answers, Counts
from stressbench.targets.target import Target

__all__ = ["Answers", "CountMetric", "Metric", "metrics"]

WHOLE = (slice(None),)


class Metric(Component):
    #: Where a plug-in leaves this unset, it is found by scoring right and wrong answers.
    higher_is_better: ClassVar[bool | None] = None
    #: The lowest and the highest possible score.
    bounds: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    #: Whether it is undefined without a `positive` class, and whether it changes with one.
    needs_positive: ClassVar[bool] = False
    uses_positive: ClassVar[bool] = False
    #: Whether it is the share of rows that are right, so that McNemar's test applies.
    counts_correct_rows: ClassVar[bool] = False
    #: Whether `score` heeds `answers.weights`. If not, it is given rows that are repeated in proportion.
    takes_weights: ClassVar[bool] = False

    @abstractmethod
    def score(self, answers: Answers) -> float: ...

    def weighted_score(self, answers: Answers) -> float:
        if answers.weights is None or self.takes_weights:
            return self.score(answers)
        times = np.diff(np.round(np.cumsum(answers.weights / answers.weights.min())), prepend=0).astype(int)
        return self.score(replace(answers, weights=None).take(np.repeat(np.arange(len(times)), times)))

    def by_chance(self, answers: Answers, parts: Sequence[slice] = WHOLE) -> float:
        """The score of the same answers, had they nothing to do with the truth within each of these parts."""
        rng, rows = np.random.default_rng(0), np.arange(len(answers.true))
        shuffled = answers.take(np.concatenate([rng.permutation(rows[part]) for part in parts]))
        return self.weighted_score(replace(shuffled, true=answers.true, weights=answers.weights))

    def observations(self, answers: Answers) -> float:
        """How many coin tosses a score on these independent rows is as sure as."""
        return len(answers.true)

    def sign(self, target: Target) -> int:
        """Multiplied by this, a better score is a higher one."""
        if self.higher_is_better is not None:
            return 1 if self.higher_is_better else -1
        right, wrong = map(self.score, target.right_and_wrong())
        return -1 if right < wrong else 1


metrics: Registry[Metric] = Registry("metric", __name__)


class CountMetric(Metric):
    """A metric of the confusion matrix alone, so that many matrices can be scored at once."""

    takes_weights = True

    @abstractmethod
    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray: ...

    def score(self, answers: Answers) -> float:
        return float(self.of_counts(answers.counts, answers.positive))

    def by_chance(self, answers: Answers, parts: Sequence[slice] = WHOLE) -> float:
        margins = (_margins(answers.take(part).counts) for part in parts)
        counts = np.sum([np.outer(true, predicted) / true.sum() for _, true, predicted in margins], axis=0)
        return float(self.of_counts(counts, answers.positive))


class ShareMetric(CountMetric):
    higher_is_better = True
    bounds = (0.0, 1.0)


def _ratio(part: np.ndarray, whole: np.ndarray, otherwise: float) -> np.ndarray:
    return np.divide(part, whole, out=np.full(np.shape(part), otherwise), where=whole > 0)


def _margins(counts: Counts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each class: its correct rows, its true rows and its predicted rows."""
    return np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(axis=-1), counts.sum(axis=-2)


def _rows_if_even(answers: Answers) -> float:
    """Where every class counts the same, a score is only as sure as its rarest classes allow."""
    counts = np.unique(answers.true, return_counts=True)[1]
    return float(len(counts) ** 2 / (1 / counts).sum())


@metrics.register("accuracy")
class Accuracy(ShareMetric):
    """The share of rows labelled correctly."""

    counts_correct_rows = True

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        correct, true, _ = _margins(counts)
        return _ratio(correct.sum(axis=-1), true.sum(axis=-1), np.nan)


@metrics.register("mcc")
class Mcc(ShareMetric):
    """Matthews' correlation. Undefined with one true class; 0 for constant predictions."""

    bounds = (-1.0, 1.0)

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        correct, true, predicted = _margins(counts)
        total = true.sum(axis=-1)
        covariance = correct.sum(axis=-1) * total - (true * predicted).sum(axis=-1)
        # In this form, weighted counts give exactly 0 for a single class.
        true_spread, predicted_spread = (
            (own * (own.sum(axis=-1, keepdims=True) - own)).sum(axis=-1) for own in (true, predicted)
        )
        return np.where(true_spread > 0, _ratio(covariance, np.sqrt(true_spread * predicted_spread), 0.0), np.nan)

    def observations(self, answers: Answers) -> float:
        return _rows_if_even(answers)


def class_scores(counts: Counts, quantity: str) -> np.ndarray:
    """Each class's precision, recall or f1; NaN for a class that has no true row."""
    correct, true, predicted = _margins(counts)
    whole = {"precision": predicted, "recall": true, "f1": (true + predicted) / 2}[quantity]
    return np.where(true > 0, _ratio(correct, whole, 0.0), np.nan)


class MacroAverage(ShareMetric):
    quantity: ClassVar[str]

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        weights = self.weigh(counts.sum(axis=-1))
        total = np.nansum(class_scores(counts, self.quantity) * weights, axis=-1)
        return _ratio(total, weights.sum(axis=-1), np.nan)

    def weigh(self, true_rows: np.ndarray) -> np.ndarray:
        return np.sign(true_rows)

    def observations(self, answers: Answers) -> float:
        return _rows_if_even(answers)


class WeightedAverage(MacroAverage):
    def weigh(self, true_rows: np.ndarray) -> np.ndarray:
        return true_rows


class OfPositiveClass(ShareMetric):
    needs_positive = True
    quantity: ClassVar[str]

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        return class_scores(counts, self.quantity)[..., positive]

    def observations(self, answers: Answers) -> float:
        return float((answers.true == answers.positive).sum())


@metrics.register("precision")
class Precision(MacroAverage):
    """Precision, averaged over the classes that the true labels hold."""

    quantity = "precision"


@metrics.register("precision_weighted")
class WeightedPrecision(WeightedAverage):
    """Precision, averaged over classes by their number of true rows."""

    quantity = "precision"


@metrics.register("precision_binary")
class BinaryPrecision(OfPositiveClass):
    """Precision of the `positive` class."""

    quantity = "precision"


@metrics.register("recall")
class Recall(MacroAverage):
    """Recall, averaged over the classes that the true labels hold."""

    quantity = "recall"


@metrics.register("recall_weighted")
class WeightedRecall(WeightedAverage):
    """Recall, averaged over classes by their number of true rows."""

    quantity = "recall"


@metrics.register("recall_binary")
class BinaryRecall(OfPositiveClass):
    """Recall of the `positive` class."""

    quantity = "recall"


@metrics.register("f1")
class F1(MacroAverage):
    """F1, averaged over the classes that the true labels hold."""

    quantity = "f1"


@metrics.register("f1_weighted")
class WeightedF1(WeightedAverage):
    """F1, averaged over classes by their number of true rows."""

    quantity = "f1"


@metrics.register("f1_binary")
class BinaryF1(OfPositiveClass):
    """F1 of the `positive` class."""

    quantity = "f1"


@metrics.register("balanced_accuracy")
class BalancedAccuracy(Recall):
    """Another name for `recall`."""


@metrics.register("sensitivity")
class Sensitivity(BinaryRecall):
    """Another name for `recall_binary`."""


@metrics.register("specificity")
class Specificity(ShareMetric):
    """The share of the other classes' rows that are not labelled `positive`."""

    needs_positive = True

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        correct, true, predicted = _margins(counts)
        negatives = true.sum(axis=-1) - true[..., positive]
        return 1 - _ratio((predicted - correct)[..., positive], negatives, np.nan)

    def observations(self, answers: Answers) -> float:
        return float((answers.true != answers.positive).sum())


@metrics.register("roc_auc")
class RocAuc(Metric):
    """Area under the ROC curve of the `positive` class, or else the mean of each true class against the rest."""

    higher_is_better = True
    bounds = (0.0, 1.0)
    uses_positive = True
    takes_weights = True

    def score(self, answers: Answers) -> float:
        scores = np.eye(answers.n_classes)[answers.predicted] if answers.scores is None else answers.scores
        classes = np.unique(answers.true) if answers.positive is None else [answers.positive]
        weights = np.ones(len(scores)) if answers.weights is None else answers.weights
        return float(np.mean([_area(answers.true == label, scores[:, label], weights) for label in classes]))

    def by_chance(self, answers: Answers, parts: Sequence[slice] = WHOLE) -> float:
        return 0.5 if len(parts) == 1 else super().by_chance(answers, parts)

    def observations(self, answers: Answers) -> float:
        return _rows_if_even(answers)


def _area(is_positive: Mask, scores: Vector, weights: Vector) -> float:
    """The chance that a positive row outscores a negative one, with ties counting half."""
    if is_positive.all() or not is_positive.any():
        return np.nan
    beaten = share_below(scores, weights * ~is_positive)
    return float(np.clip(np.average(beaten[is_positive], weights=weights[is_positive]), 0, 1))


def share_below(scores: Vector, weights: Vector) -> Vector:
    """For each score, the share of all the weight that lies below it, with ties counting half."""
    places = np.unique(scores, return_inverse=True)[1]
    tied = np.bincount(places, weights)
    return ((tied.cumsum() - tied / 2) / tied.sum())[places]

"""Metrics. Whether one is defined on a set of rows depends on their true labels alone; if not, it is NaN."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from stressbench.arrays import Mask, Vector
from stressbench.registry import Component, Registry
from stressbench.targets.answers import Answers, Counts
from stressbench.targets.target import Target

__all__ = ["Answers", "CountMetric", "Metric", "metrics"]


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

    @abstractmethod
    def score(self, answers: Answers) -> float: ...

    def sign(self, target: Target) -> int:
        """Multiplied by this, a better score is a higher one."""
        if self.higher_is_better is not None:
            return 1 if self.higher_is_better else -1
        right, wrong = map(self.score, target.right_and_wrong())
        return -1 if right < wrong else 1


metrics: Registry[Metric] = Registry("metric", __name__)


class CountMetric(Metric):
    """A metric of the confusion matrix alone, so that many matrices can be scored at once."""

    @abstractmethod
    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray: ...

    def score(self, answers: Answers) -> float:
        return float(self.of_counts(answers.counts, answers.positive))


class ShareMetric(CountMetric):
    higher_is_better = True
    bounds = (0.0, 1.0)


def _ratio(part: np.ndarray, whole: np.ndarray, otherwise: float) -> np.ndarray:
    return np.divide(part, whole, out=np.full(np.shape(part), otherwise), where=whole > 0)


def _margins(counts: Counts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each class: its correct rows, its true rows and its predicted rows."""
    return np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(axis=-1), counts.sum(axis=-2)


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
        true_spread = total**2 - (true**2).sum(axis=-1)
        predicted_spread = total**2 - (predicted**2).sum(axis=-1)
        return np.where(true_spread > 0, _ratio(covariance, np.sqrt(true_spread * predicted_spread), 0.0), np.nan)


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


class WeightedAverage(MacroAverage):
    def weigh(self, true_rows: np.ndarray) -> np.ndarray:
        return true_rows


class OfPositiveClass(ShareMetric):
    needs_positive = True
    quantity: ClassVar[str]

    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray:
        return class_scores(counts, self.quantity)[..., positive]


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


@metrics.register("roc_auc")
class RocAuc(Metric):
    """Area under the ROC curve of the `positive` class, or else the mean of each true class against the rest."""

    higher_is_better = True
    bounds = (0.0, 1.0)
    uses_positive = True

    def score(self, answers: Answers) -> float:
        scores = np.eye(answers.n_classes)[answers.predicted] if answers.scores is None else answers.scores
        classes = np.unique(answers.true) if answers.positive is None else [answers.positive]
        return float(np.mean([_area(answers.true == label, scores[:, label]) for label in classes]))


def _area(is_positive: Mask, scores: Vector) -> float:
    """The chance that a positive row outscores a negative one, with ties counting half."""
    positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    if len(positives) == 0 or len(negatives) == 0:
        return np.nan
    below, not_above = (
        np.searchsorted(negatives, positives),
        np.searchsorted(negatives, positives, side="right"),
    )
    return float((below + not_above).mean() / 2 / len(negatives))

"""Metrics. Whether one is defined on a set of rows depends on their true labels alone; if not, it is NaN."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from stressbench.arrays import Labels, Vector
from stressbench.errors import UserError
from stressbench.registry import Component, Registry
from stressbench.targets.answers import Answers, Counts
from stressbench.targets.target import EVERY_KIND, WITH_CLASSES, Kind, Target

__all__ = ["Answers", "CountMetric", "Metric", "metrics"]

# Chance is measured on shuffled rows, about this many in all.
SHUFFLED_ROWS, MOST_SHUFFLES = 5000, 20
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
    #: Whether it is a mean over rows, and so means the same on any fold.
    is_row_mean: ClassVar[bool] = False
    #: Whether a fold holds too little for it, so that all folds are always scored together.
    is_pooled: ClassVar[bool] = False
    #: The kinds of target that it can score, and whether it reads `answers.subjects`.
    targets: ClassVar[frozenset[Kind]] = EVERY_KIND
    needs_subjects: ClassVar[bool] = False
    #: Whether `score` heeds `answers.weights`. If not, it is given rows that are repeated in proportion.
    takes_weights: ClassVar[bool] = False

    @abstractmethod
    def score(self, answers: Answers) -> float: ...

    def check(self, target: Target, has_subjects: bool) -> None:
        target.require(self.targets, f"`{self.type}`", "Choose another; `stressbench list metric` shows them.")
        if self.needs_subjects and not has_subjects:
            raise UserError(f"`{self.type}` needs to know whose each row is. Name the dataset's `subject`.")

    def weighted_score(self, answers: Answers) -> float:
        if answers.weights is None or self.takes_weights:
            return self.score(answers)
        times = np.diff(np.round(np.cumsum(answers.weights / answers.weights.min())), prepend=0).astype(int)
        return self.score(replace(answers, weights=None).take(np.repeat(np.arange(len(times)), times)))

    def by_chance(self, answers: Answers, parts: Sequence[slice] = WHOLE) -> float:
        """The score of the same answers, had they nothing to do with the truth within each of these parts."""
        rng, rows = np.random.default_rng(0), np.arange(len(answers.true))
        scores = []
        for _ in range(min(1 + SHUFFLED_ROWS // len(rows), MOST_SHUFFLES)):
            said = answers.take(np.concatenate([rng.permutation(rows[part]) for part in parts]))
            scores.append(self.weighted_score(replace(answers, predicted=said.predicted, scores=said.scores)))
        return float(np.mean(scores))

    def without_each(self, answers: Answers, groups: Labels, count: int) -> Vector:
        """The score without each of these groups of rows in turn."""
        kept = (answers.take(groups != group) for group in range(count))
        return np.array([self.weighted_score(own) if len(own.true) else np.nan for own in kept])

    def with_more_of_the_worst(self, answers: Answers, units: Labels, share: float) -> float:
        """The score, were this share of new units like the worst. Only errors without a bound need to know."""
        return self.weighted_score(answers)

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

    targets = WITH_CLASSES
    takes_weights = True

    @abstractmethod
    def of_counts(self, counts: Counts, positive: int | None) -> np.ndarray: ...

    def score(self, answers: Answers) -> float:
        return float(self.of_counts(answers.counts, answers.positive))

    def by_chance(self, answers: Answers, parts: Sequence[slice] = WHOLE) -> float:
        margins = (class_margins(answers.take(part).counts) for part in parts)
        counts = np.sum([np.outer(true, predicted) / true.sum() for _, true, predicted in margins], axis=0)
        return float(self.of_counts(counts, answers.positive))

    def without_each(self, answers: Answers, groups: Labels, count: int) -> Vector:
        n = answers.n_classes
        cells = (groups * n + answers.true) * n + answers.predicted
        own = np.bincount(cells, answers.weights, count * n * n).reshape(count, n, n)
        # Rounding would leave a trace of a class that the group took with it.
        return self.of_counts((own.sum(axis=0) - own).round(9).astype(float), answers.positive)


def class_margins(counts: Counts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each class: its correct rows, its true rows and its predicted rows."""
    return np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(axis=-1), counts.sum(axis=-2)


def share_below(scores: Vector, weights: Vector) -> Vector:
    """For each score, the share of all the weight that lies below it, with ties counting half."""
    places = np.unique(scores, return_inverse=True)[1]
    tied = np.bincount(places, weights)
    return ((tied.cumsum() - tied / 2) / tied.sum())[places]

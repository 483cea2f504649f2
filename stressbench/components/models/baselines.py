"""The scores to beat: what can be had without reading any signal."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from stressbench.arrays import Labels, Matrix, Rows, Vector
from stressbench.components.metrics import Metric, metrics
from stressbench.components.models import Model, Prediction, Workspace, inner_splits, models
from stressbench.components.models.simple_rules import Intervals, SumOfSteps
from stressbench.datasets.dataset import Dataset
from stressbench.errors import UserError
from stressbench.tables.columns import Column

INNER_FOLDS = 3
MOST_ROWS = 10_000  # to choose a rule on
# How far decisions allow for the classes' shares: not at all, half way, or fully.
ALLOWANCES = (0.0, 0.5, 1.0)


@dataclass(frozen=True, eq=False)
class Decided:
    """A rule, and the weight that its decisions give each class."""

    rule: Intervals | SumOfSteps
    weights: Vector

    @property
    def classes_(self) -> Labels:
        return np.arange(len(self.weights))

    def predict_proba(self, features: Matrix) -> Matrix:
        return self.rule.predict_proba(features)

    def predict(self, features: Matrix) -> Labels:
        return (self.predict_proba(features) * self.weights).argmax(axis=1)


@models.register("majority")
class Majority(Model):
    """Always the most frequent class of the training rows. Every run includes it."""

    baseline = "names the most frequent class"
    threaded = True

    def columns(self, dataset: Dataset) -> list[Column]:
        return []

    def fit(self, work: Workspace) -> Decided:
        counts = np.bincount(work.labels, minlength=len(work.classes))
        return Decided(Intervals(np.empty(0), counts[None] / counts.sum()), np.ones(len(counts)))

    def predict(self, work: Workspace) -> Prediction:
        # Class shares rise in the folds that test on less of a class, and would rank the pooled rows backwards.
        labels, n_classes = super().predict(work).labels, len(work.classes)
        return Prediction(labels, np.full((len(labels), n_classes), 1 / n_classes))


class Rival(Model):
    """The best simple rule on some columns: a small tree on one, or a sum of steps in all. Inner folds choose it."""

    reads_context = True
    threaded = True
    #: What to say where the dataset has nothing for it to read.
    needs: ClassVar[str]

    max_depth: Annotated[int, Field(ge=1, le=12)] = 6
    """The deepest tree to try."""
    metric: Annotated[Metric, metrics] | None = None
    """The metric that its decisions are fitted for. By default, the run's first."""

    @classmethod
    @abstractmethod
    def readable(cls, dataset: Dataset) -> list[Column]: ...

    def columns(self, dataset: Dataset) -> list[Column]:
        if not (columns := self.readable(dataset)):
            raise UserError(f"`{self.type}` needs {self.needs}")
        return columns

    def fit(self, work: Workspace) -> Decided:
        features, labels, n_classes = work.features, work.labels, len(work.classes)
        # A column with two values gives one cut, which the sum of steps has too.
        graded = [at for at, own in enumerate(features.T) if ((own > own.min()) & (own < own.max())).any()]
        tested, said = [], []
        for train, test in _inner_parts(work):
            rules = self._rules(features[train], labels[train], n_classes, graded)
            tested.append(labels[test])
            said.append(np.array([rule.predict_proba(features[test]) for rule in rules]))
        true, shares = np.concatenate(tested), np.concatenate(said, axis=1)
        best = int(((shares - np.eye(n_classes)[true]) ** 2).sum(axis=(1, 2)).argmin())
        rule: Intervals | SumOfSteps
        if best < len(graded) * self.max_depth:
            column, depth = graded[best // self.max_depth], best % self.max_depth + 1
            rule = Intervals.grow(features[:, column], labels, n_classes, depth, column)[-1]
        else:
            rows = _thinned(np.arange(len(labels)))
            rule = list(SumOfSteps.fit(features[rows], labels[rows], n_classes))[best - len(graded) * self.max_depth]
        return Decided(rule, self._weights(work, true, shares[best]))

    def _rules(
        self, features: Matrix, labels: Labels, n_classes: int, graded: list[int]
    ) -> Iterator[Intervals | SumOfSteps]:
        for column in graded:
            yield from Intervals.grow(features[:, column], labels, n_classes, self.max_depth, column)
        yield from SumOfSteps.fit(features, labels, n_classes)

    def _weights(self, work: Workspace, true: Labels, shares: Matrix) -> Vector:
        """Those with which the inner folds score best."""
        prevalence = np.maximum(np.bincount(work.labels, minlength=len(work.classes)), 1) / len(work.labels)
        options = [prevalence**-allowance for allowance in ALLOWANCES]
        if self.metric is None:
            return options[0]
        answers = (work.target.answers(true, Prediction((shares * own).argmax(axis=1), shares)) for own in options)
        scores = self.metric.sign(work.target) * np.array([self.metric.score(own) for own in answers])
        return options[int(np.nan_to_num(scores, nan=-np.inf).argmax())]


def _inner_parts(work: Workspace) -> list[tuple[Rows, Rows]]:
    try:
        parts = inner_splits(work, INNER_FOLDS)
    except UserError:  # there is one person to train on
        even, odd = np.arange(0, len(work.labels), 2), np.arange(1, len(work.labels), 2)
        parts = [(even, odd), (odd, even)]
    return [(_thinned(train), _thinned(test)) for train, test in parts]


def _thinned(rows: Rows) -> Rows:
    return rows if len(rows) <= MOST_ROWS else np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False)


@models.register("time_only")
class TimeOnly(Rival):
    """The best simple clock: the time since the visit's or the person's start, the hour, the weekday or the date."""

    baseline = "sees only the time"
    needs = "times. Name the dataset's `time` column."

    @classmethod
    def readable(cls, dataset: Dataset) -> list[Column]:
        return dataset.clocks


@models.register("quality_only")
class QualityOnly(Rival):
    """The best simple rule on where values are missing, and on the measures of signal quality."""

    baseline = "sees only gaps and signal quality"
    needs = "missing values, or columns under the dataset's `quality`."

    @classmethod
    def readable(cls, dataset: Dataset) -> list[Column]:
        return dataset.quality


@models.register("covariates_only")
class CovariatesOnly(Rival):
    """The best simple rule on the covariates, and on columns that look like sites."""

    baseline = "sees only the covariates"
    needs = "columns under the dataset's `covariates`."

    @classmethod
    def readable(cls, dataset: Dataset) -> list[Column]:
        return [own for own in (*dataset.covariates, *dataset.likely_sites) if not np.isnan(own.values).all()]


RIVALS: list[type[Rival]] = [TimeOnly, QualityOnly, CovariatesOnly]
BASELINES = [Majority.type, *(rival.type for rival in RIVALS)]


def with_baselines(own: Mapping[str, Model], dataset: Dataset, metric: Metric) -> dict[str, Model]:
    """The user's models, and then every baseline that has something to read."""
    names = [dataset.target.baseline, *(rival.type for rival in RIVALS if rival.readable(dataset))]
    added = {name: models.parse({"type": name, "preprocess": {"scale": "none"}}) for name in names if name not in own}
    return {
        label: model.updated({"metric": metric}) if isinstance(model, Rival) and model.metric is None else model
        for label, model in {**own, **added}.items()
    }

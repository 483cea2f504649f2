"""Each model's score on each split, with its interval."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from stressbench.arrays import Vector
from stressbench.components.metrics import Metric, metrics
from stressbench.engine.results import HeldOut, Results
from stressbench.evaluation.records import Finding, Leaderboard, Scale, Score, leaky_splits
from stressbench.evaluation.uncertainty import Estimate, Uncertainty
from stressbench.targets.target import Target


@dataclass(frozen=True, eq=False)
class ScoredSplit:
    """The models of one run on one split, by one metric. It need not be a metric that the run stored."""

    results: Results
    split: str
    metric: Metric
    folds: Uncertainty
    leaky: bool

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """The folds, pooled where one lacks a class. That depends on the true labels alone."""
        is_defined = not np.isnan(self._by_fold[self.models[0]]).all()
        are_alike = self.metric.is_row_mean or (self.folds.folds_are_whole and not self.metric.is_pooled)
        return self.folds if is_defined and are_alike else self.folds.pooled()

    @cached_property
    def people(self) -> Uncertainty:
        """The same, with every person weighing the same."""
        return self.uncertainty.by_person(self.results.held_out[self.models[0], self.split])

    @cached_property
    def sign(self) -> int:
        return self.metric.sign(self.results.manifest.target)

    @cached_property
    def models(self) -> list[str]:
        return [model for model, split in self.results.held_out if split == self.split]

    def estimate(self, model: str, uncertainty: Uncertainty | None = None) -> Estimate:
        key = model, uncertainty or self.uncertainty
        if key not in self._estimates:
            held_out = self.results.held_out[model, self.split]
            self._estimates[key] = key[1].score(held_out, self.metric, self._by_fold[model])
        return self._estimates[key]

    def largest_class(self, uncertainty: Uncertainty | None = None) -> Estimate:
        """The score of always answering the whole table's largest class.

        The `majority` baseline can fall far below it: with one label for each subject, leaving a subject out tips
        the training rows towards the other class.
        """
        held_out = self.results.held_out[self.models[0], self.split]
        largest = np.full(len(held_out.row), np.argmax(self.results.manifest.dataset.class_counts))
        answers = replace(held_out.answers, predicted=largest, scores=None)
        return (uncertainty or self.uncertainty).score(replace(held_out, answers=answers), self.metric)

    @cached_property
    def scores(self) -> dict[str, Score]:
        return {model: self._score(model) for model in self.models}

    @cached_property
    def leaderboard(self) -> Leaderboard:
        manifest = self.results.manifest
        scale = scale_of(self.metric, manifest.target)
        ranked = sorted(self.scores.values(), key=lambda score: scale.rank(score.by_person))
        ranking = tuple(score for score in ranked if not manifest.is_baseline(score.model))
        baselines = tuple(score for score in ranked if manifest.is_baseline(score.model))
        return Leaderboard(self.split, self.leaky, ranking, baselines)

    @cached_property
    def _estimates(self) -> dict[tuple[str, Uncertainty], Estimate]:
        return {}

    @cached_property
    def _by_fold(self) -> dict[str, Vector]:
        return {
            model: self.folds.by_fold(self.results.held_out[model, self.split], self.metric) for model in self.models
        }

    def _score(self, model: str) -> Score:
        by_fold, held_out = self._by_fold[model], self.results.held_out[model, self.split]
        defined = by_fold[~np.isnan(by_fold)]
        estimate = self.estimate(model)
        low, high = self.uncertainty.interval(estimate, self.metric, self.sign)
        return Score(
            model=model,
            split=self.split,
            metric=self.metric.type,
            mean=estimate.mean,
            std=float(defined.std(ddof=1)) if len(defined) > 1 else np.nan,
            ci_low=float(low),
            ci_high=float(high),
            pooled=float(by_fold[0] if len(by_fold) == 1 else self.metric.score(held_out.answers)),
            n_folds=len(defined),
            leaky=self.leaky,
            n_undefined=len(by_fold) - len(defined),
            max=float(defined.max()) if len(defined) else np.nan,
            is_pooled=self.uncertainty.is_pooled,
            by_person=estimate.mean
            if self.people.weights is None
            else self.people.mean(self.people.by_fold(held_out, self.metric)),
        )


def scale_of(metric: Metric, target: Target) -> Scale:
    lowest, highest = (bound if np.isfinite(bound) else np.nan for bound in metric.bounds)
    return Scale(metric.type, metric.sign(target) > 0, lowest, highest)


def scored_splits(results: Results, metric: Metric, findings: Sequence[Finding]) -> list[ScoredSplit]:
    splits, leaky = dict.fromkeys(split for _, split in results.held_out), leaky_splits(findings)
    return [ScoredSplit(results, one, metric, Uncertainty.of(results, one, findings), one in leaky) for one in splits]


def all_scores(splits: Iterable[ScoredSplit], others: Sequence[Metric]) -> Iterator[Score]:
    """By split and model, on the splits' own metric and then on the others."""
    for primary in splits:
        by_metric = [primary, *(replace(primary, metric=metric) for metric in others)]
        yield from (scored.scores[model] for model in primary.models for scored in by_metric)


def by_subject(held_out: HeldOut, metric: Metric) -> pd.Series:
    places = pd.Series(held_out.subject).groupby(held_out.subject).indices
    return pd.Series({code: metric.score(held_out.answers.take(own)) for code, own in places.items()})


def scores_by_subject(results: Results, model: str, split: str) -> tuple[Metric, pd.Series]:
    """On the primary metric, or on the target's own where that is undefined on single people or not installed."""
    manifest, held_out = results.manifest, results.held_out[model, split]
    for name in [manifest.metrics[0], *manifest.target.default_metrics(held_out.answers.true)]:
        if metrics.find(name) and not metrics.all()[name].is_pooled:
            metric = manifest.metric(name)
            if (scores := by_subject(held_out, metric)).count() > 1:
                break
    return metric, scores

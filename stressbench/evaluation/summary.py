"""Each model's score on each split, with its interval."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from stressbench.arrays import Vector
from stressbench.components.metrics import Metric, metrics
from stressbench.components.models.baselines import BASELINES
from stressbench.evaluation.uncertainty import Estimate, Uncertainty
from stressbench.runs.run import Run


@dataclass(frozen=True, eq=False)
class ScoredSplit:
    """The models of one run on one split, by one metric. It need not be a metric that the run stored."""

    run: Run
    split: str
    metric: Metric
    folds: Uncertainty

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """The folds, pooled where the metric is undefined on each. That depends on the true labels alone."""
        return self.folds.pooled() if np.isnan(self._by_fold(self.models[0])).all() else self.folds

    @property
    def measure(self) -> str:
        return f"{'pooled ' * self.uncertainty.is_pooled}{self.metric.type}"

    @property
    def models(self) -> list[str]:
        return [model for model, split in self.run.held_out if split == self.split]

    @property
    def leaky(self) -> bool:
        return self.split in self.run.leaky_splits

    def score(self, model: str, uncertainty: Uncertainty | None = None) -> Estimate:
        return (uncertainty or self.uncertainty).score(
            self.run.held_out[model, self.split], self.metric, self._by_fold(model)
        )

    def largest_class(self, uncertainty: Uncertainty | None = None) -> Estimate:
        """The score of always answering the whole table's largest class.

        The `majority` baseline can fall far below it: with one label for each subject, leaving a subject out tips
        the training rows towards the other class.
        """
        held_out = self.run.held_out[self.models[0], self.split]
        largest = np.full(len(held_out.row), np.argmax(self.run.manifest.dataset.class_counts))
        answers = replace(held_out.answers, predicted=largest, scores=None)
        return (uncertainty or self.uncertainty).score(replace(held_out, answers=answers), self.metric)

    def _by_fold(self, model: str) -> Vector:
        stored = self.run.folds_of[model, self.split].get(self.metric.type)
        if stored is None:
            return self.folds.by_fold(self.run.held_out[model, self.split], self.metric)
        return stored.to_numpy(dtype=float)

    def summary_row(self, model: str) -> dict[str, object]:
        score = self.score(model)
        by_fold = self._by_fold(model)
        defined = by_fold[~np.isnan(by_fold)]
        low, high = self.uncertainty.interval(score, self.metric)
        return {
            "model": model,
            "split": self.split,
            "metric": self.metric.type,
            "mean": defined.mean() if len(defined) else np.nan,
            "std": defined.std(ddof=1) if len(defined) > 1 else np.nan,
            "ci_low": low,
            "ci_high": high,
            "pooled": self.metric.score(self.run.held_out[model, self.split].answers),
            "n_folds": len(defined),
            "leaky": self.leaky,
            "n_undefined": len(by_fold) - len(defined),
            "max": defined.max() if len(defined) else np.nan,
        }


def scored_splits(run: Run, metric: Metric) -> list[ScoredSplit]:
    splits = dict.fromkeys(split for _, split in run.held_out)
    return [ScoredSplit(run, split, metric, Uncertainty.of(run, split)) for split in splits]


def summarise(run: Run) -> pd.DataFrame:
    wanted = [metrics.parse(name) for name in run.manifest.metrics]
    return pd.DataFrame(
        ScoredSplit(run, scored.split, metric, scored.folds).summary_row(model)
        for scored in scored_splits(run, wanted[0])
        for model in scored.models
        for metric in wanted
    )


def is_baseline(run: Run, model: str) -> bool:
    return run.manifest.models[model].type in BASELINES


def best_model(run: Run, split: str) -> str | None:
    """The leader on the primary metric, baselines aside. Pooled scores decide where no fold has one."""
    summary = run.summary
    rows = summary[(summary["split"] == split) & (summary["metric"] == run.manifest.metrics[0])].set_index("model")
    scores = rows["mean"].fillna(rows["pooled"]).dropna()
    own = scores[[not is_baseline(run, model) for model in scores.index]]
    return str(own.idxmax()) if len(own) else None

"""Each model's score on each split, with its interval."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stressbench.analysis.scheme import Scheme, Score
from stressbench.components.metrics import Metric, metrics
from stressbench.components.models.baselines import BASELINES
from stressbench.runs.run import Run


@dataclass(frozen=True, eq=False)
class Scored:
    """The models of one run on one split, by one metric. It need not be a metric that the run stored."""

    run: Run
    split: str
    metric: Metric
    scheme: Scheme

    @property
    def models(self) -> list[str]:
        return [model for model, split in self.run.held_out if split == self.split]

    @property
    def leaky(self) -> bool:
        return self.split in self.run.leaky_splits

    def score(self, model: str, scheme: Scheme | None = None) -> Score:
        stored = self.run.folds_of[model, self.split].get(self.metric.type)
        by_fold = None if stored is None else stored.to_numpy(dtype=float)
        return (scheme or self.scheme).score(self.run.held_out[model, self.split], self.metric, by_fold)

    def summary_row(self, model: str) -> dict[str, object]:
        score = self.score(model)
        defined = score.by_fold[~np.isnan(score.by_fold)]
        low, high = self.scheme.interval(score, self.metric)
        return {
            "model": model,
            "split": self.split,
            "metric": self.metric.type,
            "mean": score.mean,
            "std": defined.std(ddof=1) if len(defined) > 1 else np.nan,
            "ci_low": low,
            "ci_high": high,
            "pooled": self.metric.score(self.run.held_out[model, self.split].answers),
            "n_folds": len(defined),
            "leaky": self.leaky,
            "n_undefined": len(score.by_fold) - len(defined),
            "max": defined.max() if len(defined) else np.nan,
        }


def scored_splits(run: Run, metric: Metric) -> list[Scored]:
    splits = dict.fromkeys(split for _, split in run.held_out)
    return [Scored(run, split, metric, Scheme.of(run, split)) for split in splits]


def summarise(run: Run) -> pd.DataFrame:
    wanted = [metrics.parse(name) for name in run.manifest.metrics]
    return pd.DataFrame(
        Scored(run, scored.split, metric, scored.scheme).summary_row(model)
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

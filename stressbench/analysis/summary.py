"""Each model's score on each split."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from stressbench.analysis.corrected_t import Estimate, corrected_t
from stressbench.arrays import Vector
from stressbench.components.metrics import metrics
from stressbench.engine.plan import Plan
from stressbench.runs.run import Run


def leaky_splits(plan: Plan) -> set[str]:
    """The splits that have a person on both sides of a fold."""
    subjects = plan.dataset.subjects
    return {
        label
        for label, folds in plan.splits.items()
        if subjects and any(np.isin(subjects.codes[fold.test], subjects.codes[fold.train]).any() for fold in folds)
    }


def over_folds(values: Vector, folds: pd.DataFrame) -> Estimate:
    return corrected_t(values, folds["n_test"].sum() / folds["n_train"].sum(), folds["repeat"].nunique())


def summarise(run: Run, leaky: Collection[str]) -> pd.DataFrame:
    rows = []
    for (model, split), folds in run.folds.groupby(["model", "split"], sort=False):
        for metric in run.manifest.metrics:
            estimate = over_folds(folds[metric].to_numpy(), folds)
            rows.append(
                {
                    "model": model,
                    "split": split,
                    "metric": metric,
                    "mean": estimate.mean,
                    "std": folds[metric].std(),
                    "ci_low": estimate.ci_low,
                    "ci_high": estimate.ci_high,
                    "pooled": metrics.parse(metric).score(run.held_out[model, split].answers),
                    "n_folds": folds[metric].count(),
                    "leaky": split in leaky,
                    "n_undefined": folds[metric].isna().sum(),
                    "max": folds[metric].max(),
                }
            )
    return pd.DataFrame(rows)

"""Test the differences between models that were scored on the same folds."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from stressbench.analysis.summary import over_folds
from stressbench.arrays import Vector
from stressbench.errors import UserError, unknown
from stressbench.runs.run import Run

COLUMNS = [
    "split",
    "metric",
    "model_a",
    "model_b",
    "difference",
    "ci_low",
    "ci_high",
    "test",
    "statistic",
    "p",
]


def compare_runs(runs: Sequence[Run], metric: str) -> pd.DataFrame:
    """Every pair of models, within each group that shares rows, labels and folds."""
    groups: dict[tuple[str, str], dict[str, pd.DataFrame]] = {}
    for run in runs:
        manifest = run.manifest
        if metric not in manifest.metrics:
            raise UserError(f"{run.folder}: {unknown('metric', metric, manifest.metrics)}")
        for (model, split), folds in run.folds.groupby(["model", "split"], sort=False):
            group = groups.setdefault((manifest.dataset.rows_hash, manifest.splits[split].folds_hash), {})
            group[f"{run.folder.name}/{model}" if len(runs) > 1 else model] = folds
    return pd.concat([_compare_group(group, metric) for group in groups.values()], ignore_index=True)


def _compare_group(group: dict[str, pd.DataFrame], metric: str) -> pd.DataFrame:
    rows = []
    for (a, folds_a), (b, folds_b) in combinations(group.items(), 2):
        found = over_folds(folds_a[metric].to_numpy() - folds_b[metric].to_numpy(), folds_a)
        test = "none: too few folds" if np.isnan(found.p) else "corrected t-test"
        rows.append([folds_a["split"].iloc[0], metric, a, b, *found[:3], test, *found[3:]])
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(p_holm=holm(table["p"].to_numpy(dtype=float)))


def holm(p: Vector) -> Vector:
    order = np.argsort(p)
    tests = np.count_nonzero(~np.isnan(p))
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * (tests - np.arange(len(p)))))
    return adjusted

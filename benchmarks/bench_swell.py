"""The SWELL feature table, and a k-NN search on it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import stressbench
from benchmarks.measure import PEERS, Ratio, Timing, call, command, median_of, python
from stressbench.config.document import to_yaml
from stressbench.datasets.sources.swell import Swell
from stressbench.signals.swell_features import NAMES, WINDOW
from tests.oracles.swell import plain_features

PLAIN_WINDOWS = 1000
SCORE = "LF_HF"  # a feature that stands in for a rating
GRID = {"n_neighbors": [1, 3, 5, 7, 9, 11, 15, 21], "weights": ["uniform", "distance"]}


def ratios(scratch: Path) -> Iterator[Ratio]:
    stressbench.features("demo")  # compiles
    table = scratch / "swell.parquet"
    ours = command("features", "swell_knn", "--fresh", "--out", table)
    yield Ratio("SWELL table, 411,042 × 34", "numpy and scipy, extrapolated", plain_recipe(table), ours, 100)

    theirs = python(PEERS / "knn_grid.py", table)
    config = write_knn_config(table)
    ours = median_of(3, lambda: command("run", config, "--no-report", "--fresh", "--out", scratch / "knn"))
    accuracy = stressbench.load(scratch / "knn").summary["mean"].iloc[0]
    # The two draw different test rows; the tests compare predictions on the same ones.
    assert abs(accuracy - float(theirs.result.split()[1])) < 0.002
    yield Ratio("SWELL k-NN search, 16 candidates", "GridSearchCV(n_jobs=2)", theirs, ours, 8)

    theirs = python(PEERS / "knn_grid.py", table, SCORE)
    config = write_knn_config(table, target={"type": "continuous", "column": SCORE}, drop=["condition"])
    ours = median_of(3, lambda: command("run", config, "--no-report", "--fresh", "--out", scratch / "regression"))
    error = stressbench.load(scratch / "regression").summary["mean"].iloc[0]
    assert abs(error / float(theirs.result.split()[1]) - 1) < 0.1
    yield Ratio("The same search as a regression", "GridSearchCV(n_jobs=2)", theirs, ours, 8)


def write_knn_config(table: Path, **keys: object) -> Path:
    config = {
        "dataset": {"path": str(table), "target": "condition", "subject": "subject", "time": "time", **keys},
        "selector": {"type": "anova", "k": 3},
        "models": {"knn": {"type": "knn", "search": GRID}},
        "splits": {"paper": {"type": "holdout", "test_size": 0.2, "by": "row"}},
    }
    path = table.with_suffix(".yaml")
    path.write_text(to_yaml(config))
    return path


def plain_recipe(path: Path) -> Timing:
    """Time a sample of the windows, check them against ours, and scale up to all."""
    table = pd.read_parquet(path)
    sample = table.sample(PLAIN_WINDOWS, random_state=0)
    cohort = {series.subject: series for series in Swell().cohort()}
    windows = []
    for subject, time in zip(sample["subject"], sample["time"], strict=True):
        end = np.searchsorted(cohort[subject].seconds, time) + 1
        windows.append(cohort[subject].rr_ms[end - WINDOW : end])
    plain = call(lambda: [plain_features(window) for window in windows])
    np.testing.assert_allclose(sample[list(NAMES)], pd.DataFrame(plain.result), rtol=0, atol=1e-6)
    return Timing(plain.seconds * len(table) / PLAIN_WINDOWS)

"""The SWELL feature table, and a k-NN search on it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow import parquet

import stressbench
from benchmarks.measure import PEERS, Ratio, Timing, call, command, median_of, python
from stressbench.config.document import to_yaml
from stressbench.datasets.sources.swell import Swell
from stressbench.signals.swell_features import NAMES, WINDOW
from tests.oracles.swell import plain_features

PLAIN_WINDOWS = 1000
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

    yield regression("The same search, for one of its features as a number", table, "LF_HF")
    values = np.random.default_rng(0).normal(size=(400_000, 5))
    rows = pd.DataFrame(values[:, :4]).add_prefix("x").assign(score=values[:, :3].sum(axis=1) + values[:, 4])
    rows.to_parquet(simulated := scratch / "scores.parquet")
    yield regression("k-NN regression, 16 candidates, 400,000 simulated rows", simulated, "score")


def regression(job: str, table: Path, column: str) -> Ratio:
    theirs, out = python(PEERS / "knn_grid.py", table, column), table.with_suffix("")
    config = write_knn_config(table, {"type": "continuous", "column": column})
    ours = median_of(3, lambda: command("run", config, "--no-report", "--fresh", "--out", out))
    assert abs(stressbench.load(out).summary["mean"].iloc[0] / float(theirs.result.split()[1]) - 1) < 0.1
    return Ratio(job, "GridSearchCV(n_jobs=2)", theirs, ours, 8)


def write_knn_config(table: Path, target: object = "condition") -> Path:
    columns = parquet.read_schema(table).names
    roles = {role: role for role in ("subject", "time") if role in columns}
    drop = ["condition"] if target != "condition" and "condition" in columns else []
    config = {
        "dataset": {"path": str(table), "target": target, "drop": drop, **roles},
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

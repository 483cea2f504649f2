"""Ten times SWELL, and a thousand subjects left out one at a time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import stressbench
from benchmarks.bench_swell import write_knn_config
from benchmarks.measure import Ratio, Timing, call, command
from tests.cohorts import FEATURES, make_cohort, predictions_of, run_on

COPIES = 10


def ratios(scratch: Path) -> Iterator[Ratio]:
    table = stressbench.features("swell_knn")
    once, tenfold = (search(enlarged(table, copies), scratch / f"swell_x{copies}.parquet") for copies in (1, COPIES))
    yield Ratio("The k-NN search on 4.1 million rows", "15 × the same on SWELL", Timing(15 * once.seconds), tenfold, 1)

    cohort = make_cohort(subjects=1000, rows_each=40)
    plain = make_pipeline(StandardScaler(), KNeighborsClassifier())
    theirs = call(
        lambda: cross_val_predict(
            plain, cohort[FEATURES], cohort["label"], groups=cohort["subject"], cv=LeaveOneGroupOut(), n_jobs=2
        )
    )
    ours = call(lambda: run_on(cohort, ["knn"], splits=["loso"], jobs=2, out=scratch / "loso"))
    assert (predictions_of(ours.result, "knn").sort_values("row")["predicted"] == theirs.result).all()
    yield Ratio("k-NN, leaving out each of 1,000 subjects", "cross_val_predict(n_jobs=2)", theirs, ours)


def enlarged(table: pd.DataFrame, copies: int) -> pd.DataFrame:
    """Simulated further people: each copy's features are scaled by a few per cent, person by person."""
    rng, features = np.random.default_rng(0), table.columns[3:]
    people, names = pd.factorize(table["subject"])
    parts = [table]
    for copy in range(1, copies):
        scaled = table[features] * rng.normal(1, 0.03, (len(names), len(features)))[people]
        parts.append(table.assign(subject=table["subject"] + f"-{copy}", **scaled))
    return pd.concat(parts, ignore_index=True)


def search(table: pd.DataFrame, path: Path) -> Timing:
    table.to_parquet(path)
    return command("run", write_knn_config(path), "--no-report", "--fresh", "--out", path.with_suffix(""))

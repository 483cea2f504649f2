"""Small simulated tables, and short ways to run experiments on them."""

import numpy as np
import pandas as pd

import stressbench
from stressbench.datasets.source import datasets

FEATURES = ["a", "b", "c", "d"]


def make_cohort(subjects=6, rows_each=30, classes=("calm", "stress"), effect=1.5, individuality=0.5, seed=0):
    """Windows with personal baselines. The label shifts `a`, and `b` by half; `c` and `d` are noise."""
    rng = np.random.default_rng(seed)
    people = np.repeat(np.arange(subjects), rows_each)
    codes = np.concatenate([rng.permutation(np.arange(rows_each) % len(classes)) for _ in range(subjects)])
    values = rng.normal(size=(len(people), 4)) + individuality * rng.normal(size=(subjects, 4))[people]
    values += effect * np.outer(codes, [1, 0.5, 0, 0])
    roles = {
        "subject": [f"s{person}" for person in people],
        "time": 10.0 * np.tile(np.arange(rows_each), subjects),
        "label": np.array(classes)[codes],
    }
    return pd.DataFrame(roles | dict(zip(FEATURES, values.T, strict=True)))


def table_of(frame, **keys):
    """The `dataset` block for a frame, with the roles that its columns' names show."""
    return {"path": frame, "target": "label", **{role: role for role in ("subject", "time") if role in frame}, **keys}


def dataset_of(frame, **keys):
    return datasets.parse(table_of(frame, **keys)).load()


def run_on(frame, models, *, dataset=None, out="run", jobs=1, **keys):
    config = {"dataset": table_of(frame, **dataset or {}), "models": models, **keys}
    return stressbench.run(config, out=out, jobs=jobs, report=False)


def predictions_of(run, model, split=None):
    rows = run.predictions[run.predictions["model"] == model]
    return rows if split is None else rows[rows["split"] == split]


def score_of(run, model, split="kfold", metric="accuracy", statistic="mean"):
    return run.summary.set_index(["model", "split", "metric"]).loc[(model, split, metric), statistic]

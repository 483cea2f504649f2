"""Ding et al.'s classical experiment, and grids over the size of an ensemble."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV

import stressbench
from benchmarks.measure import PEERS, Ratio, call, command, python
from stressbench.config.document import to_yaml
from stressbench.datasets.sources.public_tables import SaYoPillow, StressLysis

SIZES = [50, 100, 150, 200, 250]


def ratios(scratch: Path) -> Iterator[Ratio]:
    yield classical_experiment(scratch)
    yield grid("random_forest", RandomForestClassifier, scratch)
    yield grid("gradient_boosting", GradientBoostingClassifier, scratch)


def classical_experiment(scratch: Path) -> Ratio:
    trees = {"n_estimators": 200, "max_depth": 50, "random_state": 0}
    members = {"forest": {"type": "random_forest", **trees}, "boosting": {"type": "gradient_boosting", **trees}}
    models = {
        "vote": {"type": "vote", "voting": "soft", "estimators": members},
        **members,
        "adaboost": {"type": "adaboost", "learning_rate": 0.2, **trees},
        "logistic": "logistic_regression",
        "svm": {"type": "svm", "kernel": "linear"},
    }
    splits = {"paper": "holdout", "10-fold": {"type": "kfold", "folds": 10}}
    config, fold_file = scratch / "ding.yaml", scratch / "ding-folds.json"
    config.write_text(to_yaml({"dataset": "sayopillow", "models": models, "splits": splits}))
    folds = [fold for folds in stressbench.run(config, dry_run=True).splits.values() for fold in folds]
    fold_file.write_text(json.dumps([[fold.train.tolist(), fold.test.tolist()] for fold in folds]))

    theirs = python(PEERS / "ding_classical.py", SaYoPillow.fetch() / SaYoPillow.files()[0].name, fold_file)
    ours = command("run", config, "--jobs", 2, "--no-report", "--fresh", "--out", scratch / "ding")
    scores = stressbench.load(scratch / "ding").folds.groupby("model")["accuracy"]
    for model, expected in pd.read_json(io.StringIO(theirs.result)).items():
        np.testing.assert_allclose(scores.get_group(model), expected)
    return Ratio("Ding's six models, 80:20 and 10-fold", "cross_validate(n_jobs=2)", theirs, ours, 1.7)


def grid(name: str, estimator_type: Any, scratch: Path) -> Ratio:
    """Both run in this process, after a small job has started their workers."""

    def config(sizes: list[int]) -> dict[str, Any]:
        model = {"type": name, "random_state": 0, "search": {"n_estimators": sizes}}
        return {"dataset": StressLysis.type, "preprocess": {"scale": "none"}, "models": [model], "splits": "holdout"}

    plan = stressbench.run(config(SIZES), dry_run=True)
    dataset, [fold] = plan.dataset, plan.splits["holdout"]
    features, labels = np.column_stack([column.values for column in dataset.columns]), dataset.labels
    inner = [np.searchsorted(fold.train, part.test) for part in fold.inner(dataset, 5, 0)]
    folds = [(np.delete(np.arange(fold.n_train), test), test) for test in inner]

    def search(sizes: list[int]) -> tuple[Any, np.ndarray]:
        found = GridSearchCV(estimator_type(random_state=0), {"n_estimators": sizes}, cv=folds, n_jobs=2)
        return found.fit(features[fold.train], labels[fold.train]), found.predict(features[fold.test])

    def run(sizes: list[int]) -> stressbench.Run:
        return stressbench.run(config(sizes), out=scratch / f"{name}{len(sizes)}", jobs=2, report=False, fresh=True)

    search([1, 2])
    theirs = call(lambda: search(SIZES))
    run([1, 2])
    ours = call(lambda: run(SIZES))
    found, predicted = theirs.result
    np.testing.assert_allclose(ours.result.detail("searches")["validation_score"], found.cv_results_["mean_test_score"])
    np.testing.assert_array_equal(ours.result.held_out[name, "holdout"].answers.predicted, predicted)
    return Ratio(f"`{name}`, {len(SIZES)} sizes", "GridSearchCV(n_jobs=2)", theirs, ours, 2)

"""How often a run claims what is not there, and misses what is: `python -m benchmarks.false_claims [RUNS [DESIGN...]]`.

Every study goes through the public API, as written and through `init`. A stop gets the first answer that it offers.
"""

import logging
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir
from functools import cache, partial
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
import yaml
from joblib import Parallel, delayed
from scipy.stats import spearmanr
from sklearn import discriminant_analysis, linear_model, metrics, naive_bayes, neighbors, preprocessing, svm, tree
from sklearn.pipeline import make_pipeline

import stressbench
from benchmarks import designs
from benchmarks.designs import Design, Study

RUNS = 100
INIT_TREES = 20  # in place of 100, which would take hours
MOST_FALSE_CLAIMS, LEAST_COVERAGE, MOST_BIAS, MOST_ALARMS = 0.07, 0.92, 0.03, 0.02
NEW_STUDIES = 200
ESTIMATORS = {
    "logistic_regression": linear_model.LogisticRegression,
    "lda": discriminant_analysis.LinearDiscriminantAnalysis,
    "gaussian_nb": naive_bayes.GaussianNB,
    "knn": neighbors.KNeighborsClassifier,
    "decision_tree": partial(tree.DecisionTreeClassifier, random_state=0),
    "svm": svm.SVC,
    "ridge": linear_model.Ridge,
}
SCORERS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "mcc": metrics.matthews_corrcoef,
    "f1_binary": metrics.f1_score,
    "mae": metrics.mean_absolute_error,
    "rmse": metrics.root_mean_squared_error,
    "spearman": lambda true, said: spearmanr(true, said).statistic,
}


class Rates(NamedTuple):
    claims: float
    score: float
    covers: float  # NaN where the design has no known truth
    tracks: float  # the share of runs that claim to track people's ups and downs


def answered(config: dict[str, Any]) -> stressbench.Run:
    try:
        return stressbench.run(config, out="run", jobs=1, report=False)
    except stressbench.UserError as stop:
        offered = re.findall(r"Write `([^`]+)`", str(stop))
        config["dataset"] |= {key: value for line in offered for key, value in yaml.safe_load(line).items()}
        return stressbench.run(config, out="run", jobs=1, report=False)


def through_init(study: Study) -> stressbench.Run:
    study.table.to_csv("study.csv", index=False)
    config = stressbench.init("study.csv", target="label")
    return stressbench.run(config, out="run", jobs=1, report=False, set={"models.forest.n_estimators": INIT_TREES})


def _in_scratch(work: Callable[..., Any], *arguments: Any) -> Any:
    with (
        tempfile.TemporaryDirectory() as scratch,
        chdir(scratch),
        patch.dict(os.environ, STRESSBENCH_CACHE=scratch + "/cache"),
    ):
        logging.disable(logging.WARNING)
        try:
            return work(*arguments)
        finally:
            logging.disable(logging.NOTSET)


def _headline(design: Design, seed: int, uses_init: bool) -> Any:
    study = design(np.random.default_rng(seed))
    run = through_init(study) if uses_init else answered(study.config())
    assert not run.problems, (design.__name__, seed, run.problems)
    return run.headline


@cache
def true_score(design: Design, model: str, metric: str) -> float:
    """By plain scikit-learn: trained on as many people as a fold has, and scored on those of other studies."""
    rng, true, said = np.random.default_rng(10**6), [], []
    for _ in range(NEW_STUDIES):
        old, new = design(rng), design(rng).table
        people = old.table.get("subject", old.table.index)
        left_out = 1 if old.keys.get("splits") == ["loso"] else round(people.nunique() / 5)
        train = old.table[~people.isin(rng.choice(people.unique(), left_out, replace=False))]
        columns = [name for name in new if name not in ("label", "subject", "time")]
        encoded = pd.get_dummies(pd.concat([train[columns], new[columns]]))
        fitted = make_pipeline(preprocessing.StandardScaler(), ESTIMATORS[model]()).fit(
            encoded[: len(train)], train["label"]
        )
        true.append(new["label"])
        said.append(fitted.predict(encoded[len(train) :]))
    return float(SCORERS[metric](np.concatenate(true), np.concatenate(said)))


def rates(design: Design, seeds: Iterable[int], uses_init: bool = False, jobs: int = 1) -> Rates:
    """A run whose splits are all leaky has no headline, and claims nothing."""
    found = Parallel(jobs)(delayed(_in_scratch)(_headline, design, seed, uses_init) for seed in seeds)
    headlines = list(filter(None, found))
    truths = [0.5 if design in designs.NOISE else np.nan] * len(headlines)
    if design in designs.REAL and not uses_init:
        truths = [true_score(design, own.model, own.metric) for own in headlines]
    covers = [
        np.nan if np.isnan(truth) else own.ci_low <= truth <= own.ci_high
        for own, truth in zip(headlines, truths, strict=True)
    ]
    claims = sum(own.claims_detection for own in headlines) / len(found)
    return Rates(
        claims,
        float(np.mean([own.score for own in headlines])),
        float(np.mean(covers)),
        sum(bool(own.within_people) for own in headlines) / len(found),
    )


def _is_alarmed(seed: int) -> bool:
    study = Study(designs.clean_table(np.random.default_rng(seed)), keys={"models": ["gaussian_nb"]})
    try:
        return bool(stressbench.run(study.config(), out="run", jobs=1, report=False).leaky_splits)
    except stressbench.UserError:
        return True


def alarms(seeds: Iterable[int], jobs: int = 1) -> float:
    """The share of clean tables that are stopped, or get a leakage finding."""
    return float(np.mean(Parallel(jobs)(delayed(_in_scratch)(_is_alarmed, seed) for seed in seeds)))


def misses(design: Design, found: Rates) -> Iterator[str]:
    if design in designs.EMPTY and found.claims > MOST_FALSE_CLAIMS:
        yield "false claims"
    if design is designs.only_peoples_means_differ and found.tracks > MOST_FALSE_CLAIMS:
        yield "false tracking"
    if design in designs.NOISE and abs(found.score - 0.5) > MOST_BIAS:
        yield "bias"
    if found.claims < designs.REAL.get(design, 0):
        yield "power"
    if found.covers < LEAST_COVERAGE:
        yield "coverage"


def main(runs: int, names: list[str]) -> None:
    missed, tracking = [], ""
    print("| Design | Claims | Through `init` | Mean headline | Coverage |\n|---|--:|--:|--:|--:|")
    for design in (own for own in [*designs.EMPTY, *designs.REAL] if own.__name__ in names or not names):
        # The configs of `init` are slower, so they get fewer runs.
        written, started = rates(design, range(runs), jobs=-1), rates(design, range(runs // 5), True, jobs=-1)
        covers = "–" if np.isnan(written.covers) else f"{written.covers:.0%}"
        print(
            f"| `{design.__name__}` | {written.claims:.1%} | {started.claims:.0%} | {written.score:.3f} | {covers} |",
            flush=True,
        )
        if design is designs.only_peoples_means_differ:
            tracking = f"Runs that claim tracking where only people's means differ: {written.tracks:.0%}."
        missed += [f"{design.__name__} ({what})" for what in misses(design, written)]
        missed += [
            f"{design.__name__} through init ({what})" for what in misses(design, started) if what == "false claims"
        ]
    print(f"\n{tracking}")
    if not names:
        share = alarms(range(5 * runs), jobs=-1)
        print(f"Clean tables that were stopped, or got a leakage finding: {share:.1%} of {5 * runs:,}.")
        missed += ["clean tables"] if share > MOST_ALARMS else []
    if missed:
        sys.exit(f"Out of bounds: {', '.join(missed)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else RUNS, sys.argv[2:])

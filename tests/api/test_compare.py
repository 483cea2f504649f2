from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import stressbench
from stressbench.api.compare import compare_in_full
from tests.cohorts import make_cohort, run_on

MODELS = {f"k{k}": {"type": "knn", "n_neighbors": k} for k in (1, 5, 25)}


def test_runs_with_other_features_are_paired_and_share_their_baselines(cohort, cli):
    run_on(cohort, ["knn"], out="results/all", seed=1)
    run_on(cohort, ["knn"], out="results/all")  # moves the first aside
    run_on(cohort, ["knn"], out="results/noise", dataset={"drop": ["a", "b"]})
    pairs = stressbench.compare()
    assert {*pairs["model_a"], *pairs["model_b"]} == {"all/knn", "noise/knn", "majority", "time_only"}
    assert len(pairs) == 6
    assert pairs["p"][0] < 0.05
    status, out, _ = cli("compare", "--no-report")
    assert status == 0
    assert "all/knn − noise/knn" in out
    assert max(map(len, out.splitlines())) <= 80


def test_one_run_gives_its_own_comparisons(cohort):
    run = run_on(cohort, MODELS)
    pd.testing.assert_frame_equal(stressbench.compare(run, "run"), run.comparisons)


def test_runs_with_other_folds_stand_side_by_side(cohort):
    runs = [run_on(cohort, ["knn"], out=split, splits=split) for split in ("kfold", "loso")]
    row = stressbench.compare(*runs).iloc[-1]
    assert (row["model_a"], row["model_b"]) == ("kfold/knn", "loso/knn")
    assert "different folds" in row["sentence"]
    assert np.isnan(row["p"])


def test_a_metric_that_was_not_stored_gives_the_same_as_if_it_were(cohort):
    stored = run_on(cohort, MODELS, metrics="roc_auc", out="stored").comparisons
    pd.testing.assert_frame_equal(stressbench.compare(run_on(cohort, MODELS), metric="roc_auc"), stored)


@pytest.mark.parametrize(("test", "oracle"), [("paired_t", stats.ttest_1samp), ("wilcoxon", stats.wilcoxon)])
def test_the_papers_tests_match_scipy(test, oracle):
    run = run_on(make_cohort(subjects=10), MODELS, splits="loso")
    a, b = (run.folds.loc[run.folds["model"] == model, "accuracy"].to_numpy() for model in ("k1", "k5"))
    expected = oracle((a - b).round(12), *[0] * (test == "paired_t"))
    assert stressbench.compare(run, test=test)["p"][0] == pytest.approx(expected.pvalue)


def test_datasets_are_ranked_by_friedmans_test(cli):
    runs = [run_on(make_cohort(seed=seed), MODELS, out=f"{seed}/run") for seed in range(4)]
    scores = np.array([run.summary.query("metric == 'accuracy'")["mean"][:3] for run in runs]).round(12)
    ranking = compare_in_full(*runs, out="out", report=False).ranking
    assert ranking.p == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)
    assert ranking.mean_ranks[list(MODELS)].tolist() == stats.rankdata(-scores, axis=1).mean(axis=0).tolist()
    assert ranking.critical_difference == pytest.approx(2.343 * np.sqrt(3 * 4 / (6 * 4)), abs=0.001)
    assert Path("out/ranks.csv").exists()
    assert cli("compare", "0/run", "--out", "out", "--no-report").status == 0
    assert not list(Path("out").rglob("ranks.*"))


def test_leaky_figures_are_marked(cohort, cli):
    run_on(cohort, ["knn"], splits={"rows": {"type": "kfold", "by": "row"}})
    assert stressbench.compare("run")["sentence"].str.contains("leaky").all()
    named = [
        line for line in cli("compare", "run", "--no-report").out.splitlines() if "rows  " in line or "rows †" in line
    ]
    assert len(named) >= 2
    assert all("†" in line for line in named)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no finished run"),
        (["nowhere"], "is not a run"),
        (["run", "--metric", "acuracy"], "Did you mean 'accuracy'"),
        (["run", "--metric", "sensitivity"], "`positive`"),
        (["run", "--test", "wilcox"], "Did you mean 'wilcoxon'"),
        (["run", "--out", "run"], "not a comparison"),
    ],
)
def test_mistakes_are_named(cohort, cli, arguments, message):
    run_on(cohort, ["knn"])
    status, _, err = cli("compare", *arguments)
    assert status == 2
    assert message in err

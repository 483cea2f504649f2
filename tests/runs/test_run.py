"""A run stays the run that it was, whatever happens to its folder."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import stressbench
from stressbench import UserError
from tests.cohorts import run_on, score_of


def write_project(cohort, folder="project", models="[knn, lda]"):
    Path(folder, "data").mkdir(parents=True)
    cohort.to_csv(Path(folder, "data/t.csv"), index=False)
    config = Path(folder, "study.yaml")
    config.write_text(f"dataset: {{path: data/t.csv, target: label, subject: subject, time: time}}\nmodels: {models}")
    return stressbench.run(config, out=Path(folder, "results/study"), report=False)


def test_a_second_run_under_the_same_name_changes_nothing_in_the_first(cohort):
    first, second = run_on(cohort, ["knn"]), run_on(cohort, ["lda"])
    assert "knn" in set(first.summary["model"]) & set(first.predictions["model"]) & set(first.folds["model"])
    pair = stressbench.compare(first, second).iloc[0]
    assert (pair["model_a"], pair["model_b"]) == ("run.replaced-1/knn", "run/lda")
    assert stressbench.export(first, out="m.skops").card.label == "knn"
    assert stressbench.write_report(first) == Path("run.replaced-1/report.html").resolve()


def test_a_run_outlives_its_folder_and_writes_into_no_other_runs(cohort):
    first = run_on(cohort, ["knn"])
    shutil.rmtree("run")
    second = run_on(cohort, ["lda"])
    assert stressbench.compare(first, second)["mean_a"][0] == score_of(first, "knn", metric=first.manifest.metrics[0])
    for command in (stressbench.write_report, stressbench.explain, stressbench.cost):
        with pytest.raises(UserError, match="no longer holds this run"):
            command(first)


def test_a_loaded_run_equals_the_one_that_was_returned(cohort):
    returned = run_on(cohort, ["knn", "svm"], selector={"type": "anova", "k": 2}, permutations=2)
    loaded = stressbench.load("run")
    assert loaded.headline == returned.headline
    assert json.loads(Path("run/evaluation.json").read_text())["headline"]["score"] == returned.headline.score
    for name in ("summary", "comparisons", "folds", "predictions", "chance"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(returned, name))


def test_the_order_of_saved_rows_means_nothing(cohort):
    before = stressbench.compare(
        run_on(cohort, {"weak": {"type": "knn", "features": "c"}, "good": "lda"}), metric="roc_auc"
    )
    pd.read_csv("run/folds.csv").sort_values("model").to_csv("run/folds.csv", sep=";", decimal=",", index=False)
    pd.read_parquet("run/predictions.parquet").sample(frac=1, random_state=0).to_parquet("run/predictions.parquet")
    pd.testing.assert_frame_equal(stressbench.compare("run", metric="roc_auc"), before)


@pytest.mark.parametrize("name", ["run.json", "evaluation.json", "predictions.parquet", "details/folds.parquet"])
def test_a_damaged_or_missing_file_is_named(cohort, cli, name):
    run_on(cohort, ["knn"])
    path = Path("run", name)
    for damage in (lambda: path.write_bytes(path.read_bytes()[:200]), lambda: path.write_text("[]"), path.unlink):
        damage()
        finished = cli("compare", "run")
        assert (finished.status, path.name in finished.err) == (2, True)


@pytest.mark.parametrize(("old", "new"), [("n_neighbors: 5", "n_neighbors: 45"), ("scale: standard", "scale: none")])
def test_an_edited_config_is_not_refitted_under_the_old_score(cohort, old, new):
    config = write_project(cohort, models="[knn]").config_path
    config.write_text(config.read_text().replace(old, new))
    for command in (stressbench.explain, stressbench.cost, lambda run: stressbench.export(run, out="m.skops")):
        with pytest.raises(UserError, match=r"config.yaml:\d+: .* has been edited"):
            command(config.parent)


@pytest.mark.parametrize(
    ("moved", "to", "run"), [("project", "a/b", "a/b/results/study"), ("project/results/study", "a/s", "a/s")]
)
def test_a_project_or_a_run_can_be_moved(cohort, moved, to, run):
    write_project(cohort)
    Path("a").mkdir()
    Path(moved).rename(to)
    assert stressbench.export(run, model="lda", out="m.skops").card.training.rows == len(cohort)
    assert stressbench.explain(run, samples=100, report=False).importance is not None


def test_the_saved_config_of_a_moved_project_runs(cohort):
    before = write_project(cohort).predictions
    Path("project").rename("moved")
    pd.testing.assert_frame_equal(stressbench.run("moved/results/study/config.yaml", report=False).predictions, before)


def test_a_folder_whose_name_starts_with_a_tilde_is_a_folder(cohort):
    Path("~data").mkdir()
    cohort.to_csv("~data/t.csv", index=False)
    run = run_on(cohort, ["lda"], dataset={"path": "~data/t.csv"})
    assert stressbench.export(run, out="m.skops").card.training.rows == len(cohort)

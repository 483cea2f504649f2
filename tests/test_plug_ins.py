"""Plug-ins, installed as pip would and run in a process of their own."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import stressbench
from tests.cohorts import run_on, score_of

ROOT = Path(__file__).parents[1]


def example(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / "extending.md").read_text(), re.DOTALL)[1]


def install(folder, source=None):
    project = tomllib.loads(example("toml"))["project"]
    info = folder / f"{project['name']}-{project['version']}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    [(group, points)] = project["entry-points"].items()
    (info / "entry_points.txt").write_text("\n".join([f"[{group}]", *(f"{k} = {v}" for k, v in points.items())]))
    (folder / "spread.py").write_text(source or example("python"))


def chosen_features(site, jobs):
    paths = os.pathsep.join(map(str, [site, ROOT]))
    command = [sys.executable, "-m", "stressbench", "run", "study.yaml", "--jobs", str(jobs), "--no-report"]
    finished = subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return {tuple(json.loads(names)) for names in stressbench.load("results/study").folds["features"].dropna()}


@pytest.mark.slow
def test_the_documented_plug_in_runs_in_worker_processes_and_an_edit_takes_effect(cohort, tmp_path):
    install(site := tmp_path / "site")
    cohort.assign(a=cohort["a"] / 9, b=cohort["b"] / 3, c=9 * cohort["c"], d=3 * cohort["d"]).to_csv(
        "w.csv", index=False
    )
    config = {
        "dataset": {"path": "w.csv", "target": "label", "subject": "subject", "time": "time"},
        "selector": {"type": "spread", "k": 2, "ddof": 1},
        "models": ["svm"],  # it is not threaded
    }
    Path("study.yaml").write_text(yaml.safe_dump(config))
    assert chosen_features(site, jobs=2) == {("c", "d")}

    (site / "spread.py").write_text(example("python").replace("return features", "return -features"))
    assert chosen_features(site, jobs=1) == {("a", "b")}


def test_the_documented_estimator_runs(cohort):
    assert score_of(run_on(cohort, yaml.safe_load(example("yaml"))["models"]), "ridge") > 0.7


@pytest.fixture
def lab(tmp_path):
    """Run Python with the plug-in of every kind installed."""
    install(site := tmp_path / "site", (ROOT / "tests" / "lab_plug_in.py").read_text())

    def python(*arguments, status=0):
        paths = {"PYTHONPATH": os.pathsep.join(map(str, [site, ROOT])), "COLUMNS": "200"}
        done = subprocess.run([sys.executable, *arguments], env=os.environ | paths, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return python


@pytest.mark.slow
def test_a_reader_feature_set_labeller_normaliser_check_and_error_metric_work_through_the_cli(lab):
    rng, seconds = np.random.default_rng(0), np.arange(20 * 600) / 20
    for name in ("1c", "2s", "3c", "4s", "5c", "6s"):
        is_calm = (seconds < 300) == name.endswith("c")
        np.save(f"{name}.npy", np.where(is_calm, 2, 1) * np.sin(seconds) + rng.normal(0, 0.2, len(seconds)))
    Path("lab.yaml").write_text(
        "dataset: {type: recordings, path: '{subject}.npy', labels: {type: halves},"
        " signals: breath, normalise: logarithm}\n"
        "models: [lda]\nmetrics: [cost]\nfail_on: few-people"
    )
    shown = lab("-m", "stressbench", "run", "lab.yaml", status=1)
    assert "There are under ten people." in shown
    assert "lda had lower cost than time_only" in shown
    assert "We thank our 6 participants." in Path("results/lab/report.html").read_text(encoding="utf-8")
    lab("-m", "stressbench", "export", "results/lab", "--out", "m.skops")
    lab("-m", "stressbench", "predict", "m.skops", "2s.npy", "--out", "p.csv")
    assert pd.read_csv("p.csv").set_index("time")["predicted"][[100, 500]].tolist() == ["stress", "calm"]
    lab("-m", "stressbench", "export", "results/lab", "--out", "m.coefficients")
    assert json.loads(Path("m.coefficients").read_text())[0][0] < 0
    assert "Ones" in lab("-m", "stressbench", "explain", "results/lab", "--method", "ones", "--no-report")
    samples = (
        "[('reader', 'belt', '1c.npy'), ('labeller', 'halves', '1c.npy'), ('metric', 'cost'), ('dataset', 'line')]"
    )
    lab("-c", f"from stressbench.testing import check_component\nfor case in {samples}: check_component(*case)")

    # Its folder opens and is reported where the plug-in is not installed.
    assert stressbench.load("results/lab").headline.score < 0.1
    stressbench.write_report("results/lab")


@pytest.mark.slow
def test_an_error_metric_picks_the_best_keeps_its_parameters_and_is_not_stale_after_an_edit(lab, tmp_path):
    Path("line.yaml").write_text(
        "dataset: line\nselector: {type: first, k: 1}\nsplits: [alternate]\n"
        "metrics: [{type: cost, each: 7}, accuracy]\n"
        "models: {guess: {type: knn, n_neighbors: 60}, near: {type: knn, search: {n_neighbors: [40, 3]}}, "
        "mean: centroid}"
    )

    def run():
        lab("-m", "stressbench", "run", "line.yaml", "--no-report", "--jobs", "2")
        return stressbench.load("results/line")

    first = run()
    assert first.headline.model != "guess"
    assert set(first.folds.query("model == 'near'")["parameters"]) == {'{"n_neighbors": 3}'}
    assert score_of(first, "near", "alternate", "cost") == pytest.approx(7 * (1 - score_of(first, "near", "alternate")))
    assert "each: 7" in first.config_path.read_text()
    lab("-m", "stressbench", "compare", "results/line", "--no-report")
    assert pd.read_csv("results/comparison/scores.csv").set_index("model")["mean"]["majority"] == pytest.approx(3.5)

    source = tmp_path / "site" / "spread.py"
    source.write_text(source.read_text().replace("return self.each *", "return 2 * self.each *"))
    before, after = (own.detail("searches")["validation_score"] for own in (first, run()))
    assert after.tolist() == pytest.approx((2 * before).tolist())
    assert "plug-in has changed" in lab("-m", "stressbench", "explain", str(first.folder), "--model", "mean", status=2)

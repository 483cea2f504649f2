"""The example of docs/extending.md, installed as pip would and run in a process of its own."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

import stressbench
from tests.cohorts import run_on, score_of

ROOT = Path(__file__).parents[1]


def example(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / "extending.md").read_text(), re.DOTALL)[1]


def install(folder):
    project = tomllib.loads(example("toml"))["project"]
    info = folder / f"{project['name']}-{project['version']}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    [(group, points)] = project["entry-points"].items()
    (info / "entry_points.txt").write_text("\n".join([f"[{group}]", *(f"{k} = {v}" for k, v in points.items())]))
    (folder / "spread.py").write_text(example("python"))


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

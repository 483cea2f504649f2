import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import stressbench
from stressbench.components.models import models
from tests.cohorts import make_cohort, run_on, score_of, table_of

BY_ROW = {"rows": {"type": "holdout", "by": "row"}}


def write_config(**keys):
    make_cohort(subjects=10, individuality=1).to_csv("table.csv", index=False)
    dataset = {"path": "table.csv", "target": "label", "subject": "subject", "time": "time"}
    Path("study.yaml").write_text(yaml.safe_dump({"dataset": dataset, "models": ["knn"], "splits": BY_ROW, **keys}))
    return "study.yaml"


def test_the_audit_measures_inflation_and_leaves_the_run_alone(cli):
    config = write_config()
    cli("run", config, "--jobs", 1, "--no-report")
    before = Path("results/study/run.json").read_bytes()
    status, out, _ = cli("audit", config, "--jobs", 1, "--no-report")
    assert status == 0
    assert "on new people" in " ".join(out.split())
    assert cli("audit", config, "--out", "results/study").status == 2
    assert Path("results/study/run.json").read_bytes() == before
    assert sorted(path.name for path in Path("results").iterdir()) == ["study", "study-audit"]
    assert set(stressbench.compare()["split"]) == {"rows"}

    row = stressbench.load("results/study-audit").inflation.iloc[0]
    strict = run_on(pd.read_csv("table.csv"), ["knn"])
    assert row["strict_mean"] == score_of(strict, "knn")
    assert row["inflation"] == pytest.approx(
        score_of(stressbench.load("results/study"), "knn", "rows") - row["strict_mean"]
    )


def test_a_strict_split_of_the_config_serves_and_its_config_runs_again(cohort):
    config = {"dataset": table_of(cohort), "models": ["knn"], "splits": BY_ROW | {"people": "kfold"}}
    assert stressbench.audit(config, jobs=1, report=False).manifest.strict_splits == {"rows": "people"}
    audited = stressbench.audit(config | {"splits": BY_ROW}, jobs=1, report=False)
    again = stressbench.run(audited.config_path, out="again", jobs=1, report=False)
    pd.testing.assert_frame_equal(again.summary, audited.summary)


def test_a_clean_config_has_no_inflation(cli):
    status, out, _ = cli("audit", write_config(splits="loso"), "--jobs", 1, "--no-report", "--permutations", 3)
    assert status == 0
    assert "No split is leaky" in out
    assert "Against chance" in out


def test_findings_are_saved_and_mark_the_split(cohort):
    run = run_on(cohort, ["knn"], splits=BY_ROW | {"people": "loso"})
    first = json.loads((run.folder / "audit.json").read_text())[0]
    assert first == {"code": "subject-overlap", "severity": "error", "split": "rows", "message": first["message"]}
    assert run.summary.groupby("split")["leaky"].all().to_dict() == {"rows": True, "people": False}


@pytest.mark.parametrize("command", ["run", "audit"])
@pytest.mark.parametrize(("code", "status"), [("subject-overlap", 1), ("label-proxy", 0), ("subject-overlp", 2)])
def test_fail_on_sets_the_exit_status(cli, command, code, status):
    finished = cli(command, write_config(fail_on=[code]), "--jobs", 1, "--no-report")
    assert finished.status == status
    assert ("subject-overlap" in finished.err) == bool(status)


@pytest.mark.parametrize("command", ["run", "audit"])
@pytest.mark.parametrize("broken", [["Knn"], ["Majority"], ["Knn", "Majority", "TimeOnly"]])
def test_a_run_whose_models_fail_ends_cleanly(cli, monkeypatch, command, broken):
    def fail(self, work):
        raise ArithmeticError("planted")

    for definition in models.all().values():
        if definition.__name__.casefold() in map(str.casefold, broken):
            monkeypatch.setattr(definition, "predict", fail)
    status, _, err = cli(command, write_config(models=["knn", "majority"]), "--jobs", 1)
    assert status == 1
    assert "planted" in err


def test_judging_a_run_imports_neither_scikit_learn_nor_scipy_stats():
    script = f"import stressbench, sys; stressbench.run({write_config()!r}, jobs=1, report=False); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "stressbench.evaluation.checks" in modules
    assert not {"sklearn", "scipy.stats"} & set(modules)

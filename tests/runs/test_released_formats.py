"""Run folders that a release wrote open in every later one. `format_1` holds a simulated cohort; never rewrite it."""

import shutil
from pathlib import Path

import pytest
from sklearn.metrics import accuracy_score

import stressbench
from stressbench.config.loading import load_config
from tests.cohorts import score_of


@pytest.fixture
def released():
    return stressbench.load(shutil.copytree(Path(__file__).with_name("format_1"), "format_1"))


def test_every_table_opens_and_agrees_with_the_predictions(released):
    for (model, split), rows in released.predictions.groupby(["model", "split"]):
        accuracy = accuracy_score(rows["true"], rows["predicted"])
        assert score_of(released, model, split, statistic="pooled") == pytest.approx(accuracy)
    assert len(released.folds) == 4 * (1 + 4)
    assert released.leaky_splits == {"by_row"}
    assert "subject-overlap" in {finding.code for finding in released.findings}
    assert set(released.explanations["model"]) == {"knn"}
    assert list(load_config(released.config_path).experiment.models) == ["knn", "margin"]


def test_it_can_be_compared_and_reported(released):
    assert sorted(stressbench.compare(released)["difference"]) == pytest.approx(
        sorted(released.comparisons["difference"])
    )
    stressbench.write_report(released)
    assert "simulated" in Path("format_1/report.html").read_text(encoding="utf-8").lower()

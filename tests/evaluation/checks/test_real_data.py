import pytest

import stressbench
from stressbench.datasets.source import datasets
from tests.cohorts import score_of


def run_of(dataset, model, **keys):
    return stressbench.run({"dataset": dataset, "models": [model], **keys}, out="run", jobs=1, report=False)


def codes_of(run, split=None):
    return {finding.code for finding in run.findings if finding.split == split}


def test_copies_in_the_diabetes_table_stay_together_by_default(real_data):
    splits = {"kfold": "kfold", "rows": {"type": "kfold", "by": "row"}}
    run = run_of("diabetes_frankfurt", "decision_tree", splits=splits)
    assert score_of(run, "decision_tree") == pytest.approx(0.70, abs=0.04)
    assert score_of(run, "decision_tree", "rows") > 0.95
    assert codes_of(run, "rows") == {"duplicate-rows"}
    assert "sentinel-values" in codes_of(run)
    assert run.leaky_splits == {"rows"}


def test_one_column_gives_sayopillows_label(real_data):
    assert [finding.code for finding in run_of("sayopillow", "knn").findings] == ["label-proxy"]


@pytest.mark.slow
def test_swell(real_data):
    selector, by_row = {"type": "anova", "k": 3}, {"type": "holdout", "by": "row"}
    run = run_of("swell", "knn", selector=selector, splits={"rows": by_row, "people": "kfold"})
    assert {"subject-overlap", "window-overlap"} <= codes_of(run, "rows")
    assert codes_of(run, "people") == {"no-skill", "time-confound"}

    bare = datasets.parse("swell").load().to_frame().drop(columns=["subject", "time"]).sample(frac=1, random_state=0)
    run = run_of({"path": bare, "target": "condition"}, "knn", selector=selector, splits="holdout")
    assert run.leaky_splits == {"holdout"}
    assert set(run.comparisons["test"]) == {"jackknife t-test over blocks of rows"}

"""People, sites, visits and orders are found from a table's values."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

import stressbench
from benchmarks import designs
from stressbench import UserError
from tests.cohorts import FEATURES, dataset_of, make_cohort, predictions_of, run_on


def study(design, seed=0):
    return design(np.random.default_rng(seed))


def with_sites(cohort):
    return cohort.assign(site=np.array(list("ABC"))[cohort.index // 60])


def test_one_stop_asks_everything_and_its_first_answers_run():
    frame = make_cohort(12, individuality=2).rename(columns={"subject": "Kennung", "time": "Zeit"})
    frame["Kennung"] = 7 * pd.factorize(frame["Kennung"])[0] % 12 + 300
    frame["Sitzung"] = frame["Zeit"] // 100
    with pytest.raises(UserError, match="3 columns have an unclear role") as stop:
        dataset_of(frame)
    answers = yaml.safe_load("\n".join(re.findall(r"Write `([^`]+)`", str(stop.value))))
    assert answers == {"subject": "Kennung", "time": "Zeit", "visit": "Sitzung"}
    assert [column.name for column in dataset_of(frame, **answers).columns] == FEATURES
    assert len(dataset_of(frame, subject=None, features=["*", "Zeit", "Sitzung"]).columns) == 7


def test_the_subject_may_be_a_part_of_a_column(cohort):
    frame = cohort.assign(File=cohort.pop("subject") + "_take" + cohort.index.astype(str) + ".txt")
    with pytest.raises(UserError, match=r'subject: \{column: File, pattern: "\{subject\}_\*"\}'):
        dataset_of(frame)
    part = {"column": "file", "pattern": "{subject}_*"}
    assert dataset_of(frame, subject=part).subjects.names == tuple(f"s{number}" for number in range(6))
    with pytest.raises(UserError, match=r"row 0: column 'File' holds 's0_take0\.txt', which does not have the form"):
        dataset_of(frame, subject=part | {"pattern": "{subject}-*"})


@pytest.mark.parametrize("by", ["age", "country", ["label", "age"]])
def test_a_sorted_survey_just_runs(by):
    dataset = dataset_of(designs.survey(np.random.default_rng(0), 600).sort_values(by))
    assert {"age", "country", "job"} <= {column.name for column in dataset.columns}
    assert dataset.timeline is None


@pytest.mark.parametrize("design", [designs.no_id, designs.no_id_and_the_clock_restarts])
def test_unnamed_people_in_file_order_stay_on_one_side(design):
    config = study(design).config()
    for fold in stressbench.run(config, dry_run=True).splits["kfold"]:
        assert not set(fold.train // 20) & set(fold.test // 20)
    config["dataset"] = {"path": study(designs.no_id).table, "target": "label", "independent_rows": True}
    assert stressbench.run(config, dry_run=True).splits["kfold"][0].unit == "row"


def test_a_likely_site_is_a_rival_until_the_config_says_otherwise():
    frame = study(designs.six_sites).table
    assert run_on(frame, ["lda"]).headline.confounds == ("covariates_only",)
    assert "covariates_only" not in run_on(frame, ["lda"], dataset={"covariates": []}).manifest.models


def test_covariates_are_no_features_and_stay_beside_the_predictions(cohort):
    frame = with_sites(cohort).assign(model=cohort.index // 30)
    run = stressbench.load(run_on(frame, ["lda"], dataset={"covariates": ["site", "model"]}).folder)
    rows = predictions_of(run, "lda")
    assert run.manifest.dataset.features == FEATURES
    assert rows["site"].tolist() == frame["site"][rows["row"]].tolist()
    assert rows["covariate_model"].tolist() == frame["model"][rows["row"]].tolist()
    assert run.manifest.models["covariates_only"].reads == ["site", "model"]


def test_a_table_of_people_gives_covariates(cohort):
    people = pd.DataFrame({"Sex": list("fmfmfm"), "ID": [f"S{number}" for number in range(5, -1, -1)]})
    people.to_csv("people.csv", index=False, sep=";")
    frame = dataset_of(cohort, people="people.csv", where={"sex": "m"}).to_frame()
    assert set(frame["subject"]) == {"s0", "s2", "s4"}
    people[1:].to_csv("people.csv", index=False)
    with pytest.raises(UserError, match="has no row for 's5'"):
        dataset_of(cohort, people="people.csv")
    pd.concat([people, people[:1]]).to_csv("people.csv", index=False)
    with pytest.raises(UserError, match="several rows for 's5'"):
        dataset_of(cohort, people="people.csv")


@pytest.mark.parametrize("kind", ["loso", "kfold", "holdout"])
def test_a_split_by_site_keeps_sites_and_people_whole(cohort, kind):
    frame = with_sites(cohort)
    frame.loc[:9, "site"] = "B"  # one person was seen at two sites
    config = {"dataset": {"path": frame, "target": "label", "subject": "subject", "time": "time"}, "models": ["lda"]}
    plan = stressbench.run(config | {"splits": {"s": {"type": kind, "by": "Site"}}}, dry_run=True)
    assert len(plan.splits["s"]) == (1 if kind == "holdout" else 3)
    for outer in plan.splits["s"]:
        for fold in [outer, *outer.inner(plan.dataset, 5, 0)]:
            for column in ("site", "subject"):
                assert not set(frame[column][fold.train]) & set(frame[column][fold.test])
    with pytest.raises(UserError, match="unknown column to split by 'sight'"):
        stressbench.run(config | {"splits": {"s": {"type": kind, "by": "sight"}}}, dry_run=True)


def test_a_restarting_clock_gives_the_visits_that_a_column_would(cohort):
    frame = cohort.assign(time=cohort["time"] % 100, day=cohort["time"] // 100)
    named, found = dataset_of(frame, visit="day"), dataset_of(frame.drop(columns="day"))
    np.testing.assert_array_equal(named.series, found.series)
    assert dataset_of(cohort.sort_values(["subject", "label"], kind="stable")).visits is None

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stressbench
from stressbench.config.loading import load_config
from tests.cohorts import make_cohort


def start(frame, name="study.csv", **options):
    frame.to_csv(name, index=False)
    return load_config(stressbench.init(name, **{"target": "label"} | options)).experiment


def test_two_commands_lead_from_a_spreadsheet_to_results(cli):
    frame = make_cohort(subjects=4).rename(columns={"subject": "Participant ID", "time": "t: start #"})
    frame.assign(trial=frame["t: start #"] / 10 + 5).to_excel("My Study.xlsx", index=False, startrow=2)
    assert "stressbench run 'My Study.yaml'" in cli("init", "My Study.xlsx", "--target", "LABEL").out
    assert cli("run", "My Study.yaml", "--jobs", 1, "--no-report").status == 0
    run = stressbench.load("results/My Study")
    assert run.manifest.dataset.features == ["a", "b", "c", "d"]
    assert run.manifest.splits["new_people"].type == "loso"
    assert "time_only" in set(run.summary["model"])


def test_a_sorting_column_stays_a_feature():
    start(make_cohort(individuality=0).drop(columns=["subject", "time"]).sort_values("c"))
    dataset = stressbench.run("study.yaml", dry_run=True).dataset
    assert [column.name for column in dataset.columns] == list("abcd")
    assert dataset.timeline is None


def test_an_id_in_any_language_becomes_the_subject():
    frame = make_cohort(subjects=12, individuality=2).drop(columns="time")
    frame["Teilnehmer"] = 100 + pd.factorize(frame.pop("subject"))[0]
    assert start(frame).dataset.subject == "Teilnehmer"


def test_one_label_each_gets_balanced_folds_and_models():
    frame = make_cohort(subjects=16, rows_each=10).drop(columns="time")
    experiment = start(frame.assign(label=frame["subject"].isin(["s1", "s4", "s7", "s9"])))
    assert (experiment.splits["new_people"].folds, experiment.metrics[0].type) == (4, "balanced_accuracy")
    assert experiment.models["logistic"].class_weight == "balanced"


def test_a_drifting_signal_becomes_a_rival_and_is_not_dropped(cohort):
    dataset = start(cohort.assign(temp=33 + np.sqrt(cohort["time"] + 1)).drop(columns="time")).dataset
    assert (dataset.time, dataset.drop, dataset.covariates) == (None, [], ["temp"])


def test_timestamps_of_subjects_become_the_time(cohort):
    recorded = pd.Timestamp("2024-03-01") + pd.to_timedelta(cohort.pop("time"), "s")
    assert start(cohort.assign(recorded=recorded)).dataset.time == "recorded"


def test_split_and_metric_fit_the_table():
    many = start(make_cohort(subjects=40, rows_each=4))
    assert many.splits["new_people"].type == "kfold"
    rare = make_cohort().drop(columns=["subject", "time"]).assign(label=np.arange(180) % 60 == 0)
    experiment = start(rare, name="rare.csv", out="configs/rare.yaml")
    assert (experiment.splits["kfold"].folds, experiment.metrics[0].type) == (3, "balanced_accuracy")
    assert experiment.dataset.path == Path("rare.csv").resolve()


def test_init_overwrites_nothing_and_writes_nothing_on_error(cohort):
    with pytest.raises(stressbench.UserError, match="Did you mean 'label'"):
        start(cohort, target="lable")
    assert not Path("study.yaml").exists()
    Path("study.yaml").write_text("mine")
    with pytest.raises(stressbench.UserError, match="exists already"):
        start(cohort)
    assert Path("study.yaml").read_text() == "mine"

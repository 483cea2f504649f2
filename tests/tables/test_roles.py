"""Subject, time and row-number columns are never features."""

import numpy as np
import pandas as pd
import pytest

from stressbench import UserError
from tests.cohorts import FEATURES, dataset_of


def names(dataset):
    return [column.name for column in dataset.columns]


@pytest.mark.parametrize(
    "name",
    ["subject", "Participant", "ID", "PP", "subject_id", "userId", "Patient No.", "id_subject", "sub", "Name", "who"],
)
def test_a_repeating_id_stops_the_run_until_it_is_answered(cohort, name):
    frame = cohort.drop(columns="time").rename(columns={"subject": name})
    undeclared = {"path": frame, "target": "label"}
    for keys in ({}, {"drop": [name]}):
        with pytest.raises(UserError, match=f"Write `subject: .?{name}.?`"):
            dataset_of(pd.DataFrame(), **undeclared, **keys)
    assert names(dataset_of(frame, subject=name)) == FEATURES
    assert names(dataset_of(frame, subject=None)) == FEATURES


def test_constant_and_unique_ids_and_row_numbers_are_left_out_without_a_stop(cohort):
    rows = np.arange(len(cohort))
    frame = cohort[["label", *FEATURES]].assign(
        datasetId=2, id=rows[::-1] * 7, n=rows + 1, **{"Unnamed: 0": np.random.default_rng(0).permutation(rows)}
    )
    dataset = dataset_of(frame)
    assert names(dataset) == FEATURES
    assert dataset.one_row_per_person


@pytest.mark.parametrize(
    "clock",
    [lambda t: t + 3, lambda t: t // 100, lambda t: -t, lambda t: np.sqrt(t + 1), lambda t: t % 100],
    ids=["seconds", "block", "countdown", "uneven", "restarting"],
)
@pytest.mark.parametrize("interleaved", [False, True])
def test_a_column_that_follows_row_order_within_subjects_stops_the_run(cohort, clock, interleaved):
    frame = cohort.sort_values("time", kind="stable") if interleaved else cohort
    frame = frame.assign(x=clock(frame["time"])).drop(columns="time")
    with pytest.raises(UserError, match=r"'x' \w+ with row order within every subject.*`time: x`.*`features: "):
        dataset_of(frame)
    assert names(dataset_of(frame, time="x")) == names(dataset_of(frame, drop="x")) == FEATURES
    assert names(dataset_of(frame, features=["*", "x"])) == [*FEATURES, "x"]


def test_a_shuffled_column_named_time_stops_the_run(cohort):
    with pytest.raises(UserError, match="named like a clock"):
        dataset_of(cohort.sample(frac=1, random_state=0), time=None)


@pytest.mark.parametrize(
    "written",
    [
        lambda moments: moments,
        lambda moments: moments.strftime("%d.%m.%Y %H:%M"),
        lambda moments: moments.as_unit("ms").astype("int64"),
        lambda moments: moments.as_unit("s").astype("int64") + 0.0,
    ],
)
def test_every_date_column_serves_the_clock(cohort, written):
    moments = pd.date_range("2024-03-01", periods=len(cohort), freq="5h")
    dataset = dataset_of(cohort.drop(columns="time").assign(wann=written(moments)))
    clocks = {column.name: column.values for column in dataset.clocks}
    assert names(dataset) == FEATURES
    np.testing.assert_allclose(clocks["hour of wann"], 3600 * moments.hour)
    np.testing.assert_allclose(clocks["weekday of wann"], moments.weekday)
    assert not dataset_of(cohort.drop(columns="time").assign(wann=written(moments)), drop="wann").clocks


def test_measurements_are_not_mistaken_for_roles(cohort):
    rng = np.random.default_rng(1)
    extras = {
        "age": 20 + cohort["subject"].str[1].astype(int),
        "drifting": rng.normal(0.3, 1, len(cohort)).cumsum(),
        "sleep_time": rng.normal(size=len(cohort)),
        "humid": rng.integers(0, 5, len(cohort)),
        "student": rng.integers(0, 2, len(cohort)),
    }
    assert names(dataset_of(cohort.assign(**extras))) == [*FEATURES, *extras]


@pytest.mark.parametrize("name", ["subject", "time", "label"])
def test_a_declared_column_cannot_be_asked_for_as_a_feature(cohort, name):
    with pytest.raises(UserError, match="cannot be a feature"):
        dataset_of(cohort, features=["a", name])

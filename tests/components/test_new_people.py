"""The personalised and transfer splits, and smoothing."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import stressbench
from stressbench.components.smoothing import trailing_mean
from stressbench.components.splits import splits
from stressbench.datasets.source import datasets
from stressbench.errors import UserError
from tests.cohorts import FEATURES, dataset_of, make_cohort, predictions_of, run_on, table_of
from tests.wrists import load_study, study_of, wrist_signals, write_e4


def in_blocks(block=20):
    """Three people, 80 windows 10 s apart, in alternating phases."""
    frame = make_cohort(subjects=3, rows_each=80)
    return frame.assign(label=np.where(frame["time"] // (10 * block) % 2, "stress", "calm"))


def folds_of(dataset, name, **keys):
    return splits.parse({"type": name, **keys}).make(dataset, 0)


def write_two_visits():
    rows = []
    for seed, (subject, visit) in enumerate([("ann", 1), ("ann", 2), ("bob", 1), ("bob", 2)]):
        write_e4(f"study/{subject}_{visit}", {"EDA": wrist_signals(seed=seed)["EDA"]})
        labels = ["calm", "stress"][:: 1 if visit == 1 else -1]
        rows += [(subject, visit, 0, 200, labels[0]), (subject, visit, 200, 400, labels[1])]
    pd.DataFrame(rows, columns=["subject", "visit", "start", "end", "label"]).to_csv("phases.csv", index=False)
    return {"path": "study/{subject}_{visit}"}


def test_personalised_trains_on_the_first_minutes_of_each_class():
    frame = in_blocks().sample(frac=1, random_state=0).reset_index(drop=True)
    fold = folds_of(dataset_of(frame, window=30), "personalised", minutes=1)[0]
    trained = frame.iloc[fold.train]
    assert sorted(trained.query("subject == 's0'")["time"]) == [*range(0, 60, 10), *range(200, 260, 10)]
    assert (trained["subject"] != "s0").sum() == 160
    assert sorted(frame["time"][fold.test]) == [*range(80, 180, 10), *range(280, 800, 10)]


@given(minutes=st.floats(0.1, 3), window=st.integers(5, 90), block=st.integers(5, 40))
def test_no_scored_window_overlaps_a_calibration_window(minutes, window, block):
    dataset = dataset_of(in_blocks(block), window=window)
    for fold in folds_of(dataset, "personalised", minutes=minutes):
        own = fold.train[dataset.subjects.codes[fold.train] == fold.number]
        assert np.abs(dataset.time[own][:, None] - dataset.time[fold.test]).min() >= window


def test_no_calibration_is_loso_and_a_reserve_fixes_the_scored_rows():
    dataset = dataset_of(in_blocks(), window=30)
    none, loso = folds_of(dataset, "personalised", minutes=0), folds_of(dataset, "loso")
    assert [fold.fingerprint for fold in none] == [fold.fingerprint for fold in loso]
    sweep = [folds_of(dataset, "personalised", minutes=minutes, reserve=2)[0] for minutes in (0, 1, 2)]
    assert len({tuple(fold.test) for fold in sweep}) == 1
    assert [fold.n_train for fold in sweep] == [160, 172, 184]


def test_calibration_comes_from_the_first_visit_and_costs_the_second_nothing():
    dataset = load_study(**write_two_visits())
    fold, rows = folds_of(dataset, "personalised", minutes=1)[0], dataset.to_frame()
    assert set(rows.iloc[fold.train].query("subject == 'ann'")["visit"]) == {1}
    assert (rows["visit"][fold.test] == 2).sum() == 30


@pytest.mark.parametrize(("keys", "problem"), [({}, "its `window`"), ({"window": 30}, "leaves none to score")])
def test_personalised_says_what_it_lacks(keys, problem):
    with pytest.raises(UserError, match=problem):
        folds_of(dataset_of(in_blocks(), **keys), "personalised", minutes=60)


def two_labs(**second):
    labs = {"here": make_cohort(), "there": make_cohort(subjects=4, seed=1).assign(extra=lambda rows: rows["a"] ** 2)}
    for name, frame in labs.items():
        frame.to_parquet(f"{name}.parquet")
    parts = {name: table_of(frame, path=f"{name}.parquet", positive="stress") for name, frame in labs.items()}
    parts["there"] |= second
    return labs, {"type": "combined", "datasets": parts}


def test_transfer_predicts_as_a_model_fitted_on_the_other_dataset():
    labs, combined = two_labs()
    config = {"dataset": combined, "models": ["gaussian_nb"], "splits": {"type": "transfer", "train": "here"}}
    run = stressbench.run(config | {"metrics": ["accuracy", "sensitivity"]}, out="run", jobs=1, report=False)
    found = predictions_of(run, "gaussian_nb")
    expected = GaussianNB().fit(labs["here"][FEATURES], labs["here"]["label"]).predict(labs["there"][FEATURES])
    assert found["predicted"].tolist() == expected.tolist()
    assert set(found["subject"]) == {f"there/s{person}" for person in range(4)}
    assert not run.summary["leaky"].any()


def test_transfer_tests_on_each_dataset_in_turn_by_default():
    dataset = datasets.parse(two_labs()[1]).load()
    assert [(fold.n_train, len(fold.test)) for fold in folds_of(dataset, "transfer")] == [(120, 180), (180, 120)]
    assert "Left out 'extra', which not every dataset has." in dataset.notes
    with pytest.raises(UserError, match="Did you mean 'there'"):
        folds_of(dataset, "transfer", test="thare")


def test_transfer_needs_two_datasets_with_the_same_classes(cohort):
    with pytest.raises(UserError, match="needs two datasets"):
        folds_of(dataset_of(cohort), "transfer")
    with pytest.raises(UserError, match="Make them the same with `classes`"):
        datasets.parse(two_labs(classes={"rest": "calm", "stress": "stress"})[1]).load()


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 2), st.floats(0, 1)), min_size=1), st.integers(0, 10))
def test_trailing_mean_matches_a_plain_loop(rows, seconds):
    time, series, values = map(np.array, zip(*rows, strict=True))
    expected = [values[(series == s) & (time <= t) & (time >= t - seconds)].mean() for t, s, _ in rows]
    np.testing.assert_allclose(trailing_mean(values[:, None], time, series, seconds)[:, 0], expected, atol=1e-12)


def test_smoothing_passes_over_the_windows_between_phases_and_stops_at_a_visit():
    models = {"plain": "logistic_regression", "smooth": {"type": "logistic_regression", "smooth": 20}}
    study = study_of(**write_two_visits())
    run = stressbench.run({"dataset": study, "models": models, "splits": "loso"}, out="run", jobs=1, report=False)
    dataset, smoothed = datasets.parse(study).load(), predictions_of(run, "smooth")
    scored, between = dataset.to_frame(), dataset.read_unlabelled().to_frame().assign(label=None)
    names = [column.name for column in dataset.columns]
    assert len(between) > 0
    for subject, rows in pd.concat([scored, between]).sort_values("time").groupby("subject"):
        train = scored[scored["subject"] != subject]
        plain = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression())
        rows["p"] = plain.fit(train[names], train["label"]).predict_proba(rows[names])[:, 1]
        rows["p"] = rows.groupby("visit")["p"].transform(lambda shares: shares.rolling(3, min_periods=1).mean())
        expected = rows.dropna(subset="label").sort_values(["visit", "time"])["p"]
        np.testing.assert_allclose(smoothed.loc[smoothed["subject"] == subject, "p_stress"], expected, atol=1e-4)


@pytest.mark.parametrize("left_out_by", ["an empty label", "classes"])
def test_a_tables_unlabelled_rows_are_smoothed_over_too(cohort, left_out_by):
    is_left_out = cohort["time"].isin([50, 60, 200]).to_numpy()
    cohort["time"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(cohort["time"] + 1000 * (cohort.index // 30), "s")
    keys = {"classes": {"calm": "calm", "stress": "stress"}} if left_out_by == "classes" else {}
    frame = cohort.assign(label=cohort["label"].mask(is_left_out, "break" if keys else None))
    run = run_on(frame, {"lda": {"type": "lda", "smooth": 20}}, dataset=keys, splits="loso")
    train, test = cohort[~is_left_out & (cohort["subject"] != "s0")], cohort[:30]
    shares = LinearDiscriminantAnalysis().fit(train[FEATURES], train["label"]).predict_proba(test[FEATURES])[:, 1]
    expected = pd.Series(shares).rolling(3, min_periods=1).mean()[~is_left_out[:30]]
    np.testing.assert_allclose(predictions_of(run, "lda")["p_stress"][:27], expected, atol=1e-6)

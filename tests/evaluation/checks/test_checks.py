"""Each check, with its fault planted and without."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stressbench.config.experiment import checks
from stressbench.config.loading import load_config
from stressbench.engine.plan import make_plan
from stressbench.evaluation.checks import audit_plan
from tests.cohorts import FEATURES, make_cohort, run_on, table_of

BY_ROW = {"type": "holdout", "by": "row"}


def plan_of(frame, split="kfold", **dataset):
    config = {"dataset": table_of(frame, **dataset), "models": ["knn"], "splits": {"s": split}}
    return make_plan(load_config(config).experiment)


def found(code, frame, split="kfold", **dataset):
    return [finding for finding in audit_plan(plan_of(frame, split, **dataset)) if finding.code == code]


def severities(*arguments, **dataset):
    return [finding.severity for finding in found(*arguments, **dataset)]


def plain_rows(**keys):
    return make_cohort(individuality=0, **keys).drop(columns=["subject", "time"])


def sliding_windows(step, length=200, rows=1500):
    signal = np.random.default_rng(0).normal(size=(rows * step + length, 8)).cumsum(axis=0)
    means = (signal[length:] - signal[:-length])[::step]
    return pd.DataFrame(means, columns=list("abcdefgh")).assign(label=np.arange(rows) // 100 % 2)


def moving_averages(length, columns, rows=600):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(rows + length - 1, columns))).add_prefix("f")
    return noise.rolling(length).mean().dropna().assign(label=np.arange(rows) // 50 % 2)


def questionnaire(rows=600, items=20):
    rng = np.random.default_rng(0)
    answers = np.digitize(rng.normal(size=(rows, 1)) + rng.normal(size=(rows, items)), [-1, 0, 1])
    return pd.DataFrame(answers).add_prefix("q").assign(age=rng.integers(18, 70, rows))


def test_subject_overlap(cohort):
    (finding,) = found("subject-overlap", cohort, BY_ROW)
    assert (finding.severity, finding.split, bool(finding.leak)) == ("error", "s", True)
    assert "6 of 6" in finding.message
    assert not found("subject-overlap", cohort)


def test_times_that_many_rows_share_show_unnamed_people(cohort):
    mixed = cohort.drop(columns="subject").sort_values("time", kind="stable")
    assert severities("subject-overlap", mixed) == ["error"]
    assert not found("subject-overlap", mixed, independent_rows=True)


def test_a_personalised_split_is_marked_but_no_error(cohort):
    (finding,) = audit_plan(plan_of(cohort, {"type": "personalised", "minutes": 0.3}, window=20))
    assert (finding.code, finding.severity, bool(finding.leak)) == ("subject-overlap", "info", True)
    assert audit_plan(plan_of(cohort, {"type": "personalised", "minutes": 0}, window=20)) == []


def test_window_overlap_by_the_clock(cohort):
    assert severities("window-overlap", cohort, BY_ROW, window=11) == ["error"]
    assert not found("window-overlap", cohort, BY_ROW, window=10)
    assert not found("window-overlap", cohort, window=60)
    assert not found("window-overlap", make_cohort(1, 200).drop(columns="subject"), window=60)


def test_window_overlap_without_subject_or_time():
    assert found("window-overlap", sliding_windows(step=1).sample(frac=1, random_state=0))
    assert found("window-overlap", sliding_windows(step=20), BY_ROW)
    assert not found("window-overlap", sliding_windows(step=200), BY_ROW)
    assert not found("window-overlap", sliding_windows(step=1).sample(frac=1, random_state=0), independent_rows=True)


@pytest.mark.parametrize(("length", "columns"), [(6, 1), (6, 2), (6, 8), (6, 50), (2, 3), (30, 2), (60, 3)])
def test_window_overlap_in_file_order(length, columns):
    assert severities("window-overlap", moving_averages(length, columns), BY_ROW) == ["error"]
    assert not found("window-overlap", moving_averages(length, columns, rows=200 * length)[::length], BY_ROW)
    for fold in plan_of(moving_averages(length, columns)).splits["s"]:
        assert np.abs(fold.train[:, None] - fold.test).min() > 0.8 * length


@pytest.mark.parametrize(("length", "columns"), [(30, 4), (30, 5), (30, 20), (100, 5)])
def test_heavy_overlap_in_a_shuffled_file(length, columns):
    assert found("window-overlap", moving_averages(length, columns).sample(frac=1, random_state=0))


def test_a_time_without_a_window_puts_the_rows_in_order():
    frame = moving_averages(6, 2).assign(time=10 * np.arange(600)).sample(frac=1, random_state=0)
    assert "Neighbouring rows" in found("window-overlap", frame, BY_ROW)[0].message
    # The windows still overlap, but not across a gap between blocks of time.
    assert not found("window-overlap", frame)


@pytest.mark.parametrize("columns", [["a"], ["a", "b"], FEATURES])
@pytest.mark.parametrize("by", ["a", "label", ["label", "a"]])
def test_sorted_rows_are_no_overlap(columns, by):
    assert not found("window-overlap", plain_rows(subjects=20, effect=3).sort_values(by), features=columns)


@pytest.mark.parametrize("individuality", [1, 3, 6])
@pytest.mark.parametrize("rows_each", [2, 3, 10, 100])
def test_personal_baselines_are_no_overlap(rows_each, individuality):
    frame = make_cohort(600 // rows_each, rows_each, individuality=individuality)
    assert not found("window-overlap", frame.drop(columns=["subject", "time"]))
    assert not found("window-overlap", frame.sample(frac=1, random_state=0), BY_ROW)


def test_columns_computed_from_two_others_are_no_overlap():
    a, b = np.exp(np.random.default_rng(0).normal(0, 0.5, (2, 600)))
    frame = pd.DataFrame({"a": a, "b": b, "ratio": a / b, "gap": abs(a - b), "top": np.maximum(a, b)})
    assert not found("window-overlap", frame.assign(label=np.arange(600) % 2))


def test_rows_copied_with_a_little_noise_are_near_copies():
    rows = plain_rows(subjects=12)
    jittered = rows.assign(**{name: rows[name] + np.random.default_rng(1).normal(0, 0.01, 360) for name in FEATURES})
    assert found("window-overlap", pd.concat([rows, jittered]))


def test_duplicate_rows():
    copied = pd.concat([plain_rows(), plain_rows()[:60]], ignore_index=True)
    assert severities("duplicate-rows", copied, BY_ROW) == ["error"]
    (kept_together,) = found("duplicate-rows", copied)
    assert (kept_together.severity, bool(kept_together.leak)) == ("warning", False)
    assert "60 of 240" in kept_together.message
    assert not found("duplicate-rows", plain_rows(), BY_ROW)


def test_people_who_answered_alike_are_no_copies():
    few_questions = questionnaire(items=5).drop(columns="age").assign(label=np.arange(600) % 2)
    assert severities("duplicate-rows", few_questions, BY_ROW) == ["info"]
    assert severities("duplicate-rows", few_questions.assign(participant=np.arange(600) + 500)) == ["info"]
    assert severities("duplicate-rows", few_questions.assign(subject=np.arange(600) // 6)) == ["info"]


@pytest.mark.parametrize("name", ["id", "record_id", "subject"])
def test_copies_with_unique_ids_stay_together(name):
    copied = pd.concat([plain_rows()] * 2, ignore_index=True)
    (finding,) = found("duplicate-rows", copied.assign(**{name: np.arange(360)}))
    assert (finding.severity, bool(finding.leak)) == ("warning", False)
    assert "stay on one side" in finding.message


def test_copies_under_another_subjects_id_make_a_split_leaky(cohort):
    (finding,) = found("duplicate-rows", pd.concat([cohort, cohort.assign(subject=cohort["subject"] + "x")]), "loso")
    assert (finding.severity, finding.split, bool(finding.leak)) == ("error", "s", True)
    assert "360 of 360" in finding.message
    assert severities("duplicate-rows", pd.concat([cohort] * 2), "loso") == ["warning"]
    cohort.loc[::20, FEATURES] = 0  # a dead sensor
    assert severities("duplicate-rows", cohort, "loso") == ["warning"]


def test_copies_on_a_models_own_features():
    def findings(frame, features):
        roles = {} if "subject" in frame else {"subject": None}
        config = {
            "dataset": table_of(frame, **roles),
            "models": {"all": "knn", "some": {"type": "knn", "features": features}},
        }
        return audit_plan(make_plan(load_config(config).experiment))

    copied = pd.concat([plain_rows()] * 2).assign(e=np.random.default_rng(1).normal(size=360))
    (finding,) = [finding for finding in findings(copied, FEATURES) if finding.code == "duplicate-rows"]
    assert finding.leak
    assert "on the features of some" in finding.message
    assert findings(plain_rows().round(1), ["a", "b"]) == []
    traits = make_cohort(30, 4).assign(c=np.arange(120) // 4 * 7 % 31, d=np.arange(120) // 4 * 11 % 37)
    assert findings(traits, ["c", "d"]) == []


@pytest.mark.parametrize("words", [False, True])
def test_label_proxy_of_one_feature(words):
    frame = plain_rows(classes=("low", "mid", "high"))
    assert not found("label-proxy", frame)
    codes = frame["label"].map({"low": 0, "mid": 1, "high": 2})
    (finding,) = found("label-proxy", frame.assign(e=frame["label"].str.upper() if words else codes + frame["d"] / 20))
    assert finding.message.startswith("'e' alone")


@pytest.mark.parametrize(("signs", "edges"), [([1] * 20, [30]), ([1] * 7, [8, 14]), ([1, -1] * 4, [0])])
def test_label_proxy_of_a_sum_of_items(signs, edges):
    frame = questionnaire()
    total = frame.iloc[:, : len(signs)] @ signs
    (finding,) = found("label-proxy", frame.assign(label=np.digitize(total, edges)))
    assert f"sum of {len(signs)} items" in finding.message
    noise = np.random.default_rng(1).normal(0, total.std() / 2, len(frame))
    assert not found("label-proxy", frame.assign(label=np.digitize(total + noise, edges)))


def test_test_data_used(cohort):
    plan = plan_of(cohort)
    assert audit_plan(plan) == []
    (finding,) = audit_plan(replace(plan, dataset=replace(plan.dataset, test_data_used=("z-scores by person",))))
    assert finding.code == "test-data-used"
    assert "z-scores by person" in finding.message


def test_missing_class(cohort):
    assert not found("missing-class", cohort, "loso")
    first = cohort["subject"] == "s0"
    assert severities("missing-class", cohort.assign(label=cohort["label"].mask(first, "calm")), "loso") == ["info"]
    assert severities("missing-class", cohort.assign(label=cohort["label"].mask(first, "rare")), "loso") == ["warning"]


def test_duplicate_columns(cohort):
    assert "'e' repeats 'b'" in found("duplicate-columns", cohort.assign(e=cohort["b"]))[0].message
    assert not found("duplicate-columns", cohort.assign(e=cohort["b"].mask(cohort.index == 7, 0)))


@pytest.mark.parametrize("sentinel", [0, -1, 999])
def test_sentinel_values(cohort, sentinel):
    pulse = (70 + 10 * cohort["c"]).round()
    (finding,) = found("sentinel-values", cohort.assign(pulse=pulse.mask(cohort.index % 20 == 0, sentinel)))
    assert "'pulse' (9 cells)" in finding.message
    assert not found("sentinel-values", cohort.assign(pulse=pulse, cups=(3 * cohort["d"]).round().clip(0)))


def test_zero_is_no_sentinel_in_a_count_or_a_computed_feature(cohort):
    values = (70 + 10 * cohort["c"]).round().mask(cohort.index % 20 == 0, 0)
    assert not found("sentinel-values", cohort.assign(scr_count=values))
    plan = plan_of(cohort.assign(pulse=values))
    assert audit_plan(plan) != audit_plan(replace(plan, dataset=replace(plan.dataset, computed=True))) == []


def codes_of(frame, **keys):
    return {finding.code for finding in run_on(frame, ["knn"], **keys).findings}


def test_no_skill():
    assert "no-skill" in codes_of(make_cohort(effect=0))
    assert "no-skill" not in codes_of(make_cohort(effect=3))


def test_no_skill_is_not_fooled_by_a_baseline_below_chance():
    frame = make_cohort(subjects=20, rows_each=10, effect=0, individuality=0)
    frame["label"] = frame["subject"].str[1:].astype(int) % 2
    assert "no-skill" in codes_of(frame, splits="loso")


def test_time_confound():
    frame = make_cohort(effect=0)
    assert "time-confound" not in codes_of(frame)
    assert "time-confound" in codes_of(frame.assign(label=frame["time"] > 150))


def test_missed_class():
    frame = make_cohort(20, 100, classes=["calm"] * 19 + ["stress"], effect=0, individuality=0)
    frame["a"] += 1.2 * (frame["label"] == "stress")
    assert "missed-class" in {finding.code for finding in run_on(frame, ["lda"]).findings}
    assert not run_on(frame, ["lda"], preprocess={"balance": "oversample"}).findings


def test_every_code_has_an_entry_in_the_docs():
    page = (Path(__file__).parents[3] / "docs" / "audit.md").read_text()
    assert [code for code in checks.all() if f"### `{code}`" not in page] == []

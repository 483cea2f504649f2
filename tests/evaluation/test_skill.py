"""The test against chance, the weighing of people, and the allowance for picking the best."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as plain

from stressbench.components.metrics import Metric, metrics
from stressbench.evaluation.best_of import score_of_the_pick
from stressbench.evaluation.skill import Association
from stressbench.targets.answers import Answers
from tests.cohorts import make_cohort, predictions_of, run_on, score_of


def uneven_cohort():
    """One person has most of the rows, and no response."""
    many = make_cohort(1, 600, effect=0).assign(subject="many")
    return pd.concat([make_cohort(9, 20, effect=3), many], ignore_index=True)


def by_person(rows):
    return 1 / rows.groupby("subject")["row"].transform("size")


@pytest.mark.parametrize("split", ["kfold", "loso", {"type": "holdout", "repeats": 3}])
def test_people_weigh_equally_in_the_headline_and_its_test(split):
    run = run_on(uneven_cohort(), ["lda"], splits={"s": split})
    rows = predictions_of(run, "lda")
    weights = by_person(rows)
    assert run.headline.score == pytest.approx(
        plain.accuracy_score(rows["true"], rows["predicted"], sample_weight=weights)
    )
    assert run.lead.skills[0].area == pytest.approx(
        plain.roc_auc_score(rows["true"], rows["p_stress"], sample_weight=weights)
    )


def test_the_area_of_several_classes_is_the_mean_of_each_against_the_rest():
    run = run_on(make_cohort(classes=["x", "y", "z"]), ["lda"])
    rows = predictions_of(run, "lda")
    assert run.lead.skills[0].area == pytest.approx(
        plain.roc_auc_score(rows["true"], rows.filter(like="p_"), multi_class="ovr")
    )


@given(st.integers(0, 1000))
def test_weighted_metrics_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    true, predicted, scores = np.arange(40) % 2, rng.integers(2, size=40), rng.integers(5, size=(40, 2)) / 4
    weights = rng.integers(1, 4, 40) / 7
    answers = Answers(true, predicted, scores, 2, 1, weights)
    expected = {
        "mcc": plain.matthews_corrcoef(true, predicted, sample_weight=weights),
        "f1": plain.f1_score(true, predicted, average="macro", sample_weight=weights),
        "roc_auc": plain.roc_auc_score(true, scores[:, 1], sample_weight=weights),
    }
    assert {name: metrics.parse(name).weighted_score(answers) for name in expected} == pytest.approx(expected)

    class Errors(Metric):
        def score(self, answers):
            return (answers.true != answers.predicted).mean()

    assert Errors().weighted_score(answers) == pytest.approx(np.average(true != predicted, weights=weights))


def test_the_closed_form_is_the_variance_under_swapped_and_rotated_labels():
    rng = np.random.default_rng(0)
    units = np.arange(6).repeat(12)
    truth = (np.arange(72) % 12 < rng.integers(2, 10, 6)[units]).astype(float)
    ranks = rng.normal(size=72).cumsum()
    truth, ranks, weights = truth - truth.mean(), ranks - ranks.mean(), np.ones((72, 1))
    means = truth.reshape(6, 12).mean(axis=1, keepdims=True)
    rest = truth.reshape(6, 12) - means
    draws = [
        (np.array([np.roll(own, rng.integers(12)) for own in rest]) + rng.permutation(means)).ravel() @ ranks
        for _ in range(8000)
    ]
    found = sum(Association(truth[:, None], ranks[:, None], weights, units, 0)._permuted_variances())
    assert found == pytest.approx(np.var(draws), rel=0.05)


@pytest.mark.parametrize("effect", [0, 2])
def test_skill_is_the_same_whatever_the_primary_metric(effect):
    frame, keys = make_cohort(12, effect=effect), {"dataset": {"positive": "stress"}}
    runs = [run_on(frame, ["knn"], metrics=name, **keys) for name in ("accuracy", "f1", "precision", "sensitivity")]
    assert len({run.lead.skills[0].p for run in runs}) == 1
    for run in runs:
        assert run.headline.skill == (effect > 0) == ("no-skill" not in {finding.code for finding in run.findings})


@pytest.mark.parametrize(("people", "has_skill"), [(3, False), (6, True)])
def test_a_perfect_result_on_two_phases_needs_a_few_people(people, has_skill):
    frame = make_cohort(people, effect=0, individuality=0)
    frame["label"] = (frame["time"] < 150) ^ (frame.index // 30 % 2 == 0)
    frame["a"] = 5 * frame["label"] + frame["time"] / 1000
    run = run_on(frame, ["lda"], dataset={"features": "a"}, splits="loso")
    assert (run.headline.score, run.headline.skill) == (1, has_skill)


def test_one_label_each_is_scored_on_all_folds_together():
    frame = make_cohort(16, 10, effect=0, individuality=0).drop(columns="time")
    frame["label"] = frame.index // 10 % 2
    run = run_on(frame, ["logistic_regression"], splits="loso", metrics=["precision", "mcc"])
    rows = predictions_of(run, "logistic_regression")
    measured = plain.precision_score(rows["true"], rows["predicted"], average="macro")
    assert score_of(run, "logistic_regression", "loso", "precision") == pytest.approx(measured)
    # Leaving a person out tips the training rows against them.
    assert measured < 0.45
    assert run.headline.ci_low < measured < run.headline.score == pytest.approx(0.5)
    assert not run.headline.skill


def test_uneven_classes_lead_with_balanced_accuracy():
    run = run_on(make_cohort(classes=["calm", "calm", "calm", "stress"]), ["lda"])
    assert run.manifest.metrics == ["balanced_accuracy", "accuracy", "f1", "mcc"]
    assert run.headline.metric == "balanced_accuracy"


def test_the_pick_among_equals_is_unbiased_and_a_clear_winner_keeps_its_score():
    rng = np.random.default_rng(0)

    def picked(leads):
        by_person = rng.normal(0.5 + leads, 0.3, (30, 10))
        without_each = (by_person.sum(axis=0) - by_person) / 29
        return by_person.mean(axis=0).max(), score_of_the_pick(by_person.mean(axis=0), without_each, 0)

    best, corrected = np.mean([picked(np.zeros(10)) for _ in range(300)], axis=0)
    assert best > 0.57
    assert corrected == pytest.approx(0.5, abs=0.02)
    best, corrected = picked(np.eye(10)[0])
    assert corrected == pytest.approx(best)

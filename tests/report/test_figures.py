import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score, roc_curve

from stressbench.report.figures.across_runs import alike_groups
from stressbench.report.figures.lettering import width_of, wrapped
from stressbench.report.figures.predictions import calibration_points, roc_points
from stressbench.targets.answers import Answers


@pytest.mark.parametrize("digits", [0, 8])
def test_a_thinned_roc_curve_lies_on_the_whole_one(digits):
    rng = np.random.default_rng(0)
    true = rng.random(20_000) < 0.05
    scores = (rng.normal(size=len(true)) + true).round(digits)
    false_rate, true_rate = roc_points(true, scores)
    whole = np.round(roc_curve(true, scores, drop_intermediate=False)[:2], 9)
    assert len(false_rate) < 200
    assert set(zip(false_rate.round(9), true_rate.round(9), strict=True)) <= set(zip(*whole, strict=True))
    assert np.trapezoid(true_rate, false_rate) == pytest.approx(roc_auc_score(true, scores), abs=0.002)


def test_calibration_matches_scikit_learn():
    rng = np.random.default_rng(0)
    given_to_stress = rng.random(2000)
    true = (rng.random(2000) < given_to_stress**2).astype(int)
    scores = np.column_stack([1 - given_to_stress, given_to_stress])
    said, happened = calibration_points(Answers(true, scores.argmax(axis=1), scores, 2, None))
    np.testing.assert_allclose([happened, said], calibration_curve(true, given_to_stress, n_bins=10))


@given(st.lists(st.integers(4, 40), min_size=2, max_size=8), st.integers(1, 12))
def test_bars_join_exactly_the_models_within_the_critical_difference(quarters, reach):
    ranks = np.sort(quarters) / 4
    groups = alike_groups(ranks, reach / 4)
    for b in range(len(ranks)):
        for a in range(b):
            assert any(first <= a and b <= last for first, last in groups) == (ranks[b] - ranks[a] < reach / 4)


@given(st.text(max_size=200))
def test_any_label_fits_its_room(text):
    label = wrapped(text, 100)
    assert width_of(label) <= 100
    assert label.count("\n") <= 1

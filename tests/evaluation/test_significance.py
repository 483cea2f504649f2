import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from stressbench.evaluation import significance

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(2, 30))
def test_the_plain_t_test_matches_scipy(seed, count):
    values = np.random.default_rng(seed).normal(0.2, 1, count)
    found = significance.t_test(values.mean(), significance.plain_spread(values), "plain")
    expected = stats.ttest_1samp(values, 0)
    assert (found.statistic, found.p) == pytest.approx((expected.statistic, expected.pvalue))
    assert (found.ci_low, found.ci_high) == pytest.approx(tuple(expected.confidence_interval()))


def test_repeats_add_degrees_of_freedom_but_no_data():
    values = np.random.default_rng(0).normal(size=50)
    spread = significance.corrected_spread(values, 1 / 9, disjoint_folds=10, units=200)
    assert spread == pytest.approx((np.sqrt((1 / 10 + 1 / 9) * values.var(ddof=1)), 49))
    assert significance.corrected_spread(values, 1 / 9, disjoint_folds=10, units=12).freedom == 11


def test_the_jackknife_of_a_mean_is_its_standard_error():
    values = np.random.default_rng(0).normal(size=12)
    without_each = np.array([np.delete(values, i).mean() for i in range(12)])
    assert significance.jackknife_spread(without_each, 0) == pytest.approx((stats.sem(values), 11))


@given(st.integers(0, 60), st.integers(1, 60), st.integers(0, 200))
def test_mcnemar_matches_the_binomial_test(only_a, only_b, alike):
    found = significance.mcnemar(only_a, only_b, only_a + only_b + alike)
    assert found.p == pytest.approx(stats.binomtest(only_a, only_a + only_b).pvalue)
    assert found.ci_low <= found.difference <= found.ci_high


@given(st.integers(0, 50), st.integers(1, 50))
def test_wilson_matches_scipy(right, wrong):
    expected = stats.binomtest(right, right + wrong).proportion_ci(method="wilson")
    assert significance.wilson(right / (right + wrong), right + wrong) == pytest.approx(tuple(expected), abs=1e-12)


def test_holm_steps_down_and_skips_what_was_not_tested():
    p = np.array([0.04, np.nan, 0.01, 0.03, 0.5])
    np.testing.assert_allclose(significance.holm(p), [0.09, np.nan, 0.04, 0.09, 0.5])
    np.testing.assert_allclose(significance.holm(p, unlisted=6), [0.32, np.nan, 0.1, 0.27, 1])


@given(seeds)
def test_friedman_matches_scipy_with_ties(seed):
    scores = np.random.default_rng(seed).integers(0, 5, (8, 4))
    assert significance.friedman(stats.rankdata(scores, axis=1)) == pytest.approx(stats.friedmanchisquare(*scores.T))

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn.metrics import mutual_info_score

from stressbench import UserError
from stressbench.components.selectors import selectors
from stressbench.components.selectors.mutual_information import MutualInformation
from tests.cohorts import make_cohort, run_on


def scores(selector, features, labels, seed=0):
    return selectors.parse(selector).scores(np.asarray(features, dtype=float), np.asarray(labels), seed)


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2, 30]), st.integers(0, 2)), min_size=2, max_size=60))
def test_mutual_information_of_answers_is_scikit_learns_in_bits(rows):
    answers, labels = np.array(rows).T
    expected = mutual_info_score(answers, labels) / np.log(2)
    assert scores("mutual_information", answers[:, None], labels)[0] == pytest.approx(expected, abs=1e-12)


def test_measurements_fall_into_bins_of_equal_counts_whatever_their_outliers():
    values = np.append(np.arange(99.0), 1e9)[:, None]
    assert scores({"type": "mutual_information", "bins": 4}, values, np.arange(100) // 25)[0] == pytest.approx(2)


def test_correlation_is_pearsons():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=50)
    features = rng.normal(size=(50, 3)) + np.outer(labels, [1, -2, 0])
    expected = [abs(pearsonr(values, labels).statistic) for values in features.T]
    np.testing.assert_allclose(scores("correlation", features, labels), expected)


def test_one_basis_under_kl_divergence_is_the_share_of_each_columns_sum():
    features = np.random.default_rng(0).poisson([1, 5, 2, 9], size=(40, 4))
    found = scores({"type": "nmf", "n_components": 1}, features, np.zeros(40, dtype=int))
    np.testing.assert_allclose(found, features.sum(axis=0) / features.sum(), atol=1e-6)


def test_nmf_sums_the_loadings_of_separate_parts():
    parts = np.kron(np.eye(3), [3, 1])
    features = np.tile(parts, (10, 1)) * np.arange(1, 31)[:, None]
    np.testing.assert_allclose(scores("nmf", features, np.zeros(30, dtype=int)), [0.75, 0.25] * 3, atol=0.01)


def test_random_ranks_each_feature_first_about_equally_often():
    firsts = [scores("random", np.zeros((2, 4)), [0, 1], seed).argmax() for seed in range(400)]
    assert np.bincount(firsts).min() > 70


def test_a_sweep_over_k_ranks_once_in_each_fold_and_on_training_rows(cohort, monkeypatch):
    ranked, rank = [], MutualInformation.scores
    monkeypatch.setattr(MutualInformation, "scores", lambda *given: ranked.append(len(given[1])) or rank(*given))
    selector = {"type": "mutual_information", "k": 1}
    run_on(cohort, ["lda", "knn"], selector=selector, sweep={"selector.k": [1, 2, 3]}, splits="loso")
    assert ranked == [150] * 6


def test_swap_gives_the_last_places_to_the_best_other_factors():
    frame = make_cohort(effect=3)
    hint = np.random.default_rng(0).random(len(frame)) < np.where(frame["label"] == "stress", 0.65, 0.35)
    frame["campus"] = np.where(hint, "north", "south")
    selector = {"type": "anova", "k": 2, "swap": {"k": 1, "features": ["campus", "d"]}}
    run = run_on(frame, ["lda"], selector=selector, splits="holdout")
    first, second = json.loads(run.folds["features"][0])
    assert (first, second.partition("=")[0]) == ("a", "campus")


@pytest.mark.parametrize(
    ("swap", "message"),
    [({"k": 2, "features": "d"}, "from 1 to 1"), ({"k": 1, "features": "e"}, "swap.features: unknown column 'e'")],
)
def test_a_swap_that_cannot_be_filled_is_refused(cohort, swap, message):
    with pytest.raises(UserError, match=message):
        run_on(cohort, ["lda"], selector={"type": "anova", "k": 3, "swap": swap})

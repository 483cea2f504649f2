import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from stressbench.components.models.simple_rules import Intervals
from tests.cohorts import predictions_of, run_on, score_of


@given(st.integers(0, 1000), st.integers(1, 3))
def test_intervals_equal_scikit_learns_tree(seed, depth):
    rng = np.random.default_rng(seed)
    times = rng.integers(0, 40, 3000).astype(float)
    labels = np.array([rng.choice(3, p=shares) for shares in rng.dirichlet([1, 1, 1], 40)[times.astype(int)]])
    queries = np.arange(-1, 41, 0.25)[:, None]
    plain = DecisionTreeClassifier(max_depth=depth).fit(times[:, None], labels)
    np.testing.assert_allclose(
        Intervals.grow(times, labels, 3, depth).predict_proba(queries), plain.predict_proba(queries)
    )


def test_every_run_scores_the_baselines_untouched_by_its_own_steps(cohort):
    cohort["label"] = np.where(cohort["time"] < 200, "stress", "calm")
    run = run_on(cohort, ["knn"], preprocess={"balance": "undersample"}, selector={"type": "anova", "k": 1})
    assert set(predictions_of(run, "majority")["predicted"]) == {"stress"}
    assert score_of(run, "time_only") == 1
    assert set(run_on(cohort.drop(columns="time"), ["knn"]).summary["model"]) == {"knn", "majority"}

import numpy as np

from stressbench.components.selectors import selectors


def test_scores_are_shares_of_the_fall_in_gini_impurity():
    # Splitting on the first feature lowers the impurity from 1/2 to 1/5, and the second removes the rest.
    features = np.array([[0, 0, 7]] * 3 + [[1, 0, 7]] * 4 + [[1, 1, 7]], dtype=float)
    labels = np.array([0] * 3 + [1] * 4 + [0])
    np.testing.assert_allclose(selectors.parse("gini_tree").scores(features, labels, seed=0), [0.6, 0.4, 0])

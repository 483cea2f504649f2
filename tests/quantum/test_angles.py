import numpy as np

from stressbench.quantum.angles import AngleScale


def test_training_rows_set_the_scale_and_outliers_stop_at_the_poles():
    scale = AngleScale.fit(np.array([[1.0, 0.1], [5.0, 0.1], [3.0, 0.1]]), bandwidth=0.5)
    spread = np.sqrt(8 / 3)
    found = scale.angles(np.array([[3 + spread, 0.1], [1e6, 1.1], [-1e6, 0.1]]))
    np.testing.assert_allclose(found, [[np.pi / 2 + 0.5, np.pi / 2], [np.pi, np.pi / 2 + 0.5], [0, np.pi / 2]])

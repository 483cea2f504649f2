import numpy as np
from sklearn.decomposition import PCA

from stressbench.quantum.projection import project


def test_projection_is_the_first_two_principal_components():
    kernel = np.random.default_rng(0).random((30, 50))
    expected = PCA(2, svd_solver="full").fit_transform(kernel)
    found = project(kernel)
    np.testing.assert_allclose(found * np.sign(found[0] * expected[0]), expected, atol=1e-10)


def test_one_row_or_equal_rows_project_to_the_origin():
    np.testing.assert_array_equal(project(np.ones((1, 4))), np.zeros((1, 2)))
    np.testing.assert_array_equal(project(np.ones((3, 4))), np.zeros((3, 2)))

"""A picture of a kernel in two dimensions."""

import numpy as np

from stressbench.arrays import Matrix


def project(kernel: Matrix) -> Matrix:
    """The first two principal components of the kernel's rows, each with its farthest point on the positive side."""
    from scipy.linalg import eigh

    if len(kernel) < 2:
        return np.zeros((len(kernel), 2))
    centred = kernel - kernel.mean(axis=0)
    values, vectors = eigh(centred @ centred.T, subset_by_index=[len(kernel) - 2, len(kernel) - 1])
    points = (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1]
    return points * np.sign(points[np.abs(points).argmax(axis=0), [0, 1]])

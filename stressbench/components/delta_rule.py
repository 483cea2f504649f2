"""One epoch of the delta rule. It stands apart, since importing numba is slow."""

import numpy as np

from stressbench.arrays import Matrix, Rows
from stressbench.signals.compiling import compiled


@compiled()
def learn(weights: Matrix, inputs: Matrix, targets: Matrix, order: Rows, rate: float) -> float:
    """Move each unit's weights after every row, and return the mean squared error on the way."""
    squared_error = 0.0
    for row in order:
        for unit in range(len(weights)):
            activation = 0.0
            for column in range(inputs.shape[1]):
                activation += weights[unit, column] * inputs[row, column]
            output = np.tanh(activation)
            error = targets[row, unit] - output
            step = rate * error * (1 - output**2)
            for column in range(inputs.shape[1]):
                weights[unit, column] += step * inputs[row, column]
            squared_error += error**2
    return squared_error / targets.size

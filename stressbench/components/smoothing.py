"""Smooth predictions over a person's past windows."""

import numpy as np

from stressbench.arrays import Labels, Matrix, Vector


def trailing_mean(values: Matrix, time: Vector, series: Labels, seconds: float) -> Matrix:
    """For each row, the mean over the rows of its series that lie at most `seconds` before it, itself included."""
    order = np.lexsort([time, series])
    smoothed = np.empty(values.shape)
    for rows in np.split(order, np.flatnonzero(np.diff(series[order])) + 1):
        times = time[rows]
        first, last = np.searchsorted(times, times - seconds), np.searchsorted(times, times, side="right")
        running = np.pad(values[rows].cumsum(axis=0), [(1, 0), (0, 0)])
        smoothed[rows] = (running[last] - running[first]) / (last - first)[:, None]
    return smoothed

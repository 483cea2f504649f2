"""HRV of one unbroken window, with plain numpy and scipy."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import get_window, periodogram


def plain_spectrum(intervals_ms):
    """The frequencies of the bins, and the density there before the spline's damping is undone."""
    times = (np.cumsum(intervals_ms) - intervals_ms / 2) / 1000
    times -= times[0]
    samples = CubicSpline(times, intervals_ms)(np.arange(0, times[-1], 0.25))
    length = min(256, len(samples))
    spare = len(samples) - length
    starts = np.linspace(0, spare, 1 + int(np.ceil(3 * spare / 256)))
    segments = np.array([samples[int(start + 1e-9) :][:length] for start in starts])
    segments -= np.average(segments.mean(axis=0), weights=get_window("hann", length))
    frequencies, densities = periodogram(segments, 4, "hann", nfft=256, detrend=False, return_onesided=False)
    return frequencies[:40], 2 * densities.mean(axis=0)[:40]


def plain_hrv(intervals_ms):
    steps = np.diff(intervals_ms)
    frequencies, density = plain_spectrum(intervals_ms)
    cycles = frequencies * intervals_ms.mean() / 1000
    gain = 3 * np.sinc(cycles) ** 4 / (2 + np.cos(2 * np.pi * cycles))
    tops = frequencies + 1 / 128
    summed = np.cumsum(density / gain**2 * np.diff(tops, prepend=0))

    def power(low, high):
        return np.ptp(np.interp([low, high], [0, *tops], [0, *summed]))

    return {
        "hrv_mean_nn_ms": intervals_ms.mean(),
        "hrv_median_nn_ms": np.median(intervals_ms),
        "hrv_iqr_nn_ms": np.ptp(np.percentile(intervals_ms, [25, 75])),
        "hrv_sdnn_ms": intervals_ms.std(ddof=1),
        "hrv_rmssd_ms": np.sqrt(np.mean(steps**2)),
        "hrv_sdsd_ms": steps.std(ddof=1),
        "hrv_pnn50_pct": 100 * np.mean(np.abs(steps) > 50),
        "hrv_lf_ms2": power(0.04, 0.15),
        "hrv_hf_ms2": power(0.15, 0.4),
        "hrv_total_ms2": power(0, 0.4 + 1 / 32),
    }

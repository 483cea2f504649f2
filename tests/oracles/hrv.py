"""HRV of one unbroken window, with plain numpy and scipy."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import welch


def plain_hrv(intervals_ms):
    steps = np.diff(intervals_ms)
    times = np.cumsum(intervals_ms) / 1000
    times -= times[0]
    samples = CubicSpline(times, intervals_ms)(np.arange(0, times[-1], 0.25))
    frequencies, density = welch(samples, fs=4, nperseg=min(256, len(samples)), nfft=256)

    def power(low, high):
        band = (frequencies >= low) & (frequencies < high)
        return np.trapezoid(density[band], frequencies[band])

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
    }

"""The 34 features of the published SWELL table, with that table's own definitions.

It treats the samples of an RR series interpolated at 4 Hz as beats, and reads each window newest first.
Its RMSSD, pNN, spectral and entropy values are therefore not standard HRV.
"""

import numpy as np

from stressbench.arrays import Rows, Vector
from stressbench.signals import sliding
from stressbench.signals.spectrum import swell_band_powers

RATE_HZ = 4
WINDOW = 1500  # samples
HIGUCHI_LAGS = range(1, 8)
NAMES = (
    *("MEAN_RR", "MEDIAN_RR", "SDRR", "RMSSD", "SDSD", "SDRR_RMSSD", "HR", "pNN25", "pNN50", "SD1", "SD2"),
    *("KURT", "SKEW", "MEAN_REL_RR", "MEDIAN_REL_RR", "SDRR_REL_RR", "RMSSD_REL_RR", "SDSD_REL_RR"),
    *("SDRR_RMSSD_REL_RR", "KURT_REL_RR", "SKEW_REL_RR", "VLF", "VLF_PCT", "LF", "LF_PCT", "LF_NU", "HF"),
    *("HF_PCT", "HF_NU", "TP", "LF_HF", "HF_LF", "sampen", "higuci"),
)


def swell_features(rr_ms: Vector, starts: Rows) -> dict[str, Vector]:
    """The features of the windows of `rr_ms` that begin at `starts`, which must be in rising order."""
    # One reversed series serves every reversed window.
    series = np.array(rr_ms[::-1], dtype=float)
    mirrored = len(series) - WINDOW - starts[::-1]
    with np.errstate(divide="ignore", invalid="ignore"):
        features = {
            **_time_domain(series, mirrored),
            **_relative(series, mirrored),
            **_spectral(series, mirrored),
            "higuci": _higuchi(series, mirrored),
        }
    features |= {"KURT_REL_RR": features["KURT"], "SKEW_REL_RR": features["SKEW"]}
    return {name: features[name][::-1] for name in NAMES}


def _time_domain(series: Vector, starts: Rows) -> dict[str, Vector]:
    n = WINDOW
    steps = np.diff(series)
    mean, variance, third, fourth = sliding.moments(series, starts, n)
    step_mean, step_variance, _, _ = sliding.moments(steps, starts, n - 1)
    sdrr = np.sqrt(variance * n / (n - 1))
    rmssd = np.sqrt(step_variance + step_mean**2)
    sd1 = np.sqrt(step_variance * (n - 1) / (n - 2) / 2)
    tolerance = 0.2 * np.sqrt(variance)
    median, close_pairs = sliding.medians_and_close_pairs(series, starts, n, tolerance)
    last_pair_is_close = np.abs(steps[starts + n - 2]) < tolerance
    return {
        "MEAN_RR": mean,
        "MEDIAN_RR": median,
        "SDRR": sdrr,
        "RMSSD": rmssd,
        "SDSD": np.sqrt(step_variance),
        "SDRR_RMSSD": sdrr / rmssd,
        "HR": sliding.sums(60_000 / series, starts, n) / n,
        "pNN25": 100 * sliding.sums((np.abs(steps) > 25).astype(float), starts, n - 1) / n,
        "pNN50": 100 * sliding.sums((np.abs(steps) > 50).astype(float), starts, n - 1) / n,
        "SD1": sd1,
        "SD2": np.sqrt(2 * sdrr**2 - sd1**2),
        "KURT": (n - 1) / ((n - 2) * (n - 3)) * ((n + 1) * fourth / variance**2 - 3 * (n - 1)),
        "SKEW": np.sqrt(n * (n - 1)) / (n - 2) * third / variance**1.5,
        "sampen": -np.log((close_pairs - last_pair_is_close) / (n * (n - 1) / 2)),
    }


def _relative(series: Vector, starts: Rows) -> dict[str, Vector]:
    n = WINDOW - 2  # the table leaves out the last relative interval
    relative = 2 * np.diff(series) / (series[1:] + series[:-1])
    mean, variance, _, _ = sliding.moments(relative, starts, n)
    step_mean, step_variance, _, _ = sliding.moments(np.diff(relative), starts, n - 1)
    median, _ = sliding.medians_and_close_pairs(relative, starts, n, np.zeros(len(starts)))
    spread = np.sqrt(variance * n / (n - 1))
    rmssd = np.sqrt(step_variance + step_mean**2)
    return {
        "MEAN_REL_RR": mean,
        "MEDIAN_REL_RR": median,
        "SDRR_REL_RR": spread,
        "RMSSD_REL_RR": rmssd,
        "SDSD_REL_RR": np.sqrt(step_variance),
        "SDRR_RMSSD_REL_RR": spread / rmssd,
    }


def _spectral(series: Vector, starts: Rows) -> dict[str, Vector]:
    vlf, lf, hf = swell_band_powers(series, starts, WINDOW)
    total = vlf + lf + hf
    return {
        "VLF": vlf,
        "LF": lf,
        "HF": hf,
        "TP": total,
        "VLF_PCT": 100 * vlf / total,
        "LF_PCT": 100 * lf / total,
        "HF_PCT": 100 * hf / total,
        "LF_NU": 100 * lf / (lf + hf),
        "HF_NU": 100 * hf / (lf + hf),
        "LF_HF": lf / hf,
        "HF_LF": hf / lf,
    }


def _higuchi(series: Vector, starts: Rows) -> Vector:
    n = WINDOW
    lengths = np.zeros((len(HIGUCHI_LAGS), len(starts)))
    for length, lag in zip(lengths, HIGUCHI_LAGS, strict=True):
        distances = np.abs(series[lag:] - series[:-lag])
        for phase in range(lag):
            walked = sliding.sums(distances, starts + phase, (n - phase) // lag - 1, stride=lag)
            length += walked * (n - 1) / (n - phase) / lag**2
    scales = -np.log(HIGUCHI_LAGS)
    centred = scales - scales.mean()
    return centred @ np.log(lengths) / (centred @ centred)

"""Skin conductance: its level, its slow and fast parts, and its responses."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import signal

from stressbench.arrays import Matrix, Vector
from stressbench.signals.recording import RATES_HZ, Windows
from stressbench.signals.summaries import blanked, quartiles, summarise, trailing

RATE_HZ = RATES_HZ["eda"]
ON_SKIN_US = (0.01, 100)
SMOOTHING = np.array([1, 3, 4, 3, 1]) / 12
TONIC_BELOW_HZ = 0.05
SMALLEST_RESPONSE_US = 0.02
RISE_S = (0.75, 10)
SAMPLES_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False)
class Responses:
    """Rises from a trough to the next peak. Times are those of the smoothed signal, which lags by 0.5 s."""

    onsets: Vector
    peaks: Vector
    amplitudes_us: Vector


def clean(eda_us: Vector) -> Vector:
    return trailing(np.where((eda_us >= ON_SKIN_US[0]) & (eda_us <= ON_SKIN_US[1]), eda_us, np.nan), SMOOTHING)


def find_responses(cleaned: Vector) -> Responses:
    steps = np.diff(cleaned, prepend=np.nan, append=np.nan)
    edges = np.flatnonzero(np.diff(steps > 0))
    onsets, peaks = edges[::2], edges[1::2]
    amplitudes, rises = cleaned[peaks] - cleaned[onsets], (peaks - onsets) / RATE_HZ
    whole = ~np.isnan(steps[onsets] + steps[peaks + 1])
    kept = whole & (amplitudes >= SMALLEST_RESPONSE_US) & (rises >= RISE_S[0]) & (rises <= RISE_S[1])
    return Responses(onsets[kept] / RATE_HZ, peaks[kept] / RATE_HZ, amplitudes[kept])


def eda_features(eda_us: Vector, windows: Windows, least_coverage: float) -> dict[str, Vector]:
    cleaned = clean(eda_us)
    firsts, stops = windows.of_samples(RATE_HZ)
    level = summarise(cleaned, firsts, stops)
    coverage = level.size / (stops - firsts)
    lower, median, upper = quartiles(cleaned, firsts, stops)
    speeds = np.diff(cleaned, prepend=np.nan) * RATE_HZ
    speed = summarise(speeds, firsts, stops)
    features = {
        "eda_mean_us": level.mean,
        "eda_median_us": median,
        "eda_std_us": level.std,
        "eda_iqr_us": upper - lower,
        "eda_min_us": level.lowest,
        "eda_max_us": level.highest,
        "eda_range_us": level.highest - level.lowest,
        "eda_slope_us_per_min": level.slope * RATE_HZ * 60,
        "eda_mean_log_us": np.log(level.mean),
        "eda_variation_log_ratio": np.log(level.std / level.mean + 1e-4),
        "eda_slope_pct_per_min": 100 * level.slope * RATE_HZ * 60 / level.mean,
        "eda_speed_std_us_per_s": speed.std,
        "eda_speed_max_us_per_s": speed.highest,
        "eda_rise_us_per_min": 60 * summarise(np.maximum(speeds, 0), firsts, stops).mean,
        "eda_rising_pct": 100 * summarise(np.heaviside(speeds.round(9), 0), firsts, stops).mean,
        **_tonic_and_phasic(cleaned, windows),
        **_response_features(find_responses(cleaned), windows, coverage),
    }
    return blanked(features, coverage, least_coverage) | {"eda_coverage_pct": 100 * coverage}


def _tonic_and_phasic(cleaned: Vector, windows: Windows) -> dict[str, Vector]:
    """The zero-phase filter runs on each window alone, so it sees nothing after the window's end."""
    firsts, stops = windows.of_samples(RATE_HZ)
    size = stops[0] - firsts[0]
    low_pass = signal.butter(2, TONIC_BELOW_HZ, fs=RATE_HZ, output="sos")
    parts = []
    for chunk in np.array_split(firsts, min(len(firsts), 1 + len(firsts) * size // SAMPLES_AT_ONCE)):
        rows = _bridged(cleaned[chunk[:, None] + np.arange(size)])
        slow = signal.sosfiltfilt(low_pass, rows, padtype="even", padlen=min(size - 1, 20 * RATE_HZ))
        bounds = size * np.arange(len(chunk)), size * np.arange(1, len(chunk) + 1)
        tonic, phasic = summarise(slow.ravel(), *bounds), summarise((rows - slow).ravel(), *bounds)
        parts.append(
            {
                "eda_tonic_mean_us": tonic.mean,
                "eda_tonic_std_us": tonic.std,
                "eda_tonic_change_us": slow[:, -1] - slow[:, 0],
                "eda_phasic_std_us": phasic.std,
                "eda_phasic_std_log_us": np.log(phasic.std + 1e-4),
                "eda_phasic_max_us": phasic.highest,
                "eda_phasic_area_us_s": np.maximum(rows - slow, 0).sum(axis=1) / RATE_HZ,
            }
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _bridged(rows: Matrix) -> Matrix:
    broken = np.isnan(rows).any(axis=1)
    if broken.any():
        rows[broken] = pd.DataFrame(rows[broken]).interpolate(axis=1, limit_direction="both")
    return rows


def _response_features(responses: Responses, windows: Windows, coverage: Vector) -> dict[str, Vector]:
    # It takes the next sample to know a peak.
    bounds = windows.of_events(responses.onsets, responses.peaks + 2 / RATE_HZ)
    amplitude = summarise(responses.amplitudes_us, *bounds)
    minutes = coverage * windows.length / 60
    return {
        "eda_scr_per_min": amplitude.size / minutes,
        "eda_scr_sum_us_per_min": amplitude.total / minutes,
        "eda_scr_mean_us": np.nan_to_num(amplitude.mean),
        "eda_scr_max_us": np.nan_to_num(amplitude.highest),
        "eda_scr_rise_s": summarise(responses.peaks - responses.onsets, *bounds).mean,
    }

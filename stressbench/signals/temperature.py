"""Skin temperature."""

import numpy as np

from stressbench.arrays import Vector
from stressbench.signals.recording import RATES_HZ, Windows
from stressbench.signals.summaries import blanked, summarise

RATE_HZ = RATES_HZ["temp"]
ON_SKIN_C = (20, 45)


def temperature_features(temp_c: Vector, windows: Windows, least_coverage: float) -> dict[str, Vector]:
    firsts, stops = windows.of_samples(RATE_HZ)
    level = summarise(np.where((temp_c >= ON_SKIN_C[0]) & (temp_c <= ON_SKIN_C[1]), temp_c, np.nan), firsts, stops)
    coverage = level.size / (stops - firsts)
    features = {
        "temp_mean_c": level.mean,
        "temp_std_c": level.std,
        "temp_min_c": level.lowest,
        "temp_max_c": level.highest,
        "temp_range_c": level.highest - level.lowest,
        "temp_slope_c_per_min": level.slope * RATE_HZ * 60,
    }
    return blanked(features, coverage, least_coverage) | {"temp_coverage_pct": 100 * coverage}

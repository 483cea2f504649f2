"""Movement, from the length of the acceleration vector, which does not depend on how the device is worn."""

import numpy as np

from stressbench.arrays import Vector
from stressbench.signals.recording import RATES_HZ, Windows
from stressbench.signals.summaries import blanked, summarise

RATE_HZ = RATES_HZ["acc"]
MOVING_G_PER_S = 1


def acceleration_features(magnitude_g: Vector, windows: Windows, least_coverage: float) -> dict[str, Vector]:
    firsts, stops = windows.of_samples(RATE_HZ)
    level = summarise(magnitude_g, firsts, stops)
    jerk = np.abs(np.diff(magnitude_g, prepend=np.nan)) * RATE_HZ
    coverage = level.size / (stops - firsts)
    features = {
        "acc_mean_g": level.mean,
        "acc_std_g": level.std,
        "acc_max_g": level.highest,
        "acc_jerk_g_per_s": summarise(jerk, firsts, stops).mean,
        "acc_moving_pct": 100 * summarise(np.heaviside(jerk - MOVING_G_PER_S, 0), firsts, stops).mean,
    }
    return blanked(features, coverage, least_coverage) | {"acc_coverage_pct": 100 * coverage}

"""HRV band powers as models of format 1 learnt them, without the strips between bands. They need the same inputs."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline
from scipy.signal import welch

from stressbench.arrays import Labels, Matrix, Rows, Vector
from stressbench.recordings.feature_sets import Cleaning, FeatureSet
from stressbench.recordings.feature_sets.wrist import HeartRateVariability
from stressbench.recordings.pipeline import OwnFilesPipeline
from stressbench.signals.hrv import SHORTEST_WINDOW_S, hrv_features
from stressbench.signals.recording import Recording, Windows
from stressbench.signals.spectrum import BANDS_HZ, FEWEST_KNOTS, RATE_HZ, SEGMENT


class FirstBandPowers(HeartRateVariability):
    def compute(self, recording: Recording, windows: Windows, cleaning: Cleaning) -> dict[str, Vector]:
        def band_powers(times: Vector, intervals: Vector, runs: Labels, firsts: Rows, stops: Rows) -> Matrix:
            beats = map(slice, firsts, stops)
            vlf, lf, hf = np.transpose([_of_window(times[own], intervals[own], runs[own]) for own in beats])
            return np.array([vlf, lf, hf, lf + hf + (vlf if windows.length >= SHORTEST_WINDOW_S["vlf"] else 0)])

        return hrv_features(self.trusted_beats(recording, cleaning), windows, cleaning.min_coverage, band_powers)


class FirstPipeline(OwnFilesPipeline):
    @property
    def feature_sets(self) -> list[FeatureSet]:
        return [FirstBandPowers() if isinstance(own, HeartRateVariability) else own for own in super().feature_sets]


def _of_window(times: Vector, intervals: Vector, runs: Labels) -> list[float]:
    if len(times) < FEWEST_KNOTS:
        return [np.nan] * len(BANDS_HZ)
    slopes = CubicSpline(times, intervals)(times, 1)
    for gap in np.flatnonzero(np.diff(runs)):
        slopes[gap : gap + 2] = (intervals[gap + 1] - intervals[gap]) / (times[gap + 1] - times[gap])
    samples = CubicHermiteSpline(times - times[0], intervals, slopes)(np.arange(0, np.ptp(times), 1 / RATE_HZ))
    hertz, density = welch(samples, RATE_HZ, nperseg=min(SEGMENT, len(samples)), nfft=SEGMENT)
    bands = ((hertz >= low) & (hertz < high) for low, high in BANDS_HZ.values())
    return [float(np.trapezoid(density[band], hertz[band])) for band in bands]

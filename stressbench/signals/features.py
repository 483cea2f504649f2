"""All the features of a recording's windows."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from stressbench.arrays import Vector
from stressbench.signals.acceleration import acceleration_features
from stressbench.signals.bvp import bvp_features
from stressbench.signals.ectopic import plausible, without_ectopic
from stressbench.signals.eda import eda_features
from stressbench.signals.hrv import hrv_features
from stressbench.signals.pulse import band_pass, find_pulses
from stressbench.signals.recording import RATES_HZ, Recording, Signal, Windows
from stressbench.signals.temperature import temperature_features

SAMPLED = {"eda": eda_features, "temp": temperature_features, "acc": acceleration_features}


def window_features(
    recording: Recording, windows: Windows, signals: Collection[Signal], least_coverage: float, keep_ectopic: bool
) -> dict[str, Vector]:
    """The features of those `signals` that the recording has. Without beats of its own, they come from its pulse."""
    recording = _padded(recording)
    features: dict[str, Vector] = {}
    beats = recording.beats
    with np.errstate(divide="ignore", invalid="ignore"):
        for name, compute in SAMPLED.items():
            if name in signals and name in recording.samples:
                features |= compute(recording.samples[name], windows, least_coverage)
        if "bvp" in recording.samples and ("bvp" in signals or ("ibi" in signals and beats is None)):
            wave = band_pass(recording.samples["bvp"])
            pulses = find_pulses(wave)
            beats = beats or pulses.beats
            if "bvp" in signals:
                features |= bvp_features(wave, pulses, windows, least_coverage)
        if "ibi" in signals and beats is not None:
            features |= hrv_features((plausible if keep_ectopic else without_ectopic)(beats), windows, least_coverage)
    return {name: np.where(np.isfinite(values), values, np.nan) for name, values in features.items()}


def _padded(recording: Recording) -> Recording:
    """Sensors stop at slightly different times."""
    samples = {}
    for name, values in recording.samples.items():
        lacking = int(np.ceil(recording.duration * RATES_HZ[name])) - len(values)
        samples[name] = np.pad(values, (0, lacking), constant_values=np.nan) if lacking > 0 else values
    return replace(recording, samples=samples)

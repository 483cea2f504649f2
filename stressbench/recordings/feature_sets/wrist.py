"""The signals of a wrist device. numba and scipy load only when there is something to compute."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from stressbench.arrays import Vector
from stressbench.recordings.feature_sets import Cleaning, FeatureSet, Recording, Windows, feature_sets
from stressbench.signals.recording import RATES_HZ, Beats

if TYPE_CHECKING:
    from stressbench.signals.pulse import Pulses

_WORDS = {"us": "µS", "pct": "%", "ms2": "ms²", "c": "°C", "au": "device units", "hz": "Hz", "per": "per", "log": "log"}
_WORDS |= {word: word for word in ("ms", "s", "min", "bpm", "g", "ratio", "nu")}
# `min` is a unit only after `per`.
_UNIT_AT_THE_END = re.compile(rf"(?:_per_min|_(?:{'|'.join(_WORDS.keys() - {'min'})}))+$")


class WristFeatures(FeatureSet):
    is_default = True

    def unit(self, feature: str) -> str | None:
        """These names end in their unit, as in `eda_slope_us_per_min`."""
        ending = _UNIT_AT_THE_END.search(feature)
        return " ".join(_WORDS[word] for word in ending[0].split("_")[1:]) if ending else None


@feature_sets.register("eda")
class SkinConductance(WristFeatures):
    """Skin conductance: its level, its tonic and phasic parts, and its responses."""

    signal, position = "eda", 10
    rate_hz, coverage = RATES_HZ[signal], "eda_coverage_pct"

    def compute(self, recording: Recording, windows: Windows, cleaning: Cleaning) -> dict[str, Vector]:
        from stressbench.signals.eda import eda_features

        return eda_features(recording.samples[self.signal], windows, cleaning.min_coverage)


@feature_sets.register("temp")
class Temperature(WristFeatures):
    """Skin temperature: its level, spread and slope."""

    signal, position = "temp", 20
    rate_hz, coverage = RATES_HZ[signal], "temp_coverage_pct"

    def compute(self, recording: Recording, windows: Windows, cleaning: Cleaning) -> dict[str, Vector]:
        from stressbench.signals.temperature import temperature_features

        return temperature_features(recording.samples[self.signal], windows, cleaning.min_coverage)


@feature_sets.register("acc")
class Acceleration(WristFeatures):
    """Movement, from the length of the acceleration vector."""

    signal, position = "acc", 30
    rate_hz, coverage = RATES_HZ[signal], "acc_coverage_pct"
    is_default = False

    def compute(self, recording: Recording, windows: Windows, cleaning: Cleaning) -> dict[str, Vector]:
        from stressbench.signals.acceleration import acceleration_features

        return acceleration_features(recording.samples[self.signal], windows, cleaning.min_coverage)


@feature_sets.register("bvp")
class PulseWave(WristFeatures):
    """The blood volume pulse: its rate, its shape and its quality."""

    signal, position = "bvp", 40
    rate_hz, coverage = RATES_HZ[signal], "bvp_coverage_pct"

    def compute(self, recording: Recording, windows: Windows, cleaning: Cleaning) -> dict[str, Vector]:
        from stressbench.signals.bvp import bvp_features

        return bvp_features(*_pulses(recording), windows, cleaning.min_coverage)


@feature_sets.register("ibi")
class HeartRateVariability(WristFeatures):
    """Heart rate variability, from a device's intervals or from the beats in its pulse."""

    signal, position = "ibi", 50
    # Lost beats say how much a person moved.
    rate_hz, coverage, coverage_is_feature = PulseWave.rate_hz, "hrv_coverage_pct", True

    def reads(self, present: Collection[str], cleaning: Cleaning) -> str:
        takes_pulse = PulseWave.signal in present and (cleaning.beats == "bvp" or self.signal not in present)
        return PulseWave.signal if takes_pulse else self.signal

    def trusted_beats(self, recording: Recording, cleaning: Cleaning) -> Beats:
        from stressbench.signals.ectopic import plausible, without_ectopic

        is_own = self.reads(recording.signals, cleaning) == self.signal
        beats = recording.beats if is_own and recording.beats else _pulses(recording)[1].beats
        return plausible(beats) if cleaning.ectopic == "keep" else without_ectopic(beats)

    def compute(self, recording: Recording, windows: Windows, cleaning: Cleaning) -> dict[str, Vector]:
        from stressbench.signals.hrv import hrv_features

        return hrv_features(self.trusted_beats(recording, cleaning), windows, cleaning.min_coverage)


def _pulses(recording: Recording) -> tuple[Vector, "Pulses"]:
    from stressbench.signals.pulse import band_pass, find_pulses

    wave = recording.shared("pulse wave", lambda: band_pass(recording.samples[PulseWave.signal]))
    return wave, recording.shared("pulses", lambda: find_pulses(wave))

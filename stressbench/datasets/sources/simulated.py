"""A simulated cohort, for trying stressbench and for testing it against a known truth."""

from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt

from stressbench.arrays import Vector
from stressbench.cache import FEATURE_CODE, Cache, code_digest, digest
from stressbench.datasets.rr_series import RRSeries, swell_pipeline, window_frame, window_table
from stressbench.datasets.source import Source, datasets
from stressbench.recordings.feature_sets.swell import RATE_HZ, WINDOW_S
from stressbench.recordings.phases import Phase
from stressbench.recordings.pipeline import Pipeline
from stressbench.tables.raw import About, RawTable

PHASES = ("calm", "calm", "stress", "stress")
MEAN_RR_MS = 850
# What stress does at `effect: 1`: a faster pulse, and less of the variation that breathing brings.
RR_SHORTENING = 0.08
BREATHING_DAMPING = 0.3


@datasets.register("simulated")
class Simulated(Source):
    """Simulated RR series with personal baselines, put through the SWELL feature code. No real people."""

    subjects: Annotated[int, Field(ge=1, le=5000)] = 12
    """The number of people."""
    minutes: Annotated[float, Field(ge=7, le=120)] = 12
    """The length of a phase. Each person has two calm ones and two of stress, in random order."""
    step: Annotated[float, Field(ge=0.25, le=600)] = 5
    """Seconds between windows, which are 375 s long."""
    effect: Annotated[float, Field(ge=0, le=5)] = 1
    """The strength of the stress response. At 0 the labels say nothing about the signal."""
    individuality: Annotated[float, Field(ge=0, le=3)] = 1
    """How much baselines differ between people."""
    seed: NonNegativeInt = 0
    """Which cohort to draw."""

    def read(self, cache: Cache) -> RawTable:
        settings = self.model_dump(exclude=set(Source.model_fields))
        name = f"simulated cohort (effect {self.effect:g}, seed {self.seed})"
        frame = cache.get_or_compute(
            digest(settings, code_digest(*FEATURE_CODE)),
            lambda: window_frame([*map(self.person, range(self.subjects))], *self.pipelines()),
        )
        return window_table(About(name, simulated=True), frame)

    def pipelines(self) -> list[Pipeline]:
        return [swell_pipeline(self.step)]

    def person(self, number: int) -> RRSeries:
        rng = np.random.default_rng([self.seed, number])
        phase_s = 60 * self.minutes
        seconds = np.arange(0, len(PHASES) * phase_s, 1 / RATE_HZ)
        order = rng.permutation(PHASES)
        stress = self.effect * (order == "stress")[(seconds // phase_s).astype(int)]
        level, depth, waves, pace = np.exp(self.individuality * rng.normal(0, [0.1, 0.3, 0.3, 0.1]))
        relative = (
            0.03 * depth * np.exp(-BREATHING_DAMPING * stress) * _rhythm(rng, seconds, 0.25 * pace, 0.02)
            + 0.03 * waves * _rhythm(rng, seconds, 0.1, 0.02)
            + 0.03 * _rhythm(rng, seconds, 0, 0.01)
            - RR_SHORTENING * stress
        )
        # Only windows that lie wholly inside a phase are labelled.
        phases = [Phase(label, i * phase_s + WINDOW_S, (i + 1) * phase_s) for i, label in enumerate(order.tolist())]
        return RRSeries(f"sim{number + 1:02}", seconds, MEAN_RR_MS * level * np.exp(relative), phases)


def _rhythm(rng: np.random.Generator, seconds: Vector, centre_hz: float, width_hz: float) -> Vector:
    """Noise of unit variance in a narrow band."""
    frequencies = np.fft.rfftfreq(len(seconds), 1 / RATE_HZ)
    band = np.exp(-0.5 * ((frequencies - centre_hz) / width_hz) ** 2)
    wave = np.fft.irfft(band * np.fft.rfft(rng.normal(size=len(seconds))), len(seconds))
    return wave / wave.std()

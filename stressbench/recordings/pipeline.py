"""One raw recording to its windows and features. Training and prediction both come through here."""

import logging
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import numpy as np
import pandas as pd
from joblib import cpu_count
from pydantic import Field, field_serializer, model_validator
from threadpoolctl import threadpool_limits

from stressbench import progress
from stressbench.arrays import Vector
from stressbench.cache import FEATURE_CODE, Cache, code_digest, digest
from stressbench.errors import UserError, listed
from stressbench.recordings.feature_sets import Cleaning, FeatureSet, feature_sets
from stressbench.recordings.limits import MOST_WINDOWS
from stressbench.recordings.normalisers import Normaliser, averaged, normalisers
from stressbench.recordings.phases import Phase, phase_of
from stressbench.recordings.readers import Reader, reader_for, readers
from stressbench.recordings.readers.timestamped import Timestamped, unused_notes
from stressbench.recordings.resampling import resample
from stressbench.settings import OneOrMore
from stressbench.signals.recording import RATES_HZ, Recording, Windows
from stressbench.tables.text import Encoding, require_file

log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")

MOST_AT_ONCE = 8  # recordings in memory


@dataclass(frozen=True, eq=False)
class Measured:
    """A recording's windows, before any normalising."""

    features: pd.DataFrame  # indexed by `time`, each window's end
    units: dict[str, str]
    recording: Recording  # without its samples and beats


class Pipeline(Cleaning):
    """How recordings become windows of features."""

    window: Annotated[float, Field(ge=10, le=3600)] = 60
    """The length of a window in seconds."""
    step: Annotated[float, Field(ge=0.25)] = 10
    """Seconds between windows, counted from the start of the recording."""
    signals: Annotated[OneOrMore[Annotated[FeatureSet, feature_sets]], Field(min_length=1)] | None = None
    """The signals whose features to compute. By default, those of eda, bvp, ibi and temp that there are."""
    normalise: Annotated[Normaliser, normalisers] | None = None
    """Express each recording against itself: `rest`, `trailing` or `whole_recording`."""
    average: Annotated[float, Field(ge=0, le=3600)] = 0
    """Average each window's features with those of the windows in this many past seconds."""

    @model_validator(mode="after")
    def _check_normaliser(self) -> Self:
        if self.normalise:
            self.normalise.check(self.window, self.step)
        return self

    @field_serializer("signals")
    def _by_name(self, signals: list[FeatureSet] | None) -> list[Any] | None:
        return signals and [own.written() for own in signals]

    @property
    def feature_sets(self) -> list[FeatureSet]:
        chosen = self.signals or [kind() for kind in feature_sets.all().values() if kind.is_default]
        return sorted(chosen, key=lambda own: own.position)

    def reader_of(self, path: Path) -> Reader:
        return reader_for(path)

    def plug_in_code(self) -> str:
        """A hash of the plug-ins that compute its features."""
        return digest([part.outside_code() for part in (*self.feature_sets, self.normalise) if part])

    def windows_of(self, path: Path) -> pd.DataFrame:
        """Every window of an unlabelled recording, with `time` and the features exactly as a dataset has them."""
        measured = self.measure(path, Cache("features"))
        for note in unused_notes(measured.recording.unused_columns, path.name):
            log.warning(note)
        return self.finish(measured, None).reset_index()

    def measure(self, path: Path, cache: Cache) -> Measured:
        if not path.is_dir():
            require_file(path)
        reader, chosen = self.reader_of(path), self.feature_sets
        present = reader.signals_in(path)
        wanted = {own.reads(present, self) for own in chosen}
        # A reader that cannot say what a file holds must give whatever may serve.
        wanted |= set() if present else {own.reads(RATES_HZ, self) for own in chosen}
        key = digest(
            [(file.name, digest(file.read_bytes())) for file in reader.files(path, wanted)],
            self.model_dump(mode="json", include=Pipeline.model_fields.keys() - {"normalise", "average"}),
            [(part.dump(), part.outside_code(), type(part).__name__) for part in [reader, *chosen]],
            code_digest(*FEATURE_CODE),
        )
        return cache.get_or_compute(key, lambda: self.compute(reader.read(path, wanted), path))

    def compute(self, recording: Recording, name: object, phases: Sequence[Phase[float]] | None = None) -> Measured:
        """With `phases`, only the windows inside them are computed."""
        chosen = self._applicable(recording)
        absent = [own.type for own in self.feature_sets if own not in chosen]
        if not chosen or (absent and self.signals):
            raise UserError(f"{name} has no {listed(absent)}. Name only signals that it has.", at=("signals",))
        if recording.duration / self.step > MOST_WINDOWS:
            raise UserError(f"{name} would give over {MOST_WINDOWS:,} windows. Use a longer step.", at=("step",))
        windows = chosen[0].windows(recording, self.window, self.step)
        if not len(windows.ends):
            raise UserError(
                f"{name} lasts {recording.duration:,.1f} s, and has no unbroken {self.window:g} s for a window. "
                "Use a shorter `window`, or leave the subject out."
            )
        if phases is not None:
            windows = replace(windows, ends=windows.ends[phase_of(windows, phases) >= 0])
        return self.features_of(recording, windows, name)

    def features_of(self, recording: Recording, windows: Windows, name: object = "the recording") -> Measured:
        chosen = self._applicable(recording)
        rates = {own.reads(recording.signals, self): own.rate_hz for own in chosen if own.rate_hz}
        recording = _at_rates(recording, rates, name)
        features: dict[str, Vector] = {}
        units: dict[str, str] = {}
        for own in chosen:
            with np.errstate(divide="ignore", invalid="ignore"):
                computed = own.compute(recording, windows, self)
            if taken := features.keys() & computed.keys():
                problem = f"`{own.type}` and another signal both give {listed(sorted(taken))}."
                raise UserError(f"{problem} Rename them in the plug-in, or keep one.", at=("signals",))
            features |= {feature: np.where(np.isfinite(values), values, np.nan) for feature, values in computed.items()}
            units |= {feature: unit for feature in computed if (unit := own.unit(feature))}
        frame = pd.DataFrame(features, index=pd.Index(windows.ends, name="time"))
        return Measured(frame, units, replace(recording, samples={}, beats=None))

    def finish(self, measured: Measured, phases: Sequence[Phase[float]] | None) -> pd.DataFrame:
        bookkeeping = [own.coverage for own in self.feature_sets if not own.coverage_is_feature]
        features = measured.features.drop(columns=bookkeeping, errors="ignore")
        if self.normalise:
            features = self.normalise.apply(features, self.window, phases)
        return averaged(features, self.average)

    def _applicable(self, recording: Recording) -> list[FeatureSet]:
        return [own for own in self.feature_sets if own.reads(recording.signals, self) in recording.signals]


class OwnFilesPipeline(Pipeline):
    """For files whose format the user may name."""

    reader: Annotated[Reader, readers] | None = None
    """The files' format. By default, each file shows its own."""
    columns: Timestamped | None = None
    """For timestamped tables: the columns of `time`, `eda`, `bvp`, `ibi`, `temp` and `acc`."""
    encoding: Encoding | None = None
    """The encoding of the labels and of timestamped tables, such as `cp1252`. By default, it is detected."""

    def reader_of(self, path: Path) -> Reader:
        if self.columns and not (self.reader or path.is_dir()):
            return self.columns.updated({"encoding": self.columns.encoding or self.encoding})
        return self.reader or reader_for(path)


def _at_rates(recording: Recording, rates: Mapping[str, float], name: object) -> Recording:
    """Each signal at the rate that its features need, and as long as the recording: sensors stop at different times."""
    samples = dict(recording.samples)
    for signal in samples.keys() & rates.keys():
        values, own = samples[signal], recording.rates_hz.get(signal, RATES_HZ.get(signal, rates[signal]))
        if own != rates[signal]:
            values = resample(signal, np.arange(len(values)) / own, values, name, rates[signal])
        lacking = int(np.ceil(recording.duration * rates[signal])) - len(values)
        samples[signal] = np.pad(values, (0, lacking), constant_values=np.nan) if lacking > 0 else values
    return replace(recording, samples=samples, rates_hz={**recording.rates_hz, **rates})


def for_each(work: Callable[[T], R], recordings: Sequence[T]) -> list[R]:
    """In threads, since the work releases the interpreter lock. The error of the first that fails is raised."""
    results = []
    with (
        threadpool_limits(1),
        ThreadPoolExecutor(min(MOST_AT_ONCE, cpu_count())) as pool,
        progress.track("Computing features", len(recordings)) as advance,
    ):
        for result in pool.map(work, recordings):
            results.append(result)
            advance(1)
    return results

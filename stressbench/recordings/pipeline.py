"""One raw recording to its windows and features. Training and prediction both come through here."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, Self

import pandas as pd
from pydantic import Field, model_validator

from stressbench.cache import Cache, code_digest, digest
from stressbench.errors import UserError, listed
from stressbench.recordings.damage import TEXT_SUFFIXES, quoting_briefly, refuse_zero_filled
from stressbench.recordings.limits import MOST_WINDOWS
from stressbench.recordings.normalisers import FEWEST_WINDOWS, AnyNormaliser, averaged
from stressbench.recordings.readers.e4 import e4_files, is_e4, read_e4
from stressbench.recordings.readers.intervals import read_intervals
from stressbench.recordings.readers.timestamped import Columns, read_timestamped, unused_notes
from stressbench.settings import OneOrMore, Settings, reject
from stressbench.signals.recording import Recording, Signal, Windows
from stressbench.tables.text import require_file

log = logging.getLogger(__name__)

USUAL_SIGNALS: list[Signal] = ["eda", "bvp", "ibi", "temp"]
#: Each signal's column for the share of a window that was good.
COVERAGE = {signal: f"{'hrv' if signal == 'ibi' else signal}_coverage_pct" for signal in [*USUAL_SIGNALS, "acc"]}
# Lost beats say how much a person moved. Lost samples say nothing about them.
BOOKKEEPING = [column for signal, column in COVERAGE.items() if signal != "ibi"]


@dataclass(frozen=True, eq=False)
class Measured:
    """A recording's windows, before any normalising."""

    features: pd.DataFrame  # indexed by `time`, each window's end
    started: datetime | None
    duration: float
    unused_columns: tuple[str, ...]


class Pipeline(Settings):
    """How recordings become windows of features."""

    window: Annotated[float, Field(ge=10, le=3600)] = 60
    """The length of a window in seconds."""
    step: Annotated[float, Field(ge=0.25)] = 10
    """Seconds between windows, counted from the start of the recording."""
    signals: Annotated[OneOrMore[Signal], Field(min_length=1)] | None = None
    """The signals to use. By default, all that there are but `acc`."""
    beats: Literal["bvp", "device"] = "bvp"
    """Where a recording has both, whether intervals are found in its pulse or are the device's own."""
    ectopic: Literal["drop", "keep"] = "drop"
    """What to do with intervals that jump far from the recent ones."""
    min_coverage: Annotated[float, Field(gt=0, le=1)] = 0.5
    """The share of a window that must be good signal. With less, that signal's features are missing."""
    normalise: AnyNormaliser = None
    """Z-score each recording against itself: `rest`, `trailing` or `whole_recording`."""
    average: Annotated[float, Field(ge=0, le=3600)] = 0
    """Average each window's features with those of the windows in this many past seconds."""

    @model_validator(mode="after")
    def _leave_windows_to_compare_with(self) -> Self:
        if self.normalise and self.normalise.type != "whole_recording":
            needed = (FEWEST_WINDOWS - 1) * self.step + (self.window if self.normalise.type == "rest" else 0)
            if 60 * self.normalise.lengths[0] < needed:
                reject(
                    f"this holds under {FEWEST_WINDOWS} windows. Give it {needed / 60:.2g} `minutes` or more.",
                    "normalise",
                )
        return self

    def layout(self) -> Columns | None:
        """The columns, where recordings are timestamped tables."""
        return None

    def windows_of(self, path: Path, cache: Cache | None = None) -> pd.DataFrame:
        """Every window of an unlabelled recording, with `time` and the features exactly as a dataset has them."""
        if self.normalise and self.normalise.phase is not None:
            raise UserError(
                f"the features are normalised by the phase {self.normalise.phase!r}, which a recording alone does "
                "not show. Train with a `normalise` that has no `phase`."
            )
        measured = self.measure(path, cache or Cache("features"))
        for note in unused_notes(measured.unused_columns, path.name):
            log.warning(note)
        return self.finish(measured).reset_index()

    @quoting_briefly()
    def measure(self, path: Path, cache: Cache) -> Measured:
        if not path.is_dir():
            require_file(path)
        layout = self.layout()
        settings = self.model_dump(include=Pipeline.model_fields.keys() - {"normalise", "average"})

        def cached(content: object, read: Callable[[], Recording]) -> Measured:
            key = digest(
                content,
                settings,
                layout and layout.model_dump(),
                code_digest("signals", "tables", "recordings", "datasets"),
            )
            return cache.get_or_compute(key, lambda: self._measure(read(), path))

        if path.is_dir() or (layout is None and is_e4(path)):
            files = e4_files(path, self._to_read)
            return cached({name: digest(file) for name, file in files.items()}, lambda: read_e4(path, files))
        content = _digest_of(path)
        if layout:
            return cached(content, lambda: read_timestamped(path, layout, self._to_read(layout.signals)))
        return cached(content, lambda: read_intervals(path))

    def _to_read(self, present: Collection[str]) -> set[str]:
        wanted: set[str] = {*(self.signals or USUAL_SIGNALS)}
        if "ibi" in wanted and self.beats == "bvp" and "bvp" in present:
            return wanted - {"ibi"} | {"bvp"}
        # A device may find no beat for minutes on end, so it takes another signal to say how long it ran.
        return wanted | {"temp"} if wanted == {"ibi"} else wanted

    def finish(self, measured: Measured, rest_start: float = 0) -> pd.DataFrame:
        features = measured.features.drop(columns=BOOKKEEPING, errors="ignore")
        if self.normalise:
            features = self.normalise.apply(features, self.window, rest_start)
        return averaged(features, self.average)

    def _measure(self, recording: Recording, path: Path) -> Measured:
        # numba and scipy load only when there is something to compute.
        from stressbench.signals.features import window_features

        if recording.duration / self.step > MOST_WINDOWS:
            raise UserError(f"{path} would give over {MOST_WINDOWS:,} windows. Use a longer step.", at=("step",))
        windows = Windows.over(recording, self.window, self.step)
        if not len(windows.ends):
            raise UserError(
                f"{path} lasts {recording.duration:,.1f} s, and has no unbroken {self.window:g} s for a window. "
                "Use a shorter `window`, or leave the subject out."
            )
        signals = self.signals or USUAL_SIGNALS
        features = window_features(recording, windows, signals, self.min_coverage, self.ectopic == "keep")
        absent = [signal for signal in signals if COVERAGE[signal] not in features]
        if not features or (absent and self.signals):
            raise UserError(f"{path} has no {listed(absent)}. Name only signals that it has.", at=("signals",))
        frame = pd.DataFrame(features, index=pd.Index(windows.ends, name="time"))
        return Measured(frame, recording.started, recording.duration, recording.unused_columns)


def _digest_of(path: Path) -> str:
    content = path.read_bytes()
    if path.suffix.lower() in TEXT_SUFFIXES:
        refuse_zero_filled(content, path)
    return digest(content)

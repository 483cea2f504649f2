"""Many recordings and their phases, to one table of labelled windows."""

from abc import abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from joblib import cpu_count
from pydantic import NonNegativeFloat, model_validator
from threadpoolctl import threadpool_limits

from stressbench import progress
from stressbench.cache import Cache
from stressbench.datasets.catalogue import CatalogueSource
from stressbench.datasets.dataset import About
from stressbench.datasets.source import Source
from stressbench.errors import UserError, listed, unknown
from stressbench.recordings.phases import Phase, Span, locate
from stressbench.recordings.pipeline import COVERAGE, Measured, Pipeline
from stressbench.recordings.readers.timestamped import unused_notes
from stressbench.settings import Cell
from stressbench.signals.recording import Windows
from stressbench.tables.names import plain
from stressbench.tables.raw import RawTable

TARGET = "label"
MOST_AT_ONCE = 8  # recordings in memory


@dataclass(frozen=True)
class Visit:
    subject: Cell
    name: Cell | None
    path: Path
    phases: Sequence[Phase]

    @property
    def who(self) -> str:
        return f"subject {self.subject}" + ("" if self.name is None else f", visit {self.name}")

    @property
    def columns(self) -> dict[str, Cell]:
        return {"subject": self.subject} | ({} if self.name is None else {"visit": self.name})


@dataclass(frozen=True)
class Study:
    about: About
    visits: Sequence[Visit]
    timezone: str | None = None
    notes: tuple[str, ...] = ()


class _Read(NamedTuple):
    """What one visit gives."""

    rows: pd.DataFrame
    quality: dict[str, Any]
    unused_columns: tuple[str, ...]


class RecordedSource(Pipeline, Source):
    """A dataset of raw recordings."""

    trim: NonNegativeFloat = 0
    """Seconds to leave out at each end of a phase."""

    @abstractmethod
    def study(self) -> Study:
        """Find the recordings and their phases."""

    def read(self, cache: Cache) -> RawTable:
        study = self.study()
        parts = []
        # The work releases the interpreter lock. `map` raises errors in order, so the first bad visit is named.
        with (
            threadpool_limits(1),
            ThreadPoolExecutor(min(MOST_AT_ONCE, cpu_count())) as pool,
            progress.track("Computing features", len(study.visits)) as advance,
        ):
            for part in pool.map(lambda visit: self._read_visit(visit, study.timezone, cache), study.visits):
                parts.append(part)
                advance(1)
        frame = pd.concat([part.rows for part in parts], ignore_index=True)
        quality = pd.DataFrame([part.quality for part in parts])
        unused = unused_notes((name for part in parts for name in part.unused_columns), "the recordings")
        if frame.empty:
            raise UserError(
                f"no phase holds a whole window of {self.window:g} s. Phase times are seconds, not minutes; "
                "if they are right, use a shorter `window` or `trim`."
            )
        needs = [f"Normalising each recording needs {self.normalise.needs}."] if self.normalise else []
        uses_test_data = self.normalise is not None and self.normalise.type == "whole_recording"
        return RawTable(
            study.about,
            frame,
            TARGET,
            subject="subject",
            time="time",
            window=self.window + self.average,
            visit="visit" if "visit" in frame else None,
            computed=True,
            notes=(*study.notes, *unused, *_losses(quality, study.visits), *needs),
            test_data_used=("`normalise: whole_recording`",) if uses_test_data else (),
            details={"quality": quality},
        )

    def _read_visit(self, visit: Visit, zone: str | None, cache: Cache) -> _Read:
        measured = self.measure(visit.path, cache)
        spans = locate(visit.phases, measured.started, measured.duration, zone, visit.who)
        features = self.finish(measured, self._rest_start(spans, visit))
        phase = self._phase_of(features.index.to_numpy(), spans)
        features = features[phase >= 0]
        labels = pd.Series([span.label for span in spans]).array.take(phase[phase >= 0])
        roles = pd.DataFrame({**visit.columns, "time": features.index, TARGET: labels})
        rows = pd.concat([roles, features.reset_index(drop=True)], axis=1)
        return _Read(rows, visit.columns | self._quality(measured, spans, features.index), measured.unused_columns)

    def _phase_of(self, ends: np.ndarray, spans: Sequence[Span]) -> np.ndarray:
        """The phase that wholly holds each window, or -1."""
        windows, found = Windows(ends, self.window), np.full(len(ends), -1)
        for number, span in enumerate(spans):
            found[windows.inside(span.start + self.trim, span.end - self.trim)] = number
        return found

    def _rest_start(self, spans: Sequence[Span], visit: Visit) -> float:
        if self.normalise is None or self.normalise.phase is None:
            return 0
        at = ("normalise", "phase")
        rest = next((span for span in spans if plain(span.label) == plain(self.normalise.phase)), None)
        if rest is None:
            raise UserError(f"{visit.who}: {unknown('phase', self.normalise.phase, {s.label for s in spans})}", at)
        if rest.end - rest.start < self.normalise.seconds:
            length = f"{(rest.end - rest.start) / 60:.1f}"
            raise UserError(f"{visit.who}: this phase lasts {length} minutes. Give `normalise` fewer `minutes`.", at)
        return rest.start

    def _quality(self, measured: Measured, spans: Sequence[Span], kept: pd.Index) -> dict[str, Any]:
        unbroken = Windows.over_duration(measured.duration, self.window, self.step).ends
        recorded = int((self._phase_of(measured.features.index.to_numpy(), spans) >= 0).sum())
        row = {
            "recorded_min": round(measured.duration / 60, 1),
            "windows": len(kept),
            "lost_to_gaps": int((self._phase_of(unbroken, spans) >= 0).sum()) - recorded,
            "lost_to_rest": recorded - len(kept),
        }
        for signal, column in COVERAGE.items():
            if column in measured.features:
                coverage = measured.features.loc[kept, column]
                row[f"{signal}_good_pct"] = round(coverage.mean(), 1)
                row[f"{signal}_missing_windows"] = int((coverage < 100 * self.min_coverage).sum())
        return row


class RecordedCatalogue(RecordedSource, CatalogueSource):
    """Public recordings. Their labels name the real phases, which `classes` merges into stress or not."""

    usual_classes: ClassVar[dict[str, list[str]]]

    @model_validator(mode="before")
    @classmethod
    def _merge_as_usual(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        classes = given.get("classes", cls.usual_classes)
        positive = "stress" if isinstance(classes, dict) and "stress" in classes and len(classes) == 2 else None
        return {"classes": classes, "positive": positive} | given


def _losses(quality: pd.DataFrame, visits: Sequence[Visit]) -> list[str]:
    notes = []
    if empty := [visit.who for visit, count in zip(visits, quality["windows"], strict=True) if count == 0]:
        notes.append(f"No phase holds a whole window for {listed(empty)}.")
    for column, why in [("lost_to_gaps", "touch a gap"), ("lost_to_rest", "begin before the rest period is over")]:
        if lost := quality[column].sum():
            notes.append(f"Left out {lost:,} windows that {why}.")
    counts = quality.filter(like="_missing_windows")
    for column in counts:
        # A recording that lacks the signal has no count, and misses it in every window.
        if missing := int(counts[column].fillna(quality["windows"]).sum()):
            signal, total = column.partition("_")[0], quality["windows"].sum()
            notes.append(f"Too little good {signal} in {missing:,} of {total:,} windows: see the quality table.")
    return notes

"""Many recordings and their phases, to one table of labelled windows."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat

from stressbench.cache import Cache
from stressbench.datasets.catalogue import CatalogueSource
from stressbench.datasets.source import Source
from stressbench.errors import UserError, listed
from stressbench.recordings.labellers import Visit
from stressbench.recordings.phases import Phase, locate, phase_of
from stressbench.recordings.pipeline import Measured, Pipeline, for_each
from stressbench.recordings.readers.timestamped import unused_notes
from stressbench.settings import Cell
from stressbench.signals.recording import Recording, Windows
from stressbench.tables.raw import About, RawTable

TARGET = "label"
TIMESTAMP = "timestamp"
LONGEST_SESSION_S = 4 * 3600


@dataclass(frozen=True)
class Study:
    about: About
    visits: Sequence[Visit]
    phases_of: Callable[[Visit, Recording], Sequence[Phase[Any]]]
    timezone: str | None = None
    notes: tuple[str, ...] = ()


class _Read(NamedTuple):
    """What one visit gives."""

    rows: pd.DataFrame
    unlabelled: pd.DataFrame  # the windows outside the phases
    started: datetime | None
    quality: dict[str, Any]
    units: dict[str, str]
    unused_columns: tuple[str, ...]


class RecordedSource(Pipeline, Source):
    """A dataset of raw recordings."""

    trim: NonNegativeFloat = 0
    """Seconds to leave out at each end of a phase."""

    @abstractmethod
    def study(self) -> Study:
        """Find the recordings and their phases."""

    def pipelines(self) -> list[Pipeline]:
        return [self]

    def read(self, cache: Cache) -> RawTable:
        study = self.study()
        parts = for_each(lambda visit: self._read_visit(visit, study, cache), study.visits)
        frame = pd.concat([part.rows for part in parts], ignore_index=True)
        if (dates := _dates(parts, study.timezone)) is not None:
            frame = pd.concat([frame, dates.rename(TIMESTAMP)], axis=1)
        quality = pd.DataFrame([part.quality for part in parts])
        unused = unused_notes((name for part in parts for name in part.unused_columns), "the recordings")
        if frame.empty:
            raise UserError(
                f"no phase holds a whole window of {self.window:g} s. Phase times are seconds, not minutes; "
                "if they are right, use a shorter `window` or `trim`."
            )
        needs = (
            [f"Normalising each recording needs {self.normalise.needs}."]
            if self.normalise and self.normalise.needs
            else []
        )
        steps = [f"`normalise: {self.normalise.type}`"] if self.normalise and self.normalise.uses_test_data else []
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
            units={name: unit for part in parts for name, unit in part.units.items()},
            test_data_used=tuple(steps),
            details={"quality": quality},
            unlabelled=lambda: pd.concat([part.unlabelled for part in parts]),
        )

    def _read_visit(self, visit: Visit, study: Study, cache: Cache) -> _Read:
        measured = self.measure(visit.path, cache)
        recording = measured.recording
        phases = locate(
            study.phases_of(visit, recording), recording.started, recording.duration, study.timezone, visit.who
        )
        try:
            features = self.finish(measured, phases)
        except UserError as error:
            raise UserError(f"{visit.who}: {error}", error.at) from None
        phase = phase_of(Windows(features.index.to_numpy(), self.window), phases, self.trim)
        unlabelled, features = features[phase < 0].copy().reset_index().assign(**visit.columns), features[phase >= 0]
        labels = pd.Series([own.label for own in phases]).array.take(phase[phase >= 0])
        roles = pd.DataFrame({**visit.columns, "time": features.index, TARGET: labels})
        rows = pd.concat([roles, features.reset_index(drop=True)], axis=1)
        added = features.columns.difference(measured.features.columns)
        units = measured.units | dict.fromkeys(added, self.normalise.unit if self.normalise else "")
        quality = visit.columns | self._quality(measured, phases, features.index)
        return _Read(rows, unlabelled, recording.started, quality, units, recording.unused_columns)

    def _quality(self, measured: Measured, phases: Sequence[Phase[float]], kept: pd.Index) -> dict[str, Any]:
        duration, ends = measured.recording.duration, measured.features.index.to_numpy()
        grids = Windows(ends, self.window), Windows.over_duration(duration, self.window, self.step)
        recorded, unbroken = (int((phase_of(windows, phases, self.trim) >= 0).sum()) for windows in grids)
        row = {
            "recorded_min": round(duration / 60, 1),
            "windows": len(kept),
            "lost_to_gaps": max(unbroken - recorded, 0),
            "lost_to_rest": recorded - len(kept),
        }
        for own in self.feature_sets:
            if own.coverage in measured.features:
                coverage = measured.features.loc[kept, own.coverage]
                row[f"{own.type}_good_pct"] = round(coverage.mean(), 1)
                row[f"{own.type}_missing_windows"] = int((coverage < 100 * self.min_coverage).sum())
        return row


class RecordedCatalogue(RecordedSource, CatalogueSource):
    """Public recordings. Their labels name the real phases, which `classes` merges into stress or not."""

    def detected_class(self) -> Cell | None:
        is_stress_or_not = self.classes is not None and len(self.classes) == 2 and "stress" in self.classes
        return "stress" if self.positive is None and is_stress_or_not else self.positive


def _dates(parts: Sequence[_Read], zone: str | None) -> pd.Series | None:
    """Each row's local time. It adds nothing to the elapsed time where every recording is short and has every label."""
    labelled = [part for part in parts if len(part.rows)]
    starts = [pd.Timestamp(part.started) for part in labelled if part.started]
    are_alike = len({frozenset(part.rows[TARGET]) for part in labelled}) < 2
    are_short = all(np.ptp(part.rows["time"]) < LONGEST_SESSION_S for part in labelled)
    if len(starts) < len(labelled) or (are_alike and are_short):
        return None
    local = [(start.tz_convert(zone) if start.tz else start).tz_localize(None) for start in starts]
    moments = [start + pd.to_timedelta(part.rows["time"], "s") for start, part in zip(local, labelled, strict=True)]
    return pd.concat(moments, ignore_index=True)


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
            signal, total = column.removesuffix("_missing_windows"), quality["windows"].sum()
            notes.append(f"Too little good {signal} in {missing:,} of {total:,} windows: see the quality table.")
    return notes

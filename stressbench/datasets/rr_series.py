"""The SWELL feature table of any cohort of labelled RR series."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from stressbench import progress
from stressbench.arrays import Vector
from stressbench.datasets.dataset import About
from stressbench.tables.raw import RawTable

TARGET = "condition"
WINDOW_S = 375.0


@dataclass(frozen=True)
class Phase:
    label: str
    start_s: float
    end_s: float  # not included


@dataclass(frozen=True, eq=False)
class RRSeries:
    """One person's RR intervals, interpolated at 4 Hz."""

    subject: str
    seconds: Vector
    rr_ms: Vector
    phases: Sequence[Phase]


def window_frame(cohort: Sequence[RRSeries], step: int = 1) -> pd.DataFrame:
    """A row for each window whose last sample lies in a phase. Windows are `step` samples apart."""
    # numba loads only when there is something to compute.
    from stressbench.signals.swell_features import WINDOW, swell_features

    def rows_of(series: RRSeries) -> pd.DataFrame:
        starts = np.arange(0, len(series.seconds) - WINDOW + 1, step)
        ends = series.seconds[starts + WINDOW - 1]
        labels = np.full(len(starts), "", dtype=object)
        for phase in series.phases:
            labels[(phase.start_s <= ends) & (ends < phase.end_s)] = phase.label
        kept = labels != ""
        roles = {"subject": series.subject, "time": ends[kept], TARGET: labels[kept]}
        return pd.DataFrame(roles | swell_features(series.rr_ms, starts[kept]))

    frames = []
    # The compiled loops release the interpreter lock, so threads suffice.
    workers = Parallel(n_jobs=-1, backend="threading", return_as="generator")
    with threadpool_limits(1), progress.track("Computing features", len(cohort)) as advance:
        for frame in workers(delayed(rows_of)(series) for series in cohort):
            frames.append(frame)
            advance(1)
    return pd.concat(frames, ignore_index=True)


def window_table(about: About, frame: pd.DataFrame) -> RawTable:
    return RawTable(about, frame, TARGET, subject="subject", time="time", window=WINDOW_S, computed=True)

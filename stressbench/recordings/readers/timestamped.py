"""Any table with a column of times, and columns of signals."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from stressbench.arrays import Vector
from stressbench.datasets.source import LONGEST_ELAPSED_S
from stressbench.errors import UserError, listed, under
from stressbench.recordings.limits import check_duration
from stressbench.recordings.resampling import (
    LONGEST_PAUSE_S,
    longest_step,
    resample,
    silences,
    stamped_beats,
    usual_step,
)
from stressbench.settings import Name, OneOrMore, Settings, reject
from stressbench.signals.recording import Beats, Recording
from stressbench.tables import cells, datetimes
from stressbench.tables.names import find, plain
from stressbench.tables.reading import read_table

PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
BLOCKER = "blocker"  # Polar's mark for an interval measured during movement


class Columns(Settings):
    """Which column holds what. Signals of different rates leave their other cells empty."""

    time: Name
    """Timestamps, Unix times, or time since the start."""
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    """The unit of times that are numbers. By default seconds; Unix times show their own."""
    eda: Name | None = None
    """Skin conductance in µS."""
    bvp: Name | None = None
    """Blood volume pulse, rising with each beat."""
    ibi: Name | None = None
    """Inter-beat intervals in seconds or milliseconds, each on the row of the beat that ends it."""
    temp: Name | None = None
    """Skin temperature in °C."""
    acc: Annotated[OneOrMore[Name], Field(max_length=3)] = []
    """The axes of acceleration, in g."""

    @property
    def signals(self) -> dict[str, list[str]]:
        single = {"eda": self.eda, "bvp": self.bvp, "ibi": self.ibi, "temp": self.temp}
        return {signal: [name] for signal, name in single.items() if name} | ({"acc": self.acc} if self.acc else {})

    @model_validator(mode="after")
    def _needs_a_signal(self) -> Self:
        if not self.signals:
            reject("name the column of at least one signal: `eda`, `bvp`, `ibi`, `temp` or `acc`.")
        return self


def read_timestamped(path: Path, columns: Columns, signals: Collection[str]) -> Recording:
    table = read_table(path)

    def column(key: str, name: str) -> pd.Series:
        with under("columns", key):
            return table.iloc[:, find(f"column of {path.name}", name, list(table))]

    wanted = {signal: names for signal, names in columns.signals.items() if signal in signals}
    only_beats = set(wanted) == {"ibi"}
    times, started = read_times(column("time", columns.time), path, columns.time_unit, only_beats)
    samples, beats = {}, None
    unused: tuple[str, ...] = ()
    for signal, names in wanted.items():
        axes = [read_numbers(column(signal, name), path) for name in names]
        values = np.linalg.norm(axes, axis=0) if signal == "acc" else axes[0]
        filled = np.isfinite(values)
        if signal == "ibi":
            beats = stamped_beats(times[filled], values[filled], f"{path}, column {names[0]!r}")
            named = [columns.time, *(name for names in columns.signals.values() for name in names)]
            beats, unused = heed_other_columns(beats, table[values > 0], named, path)
        else:
            samples[signal] = resample(signal, times[filled], values[filled], path)
    if only_beats:
        return Recording(times.max(), samples, beats, started, silences(times, LONGEST_PAUSE_S), unused)
    gaps = silences(times, longest_step(times))
    return Recording(times[-1] + usual_step(times), samples, beats, started, gaps, unused)


def heed_other_columns(beats: Beats, rows: pd.DataFrame, used: list[str], path: Path) -> tuple[Beats, tuple[str, ...]]:
    """Distrust the beats that their rows mark, and name the columns that are still unused."""
    unused = []
    for name in rows:
        if plain(name) == BLOCKER:
            beats = replace(beats, trusted=beats.trusted & (read_numbers(rows[name], path) == 0))
        elif plain(name) not in map(plain, used):
            unused.append(name)
    return beats, tuple(unused)


def unused_notes(columns: Iterable[str], where: object) -> list[str]:
    """A note for the user, since only they know whether such a column is a clock or a quality mark."""
    if not (names := list(dict.fromkeys(columns))):
        return []
    return [
        f"Did not use {listed(names)}, beside the intervals in {where}. If one is the clock, name it under `columns`. "
        f"If one marks bad intervals, head it `{BLOCKER}`, with 0 for the good ones."
    ]


def read_numbers(column: pd.Series, path: Path) -> Vector:
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    unread = column[numbers.isna() & column.notna()]
    if len(stray := unread[~cells.is_among(unread, cells.MISSING_AMONG_NUMBERS)]):
        raise UserError(
            f"{path}, row {stray.index[0]}: {str(stray.iloc[0])!r} in column {column.name!r} is no number. "
            "Correct it or leave it empty."
        )
    return numbers.to_numpy()


def read_times(column: pd.Series, path: Path, unit: str | None, of_beats: bool) -> tuple[Vector, pd.Timestamp | None]:
    """Seconds since the start, and the start itself where the column gives dates."""
    if len(column) < 2 or column.nunique() < 2:
        raise UserError(f"{path} has too few rows to be a recording. Check the export.")
    if column.isna().any():
        raise UserError(f"{path}, row {column.isna().idxmax()}: column {column.name!r} is empty. Give the row a time.")
    started = None
    if pd.api.types.is_numeric_dtype(column):
        times = column.to_numpy(dtype=float)
        # Unix seconds have ten digits in this century, and each smaller unit three more.
        unit = unit or next((name for name, count in PER_SECOND.items() if times[0] / count < 1e10), "ns")
        if times[0] / PER_SECOND[unit] > LONGEST_ELAPSED_S:
            started = pd.to_datetime(times[0] / PER_SECOND[unit], unit="s", utc=True)
            times = times - times[0]
        times = times / PER_SECOND[unit]
    elif is_clock_time(column):
        times = cells.as_seconds(column, lambda row: f"{path}, row {row}")
        times = np.unwrap(times, period=86_400) - times[0]
    else:
        stamps = datetimes.as_moments(column, lambda row: f"{path}, row {row}")
        started, times = stamps.iloc[0], (stamps - stamps.iloc[0]).dt.total_seconds().to_numpy()
    # Phones stamp beats a few seconds out of order.
    if (backwards := ~(np.diff(times, prepend=0) >= (-LONGEST_PAUSE_S if of_beats else 0))).any():
        raise UserError(
            f"{path}, row {column.index[backwards.argmax()]}: the time goes backwards. "
            "Sort the rows by time, and keep each visit in a file of its own."
        )
    check_duration(times.max(), path)
    return times, started


def is_clock_time(column: pd.Series) -> bool:
    return bool(column.head().astype("str").str.match(r"\s*\d+:\d\d").all())

"""Any table with a column of times, and columns of signals."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from stressbench.arrays import Vector
from stressbench.errors import UserError, listed, under
from stressbench.recordings.damage import refuse_zero_filled_file
from stressbench.recordings.limits import check_duration
from stressbench.recordings.readers import Reader, readers
from stressbench.recordings.resampling import (
    LONGEST_PAUSE_S,
    longest_step,
    resample,
    silences,
    stamped_beats,
    usual_step,
)
from stressbench.settings import Name, OneOrMore, reject
from stressbench.signals.recording import Beats, Recording
from stressbench.tables import cells
from stressbench.tables.names import find, plain
from stressbench.tables.reading import read_table
from stressbench.tables.text import Encoding
from stressbench.tables.times import holds_clock_times, read_times

BLOCKER = "blocker"  # Polar's mark for an interval measured during movement


@readers.register("timestamped")
class Timestamped(Reader):
    """Any table with a column of times. Signals of different rates leave their other cells empty."""

    key_noun = "key"
    example = {"time": "time", "eda": "eda"}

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
    encoding: Encoding | None = None
    """The encoding of the text. By default, it is detected."""

    @property
    def named(self) -> dict[str, list[str]]:
        single = {"eda": self.eda, "bvp": self.bvp, "ibi": self.ibi, "temp": self.temp}
        return {signal: [name] for signal, name in single.items() if name} | ({"acc": self.acc} if self.acc else {})

    def signals_in(self, path: Path) -> Collection[str]:
        return self.named

    def read(self, path: Path, signals: Collection[str]) -> Recording:
        refuse_zero_filled_file(path)
        table = read_table(path, encoding=self.encoding)

        def column(key: str, name: str) -> pd.Series:
            with under("columns", key):
                return table.iloc[:, find(f"column of {path.name}", name, list(table))]

        # A device may find no beat for minutes on end, so it takes another signal to say how long it ran.
        chosen = {"ibi", "temp"} if set(signals) == {"ibi"} else signals
        wanted = {signal: names for signal, names in self.named.items() if signal in chosen}
        only_beats = set(wanted) == {"ibi"}
        times, started = read_clock(column("time", self.time), path, self.time_unit, only_beats)
        samples, beats = {}, None
        unused: tuple[str, ...] = ()
        for signal, names in wanted.items():
            axes = [read_numbers(column(signal, name), path) for name in names]
            values = np.linalg.norm(axes, axis=0) if signal == "acc" else axes[0]
            filled = np.isfinite(values)
            if signal == "ibi":
                beats = stamped_beats(times[filled], values[filled], f"{path}, column {names[0]!r}")
                named = [self.time, *(name for names in self.named.values() for name in names)]
                beats, unused = heed_other_columns(beats, table[values > 0], named, path)
            else:
                samples[signal] = resample(signal, times[filled], values[filled], path)
        if only_beats:
            return Recording(times.max(), samples, beats, started, silences(times, LONGEST_PAUSE_S), unused)
        gaps = silences(times, longest_step(times))
        return Recording(times[-1] + usual_step(times), samples, beats, started, gaps, unused)

    @model_validator(mode="after")
    def _needs_a_signal(self) -> Self:
        if not self.named:
            reject("name the column of at least one signal: `eda`, `bvp`, `ibi`, `temp` or `acc`.")
        return self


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
            f"{path}, row {stray.index[0]}: {str(stray.iloc[0])!r} in column {column.name!r} is not a number. "
            "Correct it or leave it empty."
        )
    return numbers.to_numpy()


def read_clock(column: pd.Series, path: Path, unit: str | None, of_beats: bool) -> tuple[Vector, pd.Timestamp | None]:
    """Seconds since the start, and the start itself where the column gives dates."""
    if len(column) < 2 or column.nunique() < 2:
        raise UserError(f"{path} has too few rows to be a recording. Check the export.")
    times, started = read_times(column, lambda row: f"{path}, row {row}", unit)
    if holds_clock_times(column):
        times = times - times[0]
    # Phones stamp beats a few seconds out of order.
    if (backwards := ~(np.diff(times, prepend=0) >= (-LONGEST_PAUSE_S if of_beats else 0))).any():
        raise UserError(
            f"{path}, row {column.index[backwards.argmax()]}: the time goes backwards. "
            "Sort the rows by time, and keep each visit in a file of its own."
        )
    check_duration(times.max(), path)
    return times, started

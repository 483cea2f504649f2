"""Files of RR or inter-beat intervals: plain lists, Kubios exports and Polar Sensor Logger files."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

from stressbench.arrays import Vector
from stressbench.errors import UserError, listed
from stressbench.recordings.damage import refuse_zero_filled_file
from stressbench.recordings.limits import check_duration
from stressbench.recordings.readers import Reader, readers
from stressbench.recordings.readers.timestamped import heed_other_columns, read_clock, read_numbers
from stressbench.recordings.resampling import LONGEST_PAUSE_S, in_milliseconds, silences, stamped_beats
from stressbench.signals.recording import Beats, Recording
from stressbench.tables.datetimes import is_moment
from stressbench.tables.reading import WORKBOOKS, parse_table, read_table
from stressbench.tables.text import read_text

FEWEST_TICKS = 20  # of a clock; a recording has fewer dates or blocks
_INTERVAL = re.compile(r"(?i)(r-?r|pp|nn|ib)i?(?![a-z])|(rr|inter.?beat)?.?interval")
_TIME = re.compile(r"(?i)(phone )?(time|date)|.*time.?stamp|t$|seconds|offset")
_LONE_NUMBER = re.compile(r"\s*\d+([.,]\d+)?(e[+-]?\d+)?[\s;,]*", re.IGNORECASE)
_STARTS_WITH_A_NUMBER = re.compile(r"\s*[\d.]")


@readers.register("intervals")
class IntervalList(Reader):
    """RR or inter-beat intervals: a plain list, a Kubios export of one, or a Polar Sensor Logger file."""

    position: ClassVar[float] = 1000  # last, since any file may be such a list

    def recognises(self, path: Path) -> bool:
        return path.is_file()

    def read(self, path: Path, signals: Collection[str]) -> Recording:
        refuse_zero_filled_file(path)
        table = _table(path)
        interval, clock = _roles(table, path)
        values = read_numbers(table[interval], path)
        if clock is None:
            beats, started = _unstamped(values, path), None
        else:
            times, started = read_clock(table[clock], path, None, of_beats=True)
            beats = stamped_beats(times, values, path)
        beats, unused = heed_other_columns(beats, table[values > 0], [interval, clock or interval], path)
        duration = check_duration(beats.times[-1], path)
        return Recording(duration, {}, beats, started, silences(beats.times, LONGEST_PAUSE_S), unused)


def _roles(table: pd.DataFrame, path: Path) -> tuple[str, str | None]:
    """The column of the intervals, and that of their clock if there is one."""
    if table.shape[1] == 1:
        return table.columns[0], None
    if list(table) == ["0", "1"]:
        return "1", "0"
    intervals = [name for name in table if _INTERVAL.match(name)]
    if len(intervals) != 1:
        raise UserError(
            f"cannot tell what the columns of {path} hold: {listed(table)}. "
            "Name them under `columns`, as in `columns: {time: timestamp, ibi: rr}`."
        )
    others = [name for name in table if name not in intervals and table[name].nunique() > 1]
    clocks = [name for name in others if _holds_moments(table[name])] or list(filter(_TIME.match, others))
    if clocks:
        # A column of dates alone changes once a day, and the clock beside it far more often.
        return intervals[0], max(clocks, key=lambda name: table[name].nunique())
    if rising := [name for name in others if _rises(table[name])]:
        raise UserError(
            f"cannot tell whether column {rising[0]!r} of {path} is the clock of its intervals. "
            "If it is, name it under `columns`, as in `columns: {time: timestamp, ibi: rr}`; if not, remove it."
        )
    return intervals[0], None


def _holds_moments(column: pd.Series) -> bool:
    """Dates and times of day show what they are, whatever their heading."""
    first = column.dropna().head().astype("str").str.strip()
    return column.nunique() > FEWEST_TICKS and first.map(is_moment).mean() > 0.5


def _rises(column: pd.Series) -> bool:
    """Whether numbers run on as a clock's do, rather than count the rows or the blocks of a protocol."""
    steps = pd.to_numeric(column, errors="coerce").astype(float).dropna().diff().iloc[1:]
    ups, downs = (steps > 0).sum(), (steps < 0).sum()
    return ups > max(FEWEST_TICKS, 3 * downs) and not (steps == 1).all()


def _table(path: Path) -> pd.DataFrame:
    if path.suffix.lower() in (*WORKBOOKS, ".parquet"):
        bare = read_table(path, header=False)
        return bare if _STARTS_WITH_A_NUMBER.match(str(bare.iloc[0, 0])) else read_table(path)
    # Comments become empty rows, so that rows keep their numbers.
    lines = ["" if line.lstrip().startswith("#") else line for line in read_text(path).splitlines()]
    filled = [line for line in lines if line.strip()]
    if not filled:
        raise UserError(f"{path} is empty. Check the export.")
    if len(filled) == 1:
        lines = filled = re.split(r"[;\s]+" if re.search(r"\d[;\s]+\d", filled[0]) else ",", filled[0].strip())
    if all(_LONE_NUMBER.fullmatch(line) for line in filled[len(filled) // 2 :][:50]):
        # In a list with one number to a row, a comma is a decimal mark, and words on top are titles.
        first = next(row for row, line in enumerate(lines) if _LONE_NUMBER.fullmatch(line))
        numbers = [line.strip(" \t;,").replace(",", ".") for line in lines[first:]]
        return pd.DataFrame({"intervals": numbers}, index=range(first + 1, len(lines) + 1), dtype="str")
    return parse_table("\n".join(lines), path.name, header=not _STARTS_WITH_A_NUMBER.match(filled[0]))


def _unstamped(values: Vector, path: Path) -> Beats:
    intervals = in_milliseconds(values[values > 0], path)
    times = np.cumsum(intervals) / 1000
    return Beats(times, intervals, np.ones(len(times), dtype=bool))

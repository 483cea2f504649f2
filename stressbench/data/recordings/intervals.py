"""Files of RR or inter-beat intervals: plain lists, Kubios exports and Polar Sensor Logger files."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stressbench.arrays import Vector
from stressbench.data.reading import WORKBOOKS, parse_table, read_table
from stressbench.data.recordings.limits import check_duration
from stressbench.data.recordings.resampling import LONGEST_PAUSE_S, in_milliseconds, silences, stamped_beats
from stressbench.data.recordings.timestamped import read_numbers, read_times
from stressbench.data.text import read_text
from stressbench.errors import UserError, listed
from stressbench.signals.recording import Beats, Recording

_INTERVAL = re.compile(r"(?i)(r-?r|pp|nn|ib)i?(?![a-z])|(rr|inter.?beat)?.?interval")
_TIME = re.compile(r"(?i)(phone )?(time|date)|t$|seconds|offset")
_LONE_NUMBER = re.compile(r"\s*\d+([.,]\d+)?(e[+-]?\d+)?[\s;,]*", re.IGNORECASE)
_STARTS_WITH_A_NUMBER = re.compile(r"\s*[\d.]")


def read_intervals(path: Path) -> Recording:
    table = _table(path)
    if table.shape[1] == 1:
        return _unstamped(read_numbers(table.iloc[:, 0], path), path)
    intervals = [name for name in table if _INTERVAL.match(name)]
    stamps = [name for name in table if _TIME.match(name)]
    if list(table) == ["0", "1"]:
        stamps, intervals = ["0"], ["1"]
    if len(intervals) != 1:
        raise UserError(
            f"cannot tell what the columns of {path} hold: {listed(table)}. "
            "Name them under `columns`, as in `columns: {time: timestamp, ibi: rr}`."
        )
    values = read_numbers(table[intervals[0]], path)
    if not stamps:
        return _unstamped(values, path)
    times, started = read_times(table[stamps[0]], path, None, of_beats=True)
    beats = stamped_beats(times, values, path)
    if "blocker" in table:  # Polar's mark for an interval measured during movement
        beats = replace(beats, trusted=(table["blocker"] == 0).to_numpy()[values > 0])
    return Recording(beats.times[-1], beats=beats, started=started, gaps=silences(beats.times, LONGEST_PAUSE_S))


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


def _unstamped(values: Vector, path: Path) -> Recording:
    intervals = in_milliseconds(values[values > 0], path)
    times = np.cumsum(intervals) / 1000
    beats = Beats(times, intervals, np.ones(len(times), dtype=bool))
    return Recording(check_duration(times[-1], path), beats=beats, gaps=silences(times, LONGEST_PAUSE_S))

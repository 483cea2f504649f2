"""A column of times as seconds, for tables, recordings and sheets of phases alike."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

from stressbench.arrays import Vector
from stressbench.errors import UserError
from stressbench.tables.cells import holds_times, parse_numbers
from stressbench.tables.datetimes import Place, as_moments, is_clock

DAY_S = 86_400
PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
# No recording lasts three years, so larger times are Unix times.
LONGEST_ELAPSED_S = 1e8
# Unix seconds have ten digits in this century, and each smaller unit three more.
LATEST_UNIX_S = 1e10


class Times(NamedTuple):
    seconds: Vector
    #: The moment that the seconds count from, where the cells give dates. It has a zone where they give one.
    origin: pd.Timestamp | None = None


def read_times(cells: pd.Series, place: Place, unit: str | None = None, relative: bool = False) -> Times:
    """Read seconds, Unix times, clock times or timestamps. With `relative`, only their differences matter."""
    if types.is_timedelta64_dtype(cells):
        times = Times(cells.dt.total_seconds().to_numpy())
    elif holds_times(cells) and not holds_clock_times(cells):
        moments = as_moments(cells, place, relative)
        times = Times((moments - moments.min()).dt.total_seconds().to_numpy(), moments.min())
    else:
        times = Times(parse_numbers(cells)[0])
    if (unread := ~np.isfinite(times.seconds)).any():
        cell = cells[unread].iloc[0]
        problem = "is empty" if pd.isna(cell) else f"holds {str(cell)!r}, which is not a time"
        raise UserError(
            f"{place(cells.index[unread][0])}: column {cells.name!r} {problem}. "
            "Write seconds, hours:minutes:seconds, or a timestamp such as 2024-03-01 14:05:00."
        )
    if holds_clock_times(cells) and times.seconds.max() < DAY_S:
        return Times(np.unwrap(times.seconds, discont=0.8 * DAY_S, period=DAY_S))  # across midnight
    return times if times.origin else _in_seconds(times.seconds, unit)


def holds_clock_times(cells: pd.Series) -> bool:
    return is_clock(str(cells.iloc[0]))


def _in_seconds(numbers: Vector, unit: str | None) -> Times:
    first = numbers.min()
    unit = unit or next((name for name, count in PER_SECOND.items() if first / count < LATEST_UNIX_S), "ns")
    if first / PER_SECOND[unit] <= LONGEST_ELAPSED_S:
        return Times(numbers / PER_SECOND[unit])
    origin = pd.to_datetime(first / PER_SECOND[unit], unit="s", utc=True, errors="coerce")
    return Times((numbers - first) / PER_SECOND[unit], origin)

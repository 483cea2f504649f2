"""A column of times as seconds, for tables, recordings and sheets of phases alike."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

from stressbench.arrays import Labels, Vector
from stressbench.errors import UserError
from stressbench.tables.cells import holds_times, parse_numbers
from stressbench.tables.datetimes import Place, as_moments, is_clock, roughly_as_moments

DAY_S = 86_400
PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
# No recording lasts three years, so larger times are Unix times.
LONGEST_ELAPSED_S = 1e8
# Unix seconds have ten digits in this century, and each smaller unit three more.
LATEST_UNIX_S = 1e10
# Unless a column is named as the time, its numbers are taken for Unix times only in the years 2001 to 2049.
LIKELY_UNIX_S = (1e9, 2.5e9)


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


def holds_dates(cells: pd.Series) -> bool:
    """Dates or times of day, written in any way: also as Unix times, or as numbers such as 20240301."""
    return holds_times(cells) or _numbers_as_moments(cells) is not None


def calendar_seconds(cells: pd.Series) -> Vector:
    """A column that `holds_dates` as seconds since a midnight, which is that of 1970 where it has dates."""
    if types.is_timedelta64_dtype(cells):
        return cells.dt.total_seconds().to_numpy()
    if not types.is_numeric_dtype(cells) and holds_clock_times(cells.dropna()):
        return parse_numbers(cells)[0] * (60 if re.fullmatch(r"\d+:\d\d", str(cells.dropna().iloc[0]).strip()) else 1)
    moments = _numbers_as_moments(cells)
    moments = roughly_as_moments(cells) if moments is None else moments
    return (moments.dt.tz_localize(None) - pd.Timestamp(0)).dt.total_seconds().to_numpy()


def _numbers_as_moments(cells: pd.Series) -> pd.Series | None:
    # One cell rules out nearly every column.
    if cells.dtype.kind not in "iuf" or not len(cells) or cells.iloc[0] < 1e7:
        return None
    lowest, highest = cells.min(), cells.max()
    for count in PER_SECOND.values():
        if LIKELY_UNIX_S[0] * count < lowest < highest < LIKELY_UNIX_S[1] * count:
            return pd.to_datetime(cells / count, unit="s")
    if types.is_integer_dtype(cells) and 1900_00_00 < lowest < highest < 2100_00_00:
        moments = pd.to_datetime(cells.astype("str"), format="%Y%m%d", errors="coerce")
        return None if moments.isna().any() else moments
    return None


def restarts(time: Vector, people: Labels, labels: Labels | None = None) -> Labels | None:
    """For each row, how often its person's clock has started again. None where the rows are not such recordings."""
    steps = pd.Series(time).groupby(people).diff().to_numpy()
    falls = steps < 0
    if not falls.any() or 4 * falls.sum() > (steps > 0).sum():
        return None
    # A file that was sorted by label also goes back in time, but only where the label changes, and to new times.
    is_same_label = labels is not None and (falls & (pd.Series(labels).groupby(people).diff() == 0)).any()
    if not is_same_label and pd.DataFrame({"who": people, "when": time}).duplicated().mean() < 1 / 4:
        return None
    return pd.Series(falls).groupby(people).cumsum().to_numpy(np.intp)


def holds_clock_times(cells: pd.Series) -> bool:
    return is_clock(str(cells.iloc[0]))


def _in_seconds(numbers: Vector, unit: str | None) -> Times:
    first = numbers.min()
    unit = unit or next((name for name, count in PER_SECOND.items() if first / count < LATEST_UNIX_S), "ns")
    if first / PER_SECOND[unit] <= LONGEST_ELAPSED_S:
        return Times(numbers / PER_SECOND[unit])
    origin = pd.to_datetime(first / PER_SECOND[unit], unit="s", utc=True, errors="coerce")
    return Times((numbers - first) / PER_SECOND[unit], origin)

"""A protocol's phases, and the sheet that lists them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from stressbench.datasets.source import LONGEST_ELAPSED_S
from stressbench.errors import UserError, listed
from stressbench.recordings.damage import quoting_briefly
from stressbench.recordings.readers.timestamped import is_clock_time
from stressbench.settings import Cell
from stressbench.tables import cells, datetimes
from stressbench.tables.names import plain
from stressbench.tables.reading import read_table

#: Seconds since the recording's start, a timestamp, or a time of day.
Time: TypeAlias = float | datetime | time

HEADINGS = {
    "subject": ["subject", "participant", "subject id", "participant id", "id"],
    "visit": ["visit", "session"],
    "start": ["start", "start time", "start s", "begin", "from"],
    "end": ["end", "end time", "end s", "stop", "to"],
    "label": ["label", "phase", "condition"],
}
# Clocks and hand-written times disagree by this much without anything being wrong.
SLACK_S = 5


@dataclass(frozen=True)
class Phase:
    label: Cell
    start: Time
    end: Time
    place: str  # where it is written


@dataclass(frozen=True)
class Span:
    """A phase on its recording's clock."""

    label: Cell
    start: float
    end: float


@quoting_briefly()
def read_phases(path: Path, sheet: str | None, zone: str | None) -> dict[tuple[Cell, Cell | None], list[Phase]]:
    """The phases of each subject and visit."""
    table = read_table(path, sheet)
    columns = _columns(table, path)

    def place(row: int) -> str:
        return f"{path.name}, row {row}"

    if table.empty:
        raise UserError(f"{path.name} lists no phases. Add a row for each.")
    for role, column in columns.items():
        if column.isna().any():
            raise UserError(f"{place(column.isna().idxmax())}: the {role} is empty. Fill it in on every row.")
    subjects, labels = _names(columns["subject"]), _names(columns["label"])
    visits = _names(columns["visit"]) if "visit" in columns else [None] * len(table)
    # Read as one column, each date helps to tell the others' days from their months.
    times = _times(pd.concat([columns["start"], columns["end"]]).rename("start or end"), place, zone)
    phases = defaultdict(list)
    for at, row in enumerate(table.index):
        phases[subjects[at], visits[at]].append(Phase(labels[at], times[at], times[len(table) + at], place(row)))
    return dict(phases)


def _columns(table: pd.DataFrame, path: Path) -> dict[str, pd.Series]:
    written = {" ".join(plain(name).translate(str.maketrans("_()[]", "     ")).split()): name for name in table}
    columns = {}
    for role, headings in HEADINGS.items():
        if heading := next((heading for heading in headings if heading in written), None):
            columns[role] = table[written[heading]]
        elif role != "visit":
            raise UserError(
                f"{path.name} has no column {role!r}, only {listed(table)}. It needs subject, start, end and label."
            )
    return columns


def _names(column: pd.Series) -> list[Cell]:
    coded = cells.as_coded(column)
    return [coded.names[code] for code in coded.codes]


def _times(column: pd.Series, place: datetimes.Place, zone: str | None) -> list[Time]:
    seconds = pd.to_numeric(column.astype("str"), errors="coerce")
    if seconds.notna().mean() >= 0.5:
        if (unread := ~(seconds.abs() < 1e10)).any():
            raise UserError(f"{_cell(column, unread, place)} is no number of seconds. Write all times alike.")
        return [pd.Timestamp(s, unit="s", tz="UTC") if s > LONGEST_ELAPSED_S else float(s) for s in seconds]
    stamps = datetimes.as_moments("2000-01-01 " + column.astype("str") if is_clock_time(column) else column, place)
    if is_clock_time(column):
        if zone is None or stamps.dt.tz is not None:
            raise UserError(
                f"{_cell(column, column.notna(), place)} could be a time of day or time since the start. "
                "Write seconds since the start, or name the `timezone` of these times of day."
            )
        return list(stamps.dt.time)
    if stamps.dt.tz is None:
        if zone is None:
            raise UserError(
                f"{_cell(column, column.notna(), place)} has no time zone, so the labels could be hours off. "
                "Add one, as in 2024-03-01 14:05:00+01:00, or write `timezone: Europe/Amsterdam`."
            )
        stamps = stamps.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        if stamps.isna().any():
            raise UserError(f"{_cell(column, stamps.isna(), place)} falls in a clock change. Write times with offsets.")
    return list(stamps)


def _cell(column: pd.Series, bad: pd.Series, place: datetimes.Place) -> str:
    first = int(bad.to_numpy().argmax())
    return f"{place(column.index[first])}: {str(column.iloc[first])!r}"


def locate(
    phases: Sequence[Phase], started: datetime | None, duration: float, zone: str | None, who: str
) -> list[Span]:
    """Put phases on the clock of a recording, in their order, and refuse those that cannot be right."""
    located = []
    for phase in phases:
        what = f"{phase.place}: phase {str(phase.label)!r} of {who}"
        start, end = (_elapsed(moment, started, duration, zone, what) for moment in (phase.start, phase.end))
        if end <= start:
            raise UserError(f"{what} does not end after it starts. Correct its times.")
        if start < -SLACK_S or end > duration + SLACK_S:
            clock = f" from {started:%Y-%m-%d %H:%M:%S %Z}".rstrip() if started else ""
            raise UserError(
                f"{what} runs from {start:,.0f} s to {end:,.0f} s, outside the recording, which lasts "
                f"{duration:,.0f} s{clock}. Check the times and their zone."
            )
        located.append((Span(phase.label, start, end), what, phase.place))
    located.sort(key=lambda entry: entry[0].start)
    for (earlier, _, place), (later, what, _) in pairwise(located):
        if later.start < earlier.end:
            raise UserError(f"{what} overlaps phase {str(earlier.label)!r} ({place}). Correct one, or add a `visit`.")
    return [span for span, _, _ in located]


def _elapsed(moment: Time, started: datetime | None, duration: float, zone: str | None, what: str) -> float:
    if isinstance(moment, int | float):
        return moment
    if started is None:
        raise UserError(f"{what} has clock times, but its recording has no date. Write seconds since the start.")
    start = pd.Timestamp(started)
    if start.tz is None:
        if zone is None:
            raise UserError(f"{what}: the recording's own times have no zone. Name it with `timezone`.")
        start = start.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        if pd.isna(start):
            raise UserError(f"{what}: the recording starts in a clock change. Write seconds since the start.")
    if isinstance(moment, datetime):
        return (moment - start).total_seconds()
    if duration > 86_400:
        raise UserError(f"{what} has a time of day, but the recording lasts over a day. Add the date.")
    # A recording may run past midnight.
    days = [start.tz_convert(zone).date() + pd.Timedelta(days=later) for later in (0, 1)]
    options = [datetime.combine(day, moment, start.tz_convert(zone).tz).timestamp() - start.timestamp() for day in days]
    return min(options, key=lambda seconds: abs(seconds - duration / 2))

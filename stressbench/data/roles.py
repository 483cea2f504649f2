"""Keep ids and clocks out of the features, and stop where a column's role is in doubt.

Either lets a model look up who or when a row is, and so guess the label without reading the signal.
"""

import re

import numpy as np
import pandas as pd

from stressbench.arrays import Rows, Vector
from stressbench.data import cells
from stressbench.data.dataset import Column
from stressbench.data.raw import RawTable
from stressbench.errors import UserError

_PERSON = "subject|subj|participant|person|patient|user|respondent|volunteer|individual|proband|pp"
_ROLE = "student|employee|worker|driver|nurse|sub|record|response"
_NUMBER = "id|no|nr|num|number|code|name|key"
_PERSON_ID = re.compile(rf"({_PERSON})s?( ?({_NUMBER}))?|({_ROLE}) ?({_NUMBER})|[psu]?id")
_ANY_ID = re.compile(r".* id")
_ROW_NUMBER = re.compile(r"|unnamed \d+|index|idx|level 0|(row|serial|s|sl|sr) ?(no|nr|num|number)|row")
_CLOCK = re.compile(r"(time|timestamp|elapsed|elapsed ?time|time elapsed)( (s|sec|ms|min))?|seconds")

FEWEST_RISES = 8  # fewer can line up by chance
STEADY_SHARE = 0.95  # below 1, since a clock starts again with each visit
PROBED_STEPS = 2000
MOST_CATEGORIES = 200
DATE_OR_TIME = "a date or time"


class DoubtfulColumnError(UserError):
    def __init__(self, message: str, column: str) -> None:
        super().__init__(message)
        self.column = column


class UndeclaredSubjectError(DoubtfulColumnError):
    pass


class UndeclaredClockError(DoubtfulColumnError):
    """By its name or its cells, the column holds times."""


class RisingColumnError(DoubtfulColumnError):
    """The column follows row order."""


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def names_a_person(name: str) -> bool:
    return bool(_PERSON_ID.fullmatch(_words(name)))


def _names_an_id(name: str) -> bool:
    return names_a_person(name) or bool(_ANY_ID.fullmatch(_words(name)))


def _id_counts(table: RawTable) -> dict[str, tuple[int, int]]:
    """For each column named like an id, how many distinct and how many filled cells it has."""
    names = [name for name in table.frame if name not in (table.target, table.time) and _names_an_id(name)]
    coded = {name: cells.as_coded(table.frame[name]) for name in names}
    return {name: (len(ids.names), int((ids.codes >= 0).sum())) for name, ids in coded.items()}


def require_subject(table: RawTable) -> None:
    if table.subject_settled:
        return
    counts = _id_counts(table)
    for name in sorted(counts, key=names_a_person, reverse=True):
        distinct, filled = counts[name]
        if 1 < distinct < filled:
            raise UndeclaredSubjectError(
                f"column {name!r} looks like a person's id: {distinct:,} values over {filled:,} rows. "
                f"Write `subject: {name}` to keep each person on one side of every split, "
                "or `subject: null` if it is not one.",
                name,
            )


def has_unique_person_id(table: RawTable) -> bool:
    counts = _id_counts(table)
    return any(distinct == len(table.frame) for name, (distinct, _) in counts.items() if names_a_person(name))


def why_never_a_feature(table: RawTable, name: str) -> str | None:
    """Judge a column by its name and the look of its cells, before it is read as numbers."""
    column = table.frame[name]
    if _names_an_id(name):
        return "an id"
    if _ROW_NUMBER.fullmatch(_words(name)) and _is_whole(column):
        return "a row number"
    if cells.holds_times(column):
        if table.time is None and table.subject is None and _ticks_evenly(column):
            raise UndeclaredClockError(_ask_about_clock(table, name, "holds evenly spaced times"), name)
        return DATE_OR_TIME
    if _CLOCK.fullmatch(_words(name)) and pd.api.types.is_numeric_dtype(column):
        raise UndeclaredClockError(_ask_about_clock(table, name, "is named like a clock"), name)
    if _is_whole(column) and any(np.array_equal(column, column.index + first) for first in (0, 1)):
        return "a row number"
    return None


def _is_whole(column: pd.Series) -> bool:
    return pd.api.types.is_integer_dtype(column)


def _ticks_evenly(column: pd.Series) -> bool:
    """A recording's clock does; the submission times of a form do not."""
    moments = pd.to_datetime(column.head(PROBED_STEPS).astype("str"), format="mixed", errors="coerce", utc=True)
    steps = moments.drop_duplicates().diff().dropna()
    is_dates = steps.abs().min() >= pd.Timedelta(days=1)
    return len(steps) >= FEWEST_RISES and not is_dates and steps.value_counts().max() > 0.8 * len(steps)


def why_useless(column: Column) -> str | None:
    lowest, highest = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    if np.isnan(lowest):
        return "empty"
    if lowest == highest and column.categories is None:
        return "constant"
    if len(column.categories or ()) > min(MOST_CATEGORIES, max(10, len(column.values) / 2)):
        return "free text"
    return None


def refuse_clocks(table: RawTable, columns: list[Column], subjects: Rows | None) -> None:
    """Stop at a column that follows row order within every subject."""
    people = np.zeros(len(table.frame), dtype=np.intp) if subjects is None else subjects
    order = np.argsort(people, kind="stable")
    complete = _neighbours(order, people)
    for column in columns:
        if column.categories is not None:
            continue
        values = column.values
        earlier, later = _neighbours(order[~np.isnan(values[order])], people) if column.has_gaps else complete
        # Nearly every column goes both ways often enough for a sample of the steps to show it.
        probe = slice(None, None, max(1, len(earlier) // PROBED_STEPS))
        if _share_one_way(values[later[probe]] - values[earlier[probe]]) < 0.75:
            continue
        steps = values[later] - values[earlier]
        if _share_one_way(steps) >= STEADY_SHARE and (np.abs(steps) > 0).sum() >= FEWEST_RISES:
            direction = "rises" if (steps > 0).sum() > (steps < 0).sum() else "falls"
            scope = "" if subjects is None else " within every subject"
            evidence = f"{direction} with row order{scope}, like a clock"
            raise RisingColumnError(_ask_about_clock(table, column.name, evidence), column.name)


def _neighbours(rows: Rows, people: Rows) -> tuple[Rows, Rows]:
    """Each row, and the same person's next."""
    same_person = np.diff(people[rows]) == 0
    return rows[:-1][same_person], rows[1:][same_person]


def _share_one_way(steps: Vector) -> float:
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    return max(rises, falls) / (rises + falls) if rises + falls else 1.0


def _ask_about_clock(table: RawTable, name: str, evidence: str) -> str:
    declare = f"`time: {name}` if it is one, " if table.time is None else ""
    return (
        f"column {name!r} {evidence}, and could give the label away. Write {declare}`drop: [{name}]` to "
        f"leave it out, or `features: ['*', {name}]` if it is a real measurement."
    )

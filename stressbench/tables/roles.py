"""Keep ids and clocks out of the features, and stop where a column's role is in doubt.

Either lets a model look up who or when a row is, and so guess the label without reading the signal.
"""

import re

import numpy as np
import pandas as pd

from stressbench.arrays import Rows, Vector
from stressbench.errors import UserError, as_yaml
from stressbench.tables import cells
from stressbench.tables.columns import Column
from stressbench.tables.raw import RawTable

_PERSON = "subject|subj|participant|person|patient|user|respondent|volunteer|individual|proband|pp|vp"
_ROLE = "student|employee|worker|driver|nurse|sub|record|response"
_NUMBER = "id|no|nr|num|number|code|name|key|idx|index|label"
_PERSON_ID = re.compile(
    rf"({_PERSON})s?|({_PERSON}|{_ROLE})s? ?({_NUMBER})|(id|no|nr) ?({_PERSON}|{_ROLE})|[psu]?id|p ?(no|nr|num)"
)
# With few values, these are answers: a student or not.
_PERHAPS_PERSON_ID = re.compile(rf"{_ROLE}|((full|first|last) ?)?name|e ?mail( address)?")
_ANY_ID = re.compile(r".* id")
_ROW_NUMBER = re.compile(r"|unnamed \d+|index|idx|level 0|(row|serial|s|sl|sr) ?(no|nr|num|number|index|idx)|row")
_CLOCK = re.compile(
    r"(time|timestamp|elapsed|elapsed ?time|time elapsed|(window |t )?(start|end)( time)?)( (s|sec|ms|min))?"
    r"|seconds?|minutes?|epoch|t (s|sec|ms|min)"
)
_UNIX_SECONDS = (1e9, 2.5e9)  # the years 2001 to 2049

MOST_ANSWERS_OF_A_ROLE = 4
FEWEST_ROWS_TO_NUMBER = 20  # fewer could hold each of 1 to n by chance
FEWEST_RISES = 8  # fewer can line up by chance
STEADY_SHARE = 0.95  # below 1, since a clock starts again with each visit
PROBED_STEPS, PROBED_SHARE = 2000, 0.8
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


def _names_people(column: pd.Series) -> bool:
    """By the column's name, or by cells such as p01, p02 and so on."""
    words = _words(str(column.name))
    if _PERSON_ID.fullmatch(words):
        return True
    is_text = not pd.api.types.is_numeric_dtype(column)
    is_suspect = _PERHAPS_PERSON_ID.fullmatch(words) or (is_text and _holds_person_codes(column))
    return bool(is_suspect) and column.nunique() > MOST_ANSWERS_OF_A_ROLE


def _holds_person_codes(column: pd.Series) -> bool:
    return column.dropna().head(PROBED_STEPS).astype("str").str.fullmatch(rf"(?i)(p|s|sub|{_PERSON})[-_ ]?\d+").all()


def _is_an_id(column: pd.Series) -> bool:
    return _names_people(column) or bool(_ANY_ID.fullmatch(_words(str(column.name))))


def _id_counts(table: RawTable) -> dict[str, tuple[int, int]]:
    """For each column that looks like an id, how many distinct and how many filled cells it has. People first."""
    names = [name for name in table.frame if name not in (table.target, table.time) and _is_an_id(table.frame[name])]
    names.sort(key=lambda name: not _names_people(table.frame[name]))
    coded = {name: cells.as_coded(table.frame[name]) for name in names}
    return {name: (len(ids.names), int((ids.codes >= 0).sum())) for name, ids in coded.items()}


def require_subject(table: RawTable) -> None:
    if table.subject_settled:
        return
    for name, (distinct, filled) in _id_counts(table).items():
        fewest = 2 if _names_people(table.frame[name]) else MOST_ANSWERS_OF_A_ROLE + 1
        if fewest <= distinct < filled:
            raise UndeclaredSubjectError(
                f"column {name!r} looks like a person's id: {distinct:,} values over {filled:,} rows. "
                f"Write `subject: {as_yaml(name)}` to keep each person on one side of every split, "
                "or `subject: null` if it is not one.",
                name,
            )


def has_unique_person_id(table: RawTable) -> bool:
    unique = [name for name, (distinct, _) in _id_counts(table).items() if distinct == len(table.frame)]
    return any(_names_people(table.frame[name]) for name in unique)


def why_never_a_feature(table: RawTable, name: str) -> str | None:
    """Judge a column by its name and the look of its cells, before it is read as numbers."""
    column = table.frame[name]
    if _is_an_id(column):
        return "an id"
    if _ROW_NUMBER.fullmatch(_words(name)) and _is_whole(column):
        return "a row number"
    if cells.holds_times(column):
        if table.time is None and table.subject is None and _ticks_evenly(column):
            raise UndeclaredClockError(_ask_about_clock(table, name, "holds evenly spaced times"), name)
        return DATE_OR_TIME
    if _CLOCK.fullmatch(_words(name)) and pd.api.types.is_numeric_dtype(column):
        raise UndeclaredClockError(_ask_about_clock(table, name, "is named like a clock"), name)
    if _is_whole(column) and _numbers_the_rows(column):
        return "a row number"
    if _is_whole(column) and _UNIX_SECONDS[0] < column.min() <= column.max() < _UNIX_SECONDS[1]:
        return DATE_OR_TIME
    return None


def _numbers_the_rows(column: pd.Series) -> bool:
    """In the file's order, or shuffled."""
    if any(np.array_equal(column, column.index + first) for first in (0, 1)):
        return True
    spans_the_rows = column.min() in (0, 1) and column.max() - column.min() + 1 == len(column)
    return spans_the_rows and len(column) >= FEWEST_ROWS_TO_NUMBER and column.is_unique


def _is_whole(column: pd.Series) -> bool:
    return pd.api.types.is_integer_dtype(column)


def _ticks_evenly(column: pd.Series) -> bool:
    """A recording's clock does, and quickly; the submission times of a form do not."""
    moments = pd.to_datetime(column.head(PROBED_STEPS).astype("str"), format="mixed", errors="coerce", utc=True)
    steps = moments.drop_duplicates().diff().dropna()
    is_quick = steps.abs().median() < pd.Timedelta(minutes=1)
    return len(steps) >= FEWEST_RISES and is_quick and steps.value_counts().max() > 0.8 * len(steps)


def why_useless(column: Column) -> str | None:
    lowest, highest = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    if np.isnan(lowest):
        return "empty"
    if lowest == highest:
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
        if _share_one_way(values[later[probe]] - values[earlier[probe]]) < PROBED_SHARE:
            continue
        steps = values[later] - values[earlier]
        # A short counter falls often, but only ever back to its start.
        restarts = (steps < 0) & (values[later] == np.nanmin(values))
        steps[restarts & (4 * restarts.sum() <= (steps > 0).sum())] = 0
        if _share_one_way(steps) >= STEADY_SHARE and (np.abs(steps) > 0).sum() >= FEWEST_RISES:
            direction = "rises" if (steps > 0).sum() > (steps < 0).sum() else "falls"
            scope = "" if subjects is None else " within every subject"
            evidence = f"{direction} with row order{scope}, like a clock"
            question = _ask_about_clock(table, column.name, evidence)
            if subjects is None and 2 * np.count_nonzero(steps) < len(steps):
                question += f" If it numbers people, write `subject: {as_yaml(column.name)}`."
            raise RisingColumnError(question, column.name)


def _neighbours(rows: Rows, people: Rows) -> tuple[Rows, Rows]:
    """Each row, and the same person's next."""
    same_person = np.diff(people[rows]) == 0
    return rows[:-1][same_person], rows[1:][same_person]


def _share_one_way(steps: Vector) -> float:
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    return max(rises, falls) / (rises + falls) if rises + falls else 1.0


def _ask_about_clock(table: RawTable, name: str, evidence: str) -> str:
    typed = as_yaml(name)
    declare = f"`time: {typed}` if it is one, " if table.time is None else ""
    return (
        f"column {name!r} {evidence}, and could give the label away. Write {declare}`drop: [{typed}]` to "
        f"leave it out, or `features: ['*', {typed}]` if it is a real measurement."
    )

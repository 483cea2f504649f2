"""Turn the cells of one column into numbers, categories or times."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api import types

from stressbench.arrays import Labels, Mask, Vector
from stressbench.datasets.dataset import Coded, Column
from stressbench.errors import UserError, unknown
from stressbench.settings import Cell
from stressbench.tables.datetimes import Place, as_moments, is_clock, is_moment
from stressbench.tables.names import plain
from stressbench.tables.numbers import CODE_LIST

DAY_S = 86_400
MISSING_MARKERS = frozenset(["", "na", "n/a", "n.a", "#n/a", "<na>", "nan", "null", "-", "--", "–", "?", "."])
# Among words these may be real answers; among numbers they cannot.
MISSING_AMONG_NUMBERS = MISSING_MARKERS | {"none", "missing", "#div/0!", "#value!", "#num!"}


def spellings(cells: pd.Series) -> tuple[Labels, list[str]]:
    """Each cell's position in a list of plain spellings. An empty cell is spelt ''."""
    codes, distinct = pd.factorize(cells)
    return codes % (len(distinct) + 1), [*map(plain, distinct), ""]


def is_among(cells: pd.Series, values: Sequence[Cell] | frozenset[str]) -> Mask:
    codes, words = spellings(cells)
    wanted = set(map(plain, values))
    return np.array([word in wanted for word in words])[codes]


def holds_times(cells: pd.Series) -> bool:
    if types.is_datetime64_any_dtype(cells) or types.is_timedelta64_dtype(cells):
        return True
    if types.is_numeric_dtype(cells):
        return False
    words = [word for word in map(plain, cells.dropna().head(100)) if word not in MISSING_MARKERS]
    return 2 * sum(is_moment(word) for word in words) > len(words)


def as_numbers(cells: pd.Series, place: Place) -> Vector | None:
    """The cells as numbers, or None where they are words. A stray word among numbers is an error."""
    if types.is_numeric_dtype(cells):
        return cells.to_numpy(dtype=float, na_value=np.nan)
    codes, words = spellings(cells)
    values = pd.to_numeric(pd.Series(words).map(_clock_in_seconds), errors="coerce").to_numpy(dtype=float)
    is_word = np.isnan(values) & np.array([word not in MISSING_AMONG_NUMBERS for word in words])
    numbers, stray = values[codes], is_word[codes]
    # Many different numbers beside a word or two are measurements, however often the word stands in for one.
    is_measured = is_word.sum() <= 2 and np.isfinite(values).sum() > 10
    lists_codes = is_word.any() and all(re.fullmatch(CODE_LIST, word) for word in words if word)
    if lists_codes or (stray.sum() >= max(1, np.isfinite(numbers).sum()) and not is_measured):
        return None
    if stray.any():
        raise UserError(
            f"{place(cells.index[stray][0])}: column {cells.name!r} holds numbers, but this cell is "
            f"{cells[stray].iloc[0]!r}. Correct it, or list it under `missing_values`. "
            "If the column holds ranked answers, list them under `ordinal`."
        )
    return numbers


def _clock_in_seconds(word: str) -> str | float:
    """Two parts are minutes and seconds. Were they hours and minutes, only the scale would differ."""
    if not is_clock(word):
        return word
    return sum(float(part) * 60**place for place, part in enumerate(reversed(word.replace(",", ".").split(":"))))


def as_coded(cells: pd.Series) -> Coded:
    """Sorted categories, with -1 for an empty cell. Variants of a spelling take the most frequent one."""
    codes, distinct = pd.factorize(cells)
    names: dict[str, Cell] = {}
    uses = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    for value in distinct.take(np.argsort(-uses, kind="stable")).tolist():
        if plain(value):
            names.setdefault(plain(value), _as_name(value))
    if all(re.fullmatch(r"-?\d+", word) and str(name) == word for word, name in names.items()):
        names = {word: int(word) for word in sorted(names, key=int)}
    else:
        uniform = len({type(name) for name in names.values()}) == 1
        order = sorted(names, key=lambda word: word.zfill(20) if word.isdigit() else word)
        names = {word: names[word] if uniform else str(names[word]) for word in order}
    positions = {word: position for position, word in enumerate(names)}
    recode = np.array([*(positions.get(plain(value), -1) for value in distinct), -1], dtype=np.intp)
    return Coded(recode[codes], tuple(names.values()))


def _as_name(value: object) -> Cell:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, bool | int | float) else " ".join(str(value).split())


def as_column(cells: pd.Series, place: Place) -> Column:
    numbers = as_numbers(cells, place)
    if numbers is not None:
        return Column(str(cells.name), numbers)
    coded = as_coded(cells)
    values = np.where(coded.codes < 0, np.nan, coded.codes)
    return Column(str(cells.name), values, tuple(map(str, coded.names)))


def as_ranks(cells: pd.Series, order: Sequence[Cell], place: Place) -> Vector:
    """Each answer's position in `order`."""
    codes, words = spellings(cells)
    ranks = dict.fromkeys(MISSING_MARKERS, np.nan) | {plain(word): rank for rank, word in enumerate(order)}
    stray = np.array([word not in ranks for word in words])[codes]
    if stray.any():
        problem = unknown("answer", cells[stray].iloc[0], order)
        raise UserError(f"{place(cells.index[stray][0])}, column {cells.name!r}: {problem}")
    return np.array([ranks[word] for word in words], dtype=float)[codes]


def as_seconds(cells: pd.Series, place: Place) -> Vector:
    """Seconds as they are; timestamps, Unix times and clock times as seconds."""
    if types.is_timedelta64_dtype(cells):
        seconds = cells.dt.total_seconds().to_numpy()
    elif not holds_times(cells) or is_clock(str(cells.iloc[0])):
        seconds = as_numbers(cells, place)
    else:
        moments = as_moments(cells, place, relative=True)
        seconds = (moments - moments.min()).dt.total_seconds().to_numpy()
    if seconds is None or not np.isfinite(seconds).all():
        first = 0 if seconds is None else int(np.argmin(np.isfinite(seconds)))
        raise UserError(
            f"{place(cells.index[first])}: column {cells.name!r} holds {str(cells.iloc[first])!r}, which is "
            "no time. Write seconds, hours:minutes:seconds, or a timestamp such as 2024-03-01 14:05:00."
        )
    if is_clock(str(cells.iloc[0])) and seconds.max() < DAY_S:
        return np.unwrap(seconds, discont=0.8 * DAY_S, period=DAY_S)  # across midnight
    # Unix seconds have ten digits in this century, and each smaller unit three more.
    while seconds.min() > 1e11:
        seconds = seconds / 1000
    return seconds

"""Read a questionnaire's answers as numbers from 0, however they are coded."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from stressbench.arrays import Mask
from stressbench.errors import UserError
from stressbench.settings import Cell
from stressbench.tables import cells
from stressbench.tables.raw import RawTable
from stressbench.targets.questionnaires.keys import ScoringKey

# Forms export "2 - Often" or "Often (2)". The words are trusted, since the numbers may start anywhere.
_CODE_AND_PUNCTUATION = re.compile(r"^[\W\d]+|[\W\d]+$")


def read_answers(
    table: RawTable, items: Sequence[str], key: ScoringKey, coded_from: int | None, orders: Mapping[str, Sequence[Cell]]
) -> tuple[pd.DataFrame, list[str]]:
    """The answers, with NaN for none, and the items that were given in the questionnaire's own words."""
    answers, numbered, worded = pd.DataFrame(index=table.frame.index), [], []
    for name in items:
        if name in orders:
            if len(orders[name]) != len(key.words):
                problem = f"`ordinal` lists {len(orders[name])} answers for {name!r}, but the questionnaire has"
                raise UserError(f"{problem} {len(key.words)}. List each, from lowest to highest.")
            answers[name] = cells.as_ranks(table.frame[name], orders[name], table.place)
        elif (numbers := cells.as_numbers(table.frame[name], table.place)) is not None:
            answers[name] = numbers
            numbered.append(name)
        else:
            answers[name] = _read_words(table, name, key)
            worded.append(name)
    if numbered:
        answers[numbered] -= _lowest_code(table, answers[numbered], key, coded_from)
    return answers, worded


def rank_of(spelling: str, key: ScoringKey) -> int | None:
    words = _CODE_AND_PUNCTUATION.sub("", spelling)
    return next((rank for rank, pattern in enumerate(key.words) if re.fullmatch(pattern, words)), None)


def _read_words(table: RawTable, name: str, key: ScoringKey) -> np.ndarray:
    codes, spellings = cells.spellings(table.frame[name])
    ranks = np.full(len(spellings), np.nan)
    for position, spelling in enumerate(spellings):
        if (rank := rank_of(spelling, key)) is not None:
            ranks[position] = rank
        elif spelling not in cells.MISSING_MARKERS:
            raise UserError(
                f"{_cell(table, [name], (codes == position)[:, None])}, which is none of the questionnaire's "
                "answers. Correct it, list it under `missing_values`, or list your form's answers under `ordinal`."
            )
    return ranks[codes]


def _lowest_code(table: RawTable, numbers: pd.DataFrame, key: ScoringKey, coded_from: int | None) -> int:
    values, highest = numbers.to_numpy(), key.highest_answer
    zeros, tops = (values == 0).sum(), (values == highest + 1).sum()
    lowest = int(tops > zeros) if coded_from is None else coded_from
    stray = ~np.isin(values, np.arange(lowest, lowest + highest + 1)) & ~np.isnan(values)
    if stray.any():
        raise UserError(
            f"{_cell(table, list(numbers), stray)}, but answers run from {lowest} to {lowest + highest}. "
            "Correct it, list it under `missing_values`, or check `items` and `coded_from`."
        )
    if coded_from is None and zeros == tops:
        raise UserError(
            f"no answer is 0 or {highest + 1}, so they may be coded from 0 or from 1. "
            "Write `coded_from: 0` or `coded_from: 1`."
        )
    return lowest


def _cell(table: RawTable, names: Sequence[str], wrong: Mask) -> str:
    row, column = np.argwhere(wrong)[0]
    found = table.frame[names[column]]
    return f"{table.place(found.index[row])}: item {found.name!r} is {str(found.iloc[row])!r}"

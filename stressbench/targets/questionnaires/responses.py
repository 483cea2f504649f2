"""Read a questionnaire's answers as numbers from 0, however they are coded."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stressbench.arrays import Mask
from stressbench.errors import UserError
from stressbench.settings import Cell
from stressbench.tables import cells
from stressbench.tables.decoders import Decoder, Ranks
from stressbench.tables.raw import RawTable
from stressbench.targets.questionnaires.keys import KEYS, ScoringKey

# Forms export "2 - Often" or "Often (2)". The words are trusted, since the numbers may start anywhere.
_CODE_AND_PUNCTUATION = re.compile(r"^[\W\d]+|[\W\d]+$")


@dataclass(frozen=True)
class WordedAnswers(Decoder):
    """A questionnaire's own wordings, from 0."""

    questionnaire: str

    def number_of(self, word: str) -> float | None:
        words, patterns = _CODE_AND_PUNCTUATION.sub("", word), KEYS[self.questionnaire].words
        return next((rank for rank, pattern in enumerate(patterns) if re.fullmatch(pattern, words)), None)

    def describe(self) -> str:
        return f"the worded answers of the {self.questionnaire}, from 0"

    def advice(self, cell: object) -> str:
        return (
            "That is none of the questionnaire's answers. Correct it, list it under `missing_values`, "
            "or list your form's answers under `ordinal`."
        )


def read_answers(
    table: RawTable,
    items: Sequence[str],
    questionnaire: str,
    coded_from: int | None,
    orders: Mapping[str, Sequence[Cell]],
) -> tuple[pd.DataFrame, list[str]]:
    """The answers, with NaN for none, and the items that were given in the questionnaire's own words."""
    key = KEYS[questionnaire]
    answers, numbered, worded = pd.DataFrame(index=table.frame.index), [], []
    for name in items:
        if name in orders:
            if len(orders[name]) != len(key.words):
                problem = f"`ordinal` lists {len(orders[name])} answers for {name!r}, but the questionnaire has"
                raise UserError(f"{problem} {len(key.words)}. List each, from lowest to highest.")
            answers[name] = Ranks.in_order(orders[name]).decode(table.frame[name], table.place)
        elif (numbers := cells.as_numbers(table.frame[name], table.place)) is not None:
            answers[name] = numbers
            numbered.append(name)
        else:
            answers[name] = WordedAnswers(questionnaire).decode(table.frame[name], table.place)
            worded.append(name)
    if numbered:
        answers[numbered] -= _lowest_code(table, answers[numbered], key, coded_from)
    return answers, worded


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

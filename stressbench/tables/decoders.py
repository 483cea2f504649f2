"""How each kind of column becomes numbers. Training chooses a column's decoder, and an exported model keeps it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from stressbench.arrays import Mask, Vector
from stressbench.errors import UserError, listed
from stressbench.settings import Cell
from stressbench.tables.cells import MISSING_MARKERS, parse_numbers, spellings
from stressbench.tables.datetimes import Place
from stressbench.tables.names import plain

_TRUTH = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True)
class Decoder(ABC):
    """Its fields are plain data, and are the keys under which a model card saves it."""

    def decode(self, cells: pd.Series, place: Place) -> Vector:
        """NaN is a missing value. A cell that the column cannot hold is an error."""
        codes, words = spellings(cells)
        numbers = [self.number_of(word) for word in words]
        stray = [number is None and word not in MISSING_MARKERS for number, word in zip(numbers, words, strict=True)]
        self._refuse(cells, np.array(stray)[codes], place)
        return np.array(numbers, dtype=float)[codes]

    @abstractmethod
    def number_of(self, word: str) -> float | None:
        """The number for a cell in its plain spelling, or None where the column cannot hold it."""

    @abstractmethod
    def describe(self) -> str:
        """The coding, for people who supply the numbers themselves."""

    def advice(self, cell: object) -> str:
        return f"It takes {self.describe()}. Correct the cell, or leave it empty."

    def _refuse(self, cells: pd.Series, stray: Mask, place: Place) -> None:
        if stray.any():
            cell = cells[stray].iloc[0]
            raise UserError(
                f"{place(cells.index[stray][0])}: column {cells.name!r} holds {str(cell)!r}. {self.advice(cell)}"
            )


@dataclass(frozen=True)
class Numbers(Decoder):
    """Also durations such as 8:15, and true and false. An infinite value is missing."""

    def decode(self, cells: pd.Series, place: Place) -> Vector:
        numbers, stray = parse_numbers(cells)
        if stray.any():
            numbers[stray] = super().decode(cells[stray], place)
        return np.where(infinite, np.nan, numbers) if (infinite := np.isinf(numbers)).any() else numbers

    def number_of(self, word: str) -> float | None:
        return _TRUTH.get(word)

    def describe(self) -> str:
        return "numbers"


@dataclass(frozen=True)
class Categories(Decoder):
    """A word becomes its position in the list, or -1 where it is not there."""

    categories: Sequence[str]

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {plain(name): code for code, name in enumerate(self.categories)}

    def number_of(self, word: str) -> float | None:
        return self._codes.get(word, None if word in MISSING_MARKERS else -1)

    def describe(self) -> str:
        return ", ".join(f"{code} = {name}" for code, name in [*enumerate(self.categories), (-1, "any other")])


@dataclass(frozen=True)
class Ranks(Decoder):
    ranks: Mapping[str, int]  # by plain spelling

    @classmethod
    def in_order(cls, answers: Sequence[Cell]) -> Self:
        return cls({plain(answer): rank for rank, answer in enumerate(answers)})

    def number_of(self, word: str) -> float | None:
        return self.ranks.get(word)

    def describe(self) -> str:
        return ", ".join(f"{rank} = {word or 'empty'}" for word, rank in self.ranks.items())

    def advice(self, cell: object) -> str:
        return f"Its answers are {listed(self.ranks)}. Correct the cell, or leave it empty."


@dataclass(frozen=True)
class Choice(Decoder):
    """One of the choices that cells such as `Work, Family` list."""

    choice: str

    def number_of(self, word: str) -> float | None:
        return float(self.choice in choices_in(word)) if word else None

    def describe(self) -> str:
        return f"1 where the cell lists {self.choice}, else 0"


def choices_in(cell: str) -> set[str]:
    return {plain(choice) for choice in re.split(r"[;,]", cell)} - {""}

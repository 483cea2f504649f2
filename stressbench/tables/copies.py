"""Rows with exactly the same features: copies of one record, or people who answered alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Rows, Vector
from stressbench.tables.columns import Column

# Below this, no split can keep copies together and still leave each fold something to learn from.
FEWEST_DISTINCT_ROWS = 10
# Up to this, a table may simply hold every answer that a few questions allow.
MOST_ANSWER_PATTERNS = 100


@dataclass(frozen=True, eq=False)
class EqualRows:
    columns: Sequence[Column]

    @cached_property
    def patterns(self) -> Labels:
        """A number for each row, shared by the rows that are equal."""
        return np.arange(len(self._hashes)) if self._are_all_distinct else pd.factorize(self._hashes)[0]

    @cached_property
    def firsts(self) -> Rows:
        """The first row of each pattern."""
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.patterns), prepend=-1))

    @cached_property
    def may_be_copies(self) -> bool:
        """Whether some rows are equal, although the columns allow many more rows than the table has."""
        distinct = len(self.firsts)
        if distinct == len(self.patterns) or distinct < FEWEST_DISTINCT_ROWS:
            return False
        possible = (len(np.unique(column.values)) for column in self.columns)
        return distinct > MOST_ANSWER_PATTERNS or 2 * distinct < math.prod(possible)

    @cached_property
    def exceed_chance(self) -> bool:
        return self.may_be_copies and count_repeated(self.patterns) > self.by_chance

    @cached_property
    def by_chance(self) -> int:
        """Where rows agree by chance, still more of them agree in all columns but one. Copying makes no such rows."""
        whole = self._hashes[self.firsts]
        without = (whole - _cell_hashes(own.values[self.firsts], at) for at, own in enumerate(self.columns))
        return sum(len(whole) - len(pd.unique(hashes)) for hashes in without)

    @cached_property
    def _hashes(self) -> np.ndarray:
        return np.asarray(sum(_cell_hashes(column.values, number) for number, column in enumerate(self.columns)))

    @property
    def _are_all_distinct(self) -> bool:
        return bool(np.diff(np.sort(self._hashes)).all())


def count_repeated(patterns: Labels) -> int:
    return int(np.count_nonzero(np.bincount(patterns) > 1))


def _cell_hashes(values: Vector, column_number: int) -> np.ndarray:
    """Hashes that add up to a row's, so that one column can be taken out again."""
    # Adding zero makes -0.0 and 0.0 the same bytes.
    bits = (values + 0.0).view(np.uint64)
    bits ^= bits >> np.uint64(32)
    bits *= np.random.default_rng(column_number).integers(2**64, dtype=np.uint64) | np.uint64(1)
    bits ^= bits >> np.uint64(29)
    return bits

"""Columns of names, such as classes and subjects, as positions in a list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Rows
from stressbench.settings import Cell


@dataclass(frozen=True, eq=False)
class Coded:
    """A class or a subject for each row, as positions in the user's own `names`."""

    codes: Labels
    names: tuple[Cell, ...]

    @classmethod
    def of(cls, column: pd.Series, names: Sequence[Cell]) -> Self:
        """The reverse of `column`."""
        return cls(pd.Categorical(column).set_categories(names).codes.astype(np.intp), tuple(names))

    def take(self, rows: Rows) -> Self:
        return replace(self, codes=self.codes[rows])

    def column(self) -> Any:
        # Millions of rows share a few words, which a categorical stores once.
        if isinstance(self.names[0], str):
            return pd.Categorical.from_codes(self.codes, self.names)
        return pd.Series(self.names).array.take(self.codes)


def as_plain_text(table: pd.DataFrame) -> pd.DataFrame:
    """Categoricals are for our own tables. Users get plain columns."""
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))

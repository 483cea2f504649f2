"""The subject as a part of another column, such as a file's name."""

import re

import pandas as pd
from pydantic import field_validator

from stressbench.errors import UserError
from stressbench.settings import Name, Settings, reject
from stressbench.tables.datetimes import Place

PLACEHOLDER = "{subject}"


class SubjectPart(Settings):
    column: Name
    pattern: str
    """The cells' form, such as `{subject}_*`. A `*` stands for any text."""

    @field_validator("pattern")
    @classmethod
    def _names_the_subject(cls, pattern: str) -> str:
        if pattern.count(PLACEHOLDER) != 1:
            reject('write `{subject}` once, where the cells name the subject, as in "{subject}_*".')
        return pattern

    def extract(self, cells: pd.Series, place: Place) -> pd.Series:
        before, after = (".*?".join(map(re.escape, side.split("*"))) for side in self.pattern.split(PLACEHOLDER))
        found = cells.astype("str").str.strip().str.extract(f"(?i)^{before}(.+?){after}$", expand=False)
        if (stray := found.isna()).any():
            raise UserError(
                f"{place(cells.index[stray][0])}: column {cells.name!r} holds {str(cells[stray].iloc[0])!r}, which "
                f"does not have the form {self.pattern!r}. Correct the cell or the pattern."
            )
        return found

"""A dataset as the rest of stressbench sees it: numbers, with every column's role settled."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Mask, Vector
from stressbench.cache import digest
from stressbench.settings import Cell
from stressbench.tables.coded import Coded, as_plain_text
from stressbench.tables.columns import Column
from stressbench.tables.raw import About
from stressbench.targets.target import Target

# Below this, no split can keep copies together and still leave each fold something to learn from.
FEWEST_DISTINCT_ROWS = 10
# Up to this, a table may simply hold every answer that a few questions allow.
MOST_ANSWER_PATTERNS = 100
# So many rows are enough to know a column again.
TELLING_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Dataset:
    about: About
    columns: tuple[Column, ...]
    target: Target
    labels: Labels  # in the target's coding
    subjects: Coded | None = None
    time: Vector | None = None  # seconds
    window: float | None = None  # the seconds of signal behind each row, where known
    visits: Coded | None = None  # a subject's separate recordings; `time` starts again in each
    cohorts: Coded | None = None  # the datasets that were combined
    given_test: Mask | None = None  # the rows that came from a separate test file
    one_row_per_person: bool = False  # a unique id says so
    computed: bool = False  # stressbench made the features itself, and left missing values empty
    source_hash: str = ""  # of the table that the features were chosen from
    left_out: Mapping[str, str] = field(default_factory=dict)  # column: reason
    notes: tuple[str, ...] = ()
    test_data_used: tuple[str, ...] = ()  # steps that the config asked for, and that look at test rows
    details: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # further tables for the run folder

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def classes(self) -> tuple[Cell, ...]:
        return self.target.classes

    @property
    def positive(self) -> int | None:
        return self.target.positive

    @cached_property
    def strata(self) -> Labels:
        return self.target.strata(self.labels)

    @cached_property
    def series(self) -> Labels:
        """A number for each row, shared by the rows whose times are on one clock: one subject, on one visit."""
        people = self.subjects.codes if self.subjects else np.zeros(len(self), dtype=np.intp)
        return people * len(self.visits.names) + self.visits.codes if self.visits else people

    @cached_property
    def rows_fingerprint(self) -> str:
        """Equal for two datasets with the same labels and subjects in the same order, whatever else they hold."""
        # Simulated cohorts share their protocol, and differ only in the settings that their name gives.
        cohort = self.about.name if self.about.simulated else None
        subjects = self.series if self.subjects else None
        return digest(self.labels, self.classes, subjects, cohort)

    @cached_property
    def feature_hashes(self) -> dict[str, str]:
        """Each feature, known by the order of its values within people, which stays when it is rescaled."""
        people = self.series[:TELLING_ROWS]
        if len(np.unique(people)) == len(people):
            people = np.zeros_like(people)
        return {own.name: digest(np.lexsort((own.values[:TELLING_ROWS], people)))[:16] for own in self.columns}

    @cached_property
    def fingerprint(self) -> str:
        columns = [column.fingerprint for column in self.columns]
        return digest(self.rows_fingerprint, self.time, columns, self.positive, self.window, self.one_row_per_person)

    @cached_property
    def patterns(self) -> Labels:
        """A number for each row, shared by the rows that have exactly the same features."""
        # Adding zero makes -0.0 and 0.0 the same bytes.
        table = pd.DataFrame({column.name: column.values + 0.0 for column in self.columns}, copy=False)
        return pd.factorize(pd.util.hash_pandas_object(table, index=False))[0]

    @cached_property
    def has_copies(self) -> bool:
        """Whether equal rows count as copies of one record, and not as people who answered alike."""
        return not self.one_row_per_person and self.may_hold_copies

    @cached_property
    def may_hold_copies(self) -> bool:
        """Whether some rows are equal, although the columns allow many more rows than the table has."""
        distinct = int(self.patterns.max()) + 1
        if distinct == len(self) or distinct < FEWEST_DISTINCT_ROWS:
            return False
        if distinct > MOST_ANSWER_PATTERNS:
            return True
        possible = math.prod(len(np.unique(column.values)) for column in self.columns)
        return 2 * distinct < possible

    def to_frame(self) -> pd.DataFrame:
        """The subject, the time, the label and the features, in the user's own words."""
        table: dict[str, object] = {}
        for role, coded in [("dataset", self.cohorts), ("subject", self.subjects), ("visit", self.visits)]:
            if coded:
                table[role] = coded.column()
        if self.time is not None:
            table["time"] = self.time
        table[self.target.name] = self.target.decode(self.labels)
        for column in self.columns:
            name = f"{column.name}_feature" if column.name in table else column.name
            table[name] = column.values
            if column.categories is not None:
                codes = np.nan_to_num(column.values, nan=-1).astype(int)
                table[name] = pd.Categorical.from_codes(codes, column.categories)
        return as_plain_text(pd.DataFrame(table, copy=False))

"""What every type of dataset shares: the keys that filter and label it, and the steps to a `Dataset`."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from stressbench.arrays import Vector
from stressbench.cache import Cache, derive_seed, digest
from stressbench.datasets.dataset import Dataset
from stressbench.errors import UserError, under
from stressbench.registry import Component, Registry
from stressbench.settings import Cell, Name, OneOrMore
from stressbench.tables import cells, roles
from stressbench.tables.coded import Coded
from stressbench.tables.features import by_column, read_features
from stressbench.tables.names import find, matching, plain
from stressbench.tables.raw import RawTable
from stressbench.tables.times import read_times
from stressbench.targets import labels

if TYPE_CHECKING:
    from stressbench.recordings.pipeline import Pipeline


class Source(Component):
    """A type of dataset. It reads a table; the rest is done here, alike for all."""

    key_noun = "key"

    features: OneOrMore[Name] | None = None
    """The columns to learn from, as names or patterns such as `eda_*`. By default, all without a role."""
    drop: OneOrMore[Name] = []
    """Columns to leave out, as names or patterns."""
    classes: dict[Name, OneOrMore[Cell]] | None = None
    """Merge labels into these classes. Rows with other labels are left out."""
    positive: Cell | None = None
    """The class that counts as a detection. Assumed only for 0/1, false/true and no/yes."""
    where: dict[Name, OneOrMore[Cell]] = {}
    """Keep the rows that hold one of these values in each of these columns."""
    exclude_subjects: OneOrMore[Cell] = []
    """People to leave out."""
    sample: PositiveInt | None = None
    """Keep this many rows, drawn with the config's seed."""
    missing_values: dict[Name, OneOrMore[Cell]] = {}
    """Values that mean missing, by column or pattern."""
    complete: OneOrMore[Name] = []
    """Keep the rows that have a value in all of these columns, as names or patterns. Other gaps are imputed."""
    ordinal: dict[Name, list[Cell]] = {}
    """Worded answers from lowest to highest, by column or pattern. They become 0, 1, 2 and so on."""

    @abstractmethod
    def read(self, cache: Cache) -> RawTable:
        """Read or compute the table. Slow work goes through `cache`."""

    def paths(self) -> list[Path]:
        """The user's own files that this reads."""
        return []

    def pipelines(self) -> list["Pipeline"]:
        """How raw recordings become its rows, so that an exported model can take them too."""
        return []

    def roster(self) -> list[Cell]:
        """People whom `exclude_subjects` may name even though `read` gives them no rows."""
        return []

    def detected_class(self) -> Cell | None:
        """The `positive` class, which a type of dataset may know without being told."""
        return self.positive

    def load(self, seed: int = 0, fresh: bool = False) -> Dataset:
        table = self._filter(self.read(Cache("features", fresh)), seed)
        roles.require_subject(table)
        target, coded = labels.read_classes(table, self.detected_class())
        subjects = _read_subjects(table)
        features = read_features(table, subjects, self._wanted(table), self.drop, self.ordinal)
        return Dataset(
            about=table.about,
            columns=tuple(features.columns),
            target=target,
            labels=coded,
            subjects=subjects,
            time=_read_time(table, subjects),
            window=table.window,
            visits=cells.as_coded(table.frame[table.visit]) if table.visit else None,
            cohorts=cells.as_coded(table.frame[table.cohort]) if table.cohort else None,
            given_test=None if table.given_test is None else table.given_test[table.frame.index],
            one_row_per_person=subjects is None and roles.has_unique_person_id(table),
            computed=table.computed,
            source_hash=_source_hash(table),
            left_out=features.left_out,
            notes=(*table.notes, *features.notes),
            test_data_used=table.test_data_used,
            details=table.details,
        )

    def _wanted(self, table: RawTable) -> list[str] | None:
        if not table.computed:
            return self.features
        # Naming a column in full spares it the search for clocks, which would stop at a drifting temperature.
        with_role = (table.target, table.subject, table.time, table.visit, table.cohort)
        with under("features"):
            return matching(self.features or ["*"], [name for name in table.frame if name not in with_role])

    def blank_missing(self, table: RawTable) -> RawTable:
        """Empty the cells that `missing_values` lists."""
        blanked = {
            name: table.frame[name].mask(cells.is_among(table.frame[name], values))
            for name, values in by_column(table, self.missing_values, "missing_values").items()
        }
        return replace(table, frame=table.frame.assign(**blanked))

    def _filter(self, table: RawTable, seed: int) -> RawTable:
        table = self.blank_missing(table)
        excluded = self._excluded(table)
        table = labels.merge_classes(table, self.classes) if self.classes else labels.drop_unlabelled(table)
        for name, values in self.where.items():
            column = table.frame[table.column(name, "where", name)]
            with under("where", name):
                table = table.keep(_holds(column, values, "value"), f"by their {name!r}")
        with under("complete"):
            for name in matching(self.complete, list(table.frame)):
                table = table.keep(~cells.is_among(table.frame[name], cells.MISSING_MARKERS), f"that lack {name!r}")
        table = table.keep(~table.frame.index.isin(excluded), "of the excluded subjects")
        if table.frame.empty:
            raise UserError(f"{table.about.name} has no labelled rows left. Check `target` and the filters.")
        if self.sample:
            ranks = np.random.default_rng(derive_seed(seed, "sample")).permutation(len(table.frame))
            table = table.keep(ranks < self.sample, "to draw the sample")
        return table

    def _excluded(self, table: RawTable) -> pd.Index:
        """The excluded people's rows. They are looked up before any filter, which may leave someone without rows."""
        if not self.exclude_subjects:
            return table.frame.index[:0]
        with under("exclude_subjects"):
            if table.subject is None:
                raise UserError("there is no `subject` column to look these up in. Name one.")
            rows = _holds(table.frame[table.subject], self.exclude_subjects, "subject", self.roster())
        return table.frame.index[rows]


datasets: Registry[Source] = Registry("dataset", "stressbench.datasets.sources", implied=("path", "table"))


def _holds(column: pd.Series, values: list[Cell], kind: str, rowless: Sequence[Cell] = ()) -> np.ndarray:
    """The rows with one of these values. A value in no row, and not among `rowless`, is taken for a typing mistake."""
    coded = cells.as_coded(column)
    held = set(map(plain, coded.names))
    known = [*coded.names, *(value for value in rowless if plain(value) not in held)]
    return np.isin(coded.codes, [find(kind, value, known) for value in values])


def _source_hash(table: RawTable) -> str:
    """A table is known by a sample of its rows. Computed features vary with the config, so their study is named."""
    return digest(table.about.name if table.computed else table.frame.iloc[:: 1 + len(table.frame) // 100].to_csv())


def _read_subjects(table: RawTable) -> Coded | None:
    if table.subject is None:
        return None
    column = table.frame[table.subject]
    subjects = cells.as_coded(column)
    if (subjects.codes < 0).any():
        raise UserError(
            f"{table.place(column.index[subjects.codes.argmin()])}: column {table.subject!r} is empty, "
            "so the row belongs to no one. Fill in the subject on every row."
        )
    return subjects


def _read_time(table: RawTable, subjects: Coded | None) -> Vector | None:
    if table.time is None:
        return None
    column = table.frame[table.time]
    seconds, origin = read_times(column, table.place, relative=True)
    people = subjects.codes if subjects else np.zeros(len(seconds), dtype=np.intp)
    starts, ends = pd.Series(seconds).groupby(people).agg(["min", "max"]).to_numpy().T
    runs_on = not table.computed and np.ptp(starts) > np.median(ends - starts) > 0
    # On a clock that runs on from person to person, what a protocol gives away is the time since each one's start.
    if runs_on or origin is not None or cells.holds_times(column):
        return seconds - starts[people]
    return seconds

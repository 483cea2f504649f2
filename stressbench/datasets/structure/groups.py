"""Columns whose values group the rows, and which of them stand for people."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from stressbench.arrays import Labels, Matrix
from stressbench.datasets.dataset import Dataset
from stressbench.errors import UserError
from stressbench.tables import cells, roles
from stressbench.tables.columns import Column
from stressbench.tables.likeness import (
    Share,
    group_means,
    normal_scores,
    share_between,
    some_numeric,
    within,
)
from stressbench.tables.patterns import PLACEHOLDER, SubjectPart
from stressbench.tables.times import holds_dates

MOST_ROWS = 20_000
FEWEST_PEOPLE = 5
# Shares of the variance between groups. A country or an occupation explains less than these, and a person more.
PERSONAL_FEATURES, PERSONAL_LABEL = 0.2, 0.6
# A share that is plain to see. It suggests people where the groups also stand as a study's rows do.
CLEAR = 0.1
MOST_TRAITS = 4  # columns that are tried in pairs
FEWEST_REPEATS = 1 / 3  # the share of a column's values that must stand in several rows
_SEPARATOR = re.compile(r"([\W_])")


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct rows of a dataset, evenly spread where there are many."""

    dataset: Dataset
    frame: pd.DataFrame

    @cached_property
    def rows(self) -> np.ndarray:
        rows = self.dataset.equal_rows.firsts if self.dataset.has_copies else np.arange(len(self.dataset))
        return rows[:: 1 + len(rows) // MOST_ROWS]

    @cached_property
    def labels(self) -> Matrix:
        labels, target = self.dataset.labels[self.rows], self.dataset.target
        return (
            normal_scores([Column("", labels.astype(float))], np.arange(len(labels)))
            if target.is_ordered
            else target.indicators(labels)
        )

    @cached_property
    def measurements(self) -> tuple[list[str], Matrix]:
        """Numeric features, less what the label explains of them, and their names."""
        columns = some_numeric(self.dataset.columns)
        scores = normal_scores(columns, self.rows)
        strata = pd.factorize(self.dataset.strata[self.rows])[0]
        return [column.name for column in columns], scores - group_means(scores, strata)[strata]

    def grouping(self, written: pd.Series, key: Any = None) -> "Grouping | None":
        """None where the column's values seldom repeat."""
        written = written.iloc[self.rows]
        is_number = types.is_numeric_dtype(written)
        if is_number and written.nunique() > (1 - FEWEST_REPEATS / (1 + FEWEST_REPEATS)) * written.count():
            return None
        codes = pd.factorize(written, sort=True)[0] if is_number else cells.as_coded(written).codes
        sizes = np.bincount(codes[codes >= 0])
        if len(sizes) < 2 or np.mean(sizes > 1) < FEWEST_REPEATS:
            return None
        return Grouping(
            self,
            str(written.name),
            key or written.name,
            codes,
            is_number,
            is_number and not (written.dropna().astype(float) % 1).any(),
        )


@dataclass(frozen=True, eq=False)
class Grouping:
    sample: Sample
    name: str
    key: Any  # as `subject` takes it
    codes: Labels  # -1 for an empty cell
    is_number: bool
    is_whole: bool

    @cached_property
    def sizes(self) -> Labels:
        return np.bincount(self.codes[self.codes >= 0])

    @cached_property
    def features(self) -> Share:
        return self.share_of(self.others)

    @cached_property
    def responses(self) -> Share:
        """People can also differ in how their features move with the label."""
        moved = self.sample.labels[:, [0]] - self.sample.labels[:, 0].mean()
        return self.share_of(within(self.others, self.codes) * moved) if self.label.estimate < CLEAR else Share()

    @cached_property
    def label(self) -> Share:
        return self.share_of(self.sample.labels)

    @cached_property
    def decides_the_label(self) -> bool:
        known = self.codes >= 0
        labels, codes = self.sample.labels[known], self.codes[known]
        return np.allclose(group_means(labels, codes)[codes], labels)

    @property
    def looks_like_people(self) -> bool:
        if len(self.sizes) < FEWEST_PEOPLE:
            return False
        if self.is_number and not self._is_a_code:
            return False
        # A study's rows stand person by person, or are equally many for each.
        is_laid_out = np.count_nonzero(np.diff(self.codes)) < 2 * len(self.sizes) or np.ptp(self.sizes) == 0
        if self.is_number and is_laid_out and self.decides_the_label and self.sizes.max() <= 2 * np.median(self.sizes):
            return True
        if self.label.at_least > 0 and self.label.estimate >= PERSONAL_LABEL and len(self.sizes) >= 2 * FEWEST_PEOPLE:
            return True
        least = CLEAR if is_laid_out and len(self.sizes) >= 2 * FEWEST_PEOPLE else PERSONAL_FEATURES
        return self.features.at_least >= least or self.responses.at_least >= least

    @property
    def _is_a_code(self) -> bool:
        """Overlapping windows repeat a measurement too, but then the rows on either side of a change are alike."""
        changes, others = np.flatnonzero(np.diff(self.codes)), within(self.others, np.zeros_like(self.codes))
        across = (others[changes] * others[changes + 1]).mean() if others.size else 0
        return self.is_whole and across < max(self.features.estimate / 2, PERSONAL_FEATURES)

    def share_of(self, values: Matrix) -> Share:
        known = self.codes >= 0
        return share_between(values[known], self.codes[known], self.is_number)

    def contains(self, other: "Grouping") -> bool:
        """Whether each of the other's groups lies within one of these."""
        return len(np.unique(other.codes * (len(self.sizes) + 1) + self.codes)) == len(np.unique(other.codes))

    @property
    def others(self) -> Matrix:
        """The measurements, without this column."""
        names, values = self.sample.measurements
        return values[:, [name != self.name for name in names]]


def likeliest_people(sample: Sample, names: list[str]) -> Grouping | None:
    """Of these columns, and of their cells' parts, the one that groups the rows most like people."""
    groupings = [own for name in names for own in _groupings(sample, name) if own]
    found = [own for own in groupings if own.looks_like_people] or list(_people_by_two_traits(groupings))
    if not found:
        return None
    best = max(found, key=lambda own: (round(own.features.estimate + own.label.estimate / 4, 2), len(own.sizes)))
    # A person's several recordings are each a little more alike than the person is.
    wider = [own for own in found if own.contains(best) and own.features.estimate >= best.features.estimate / 2]
    # Of columns that group alike, one that is no measurement is likelier to be the id.
    return min(wider, key=lambda own: (len(own.sizes), types.is_float_dtype(sample.frame[own.name])))


def named_people(frame: pd.DataFrame, names: list[str]) -> Iterator[tuple[Any, pd.Series]]:
    """Repeating columns that are named like ids, or hold codes such as p01. People's come first."""
    ids = [name for name in names if roles.is_an_id(frame[name])]
    parts = [part for name in names for part in parts_of(frame[name]) if roles.names_people(part[1].rename(""))]
    for key, column in [
        *((name, frame[name]) for name in sorted(ids, key=lambda name: not roles.names_people(frame[name]))),
        *parts,
    ]:
        coded = cells.as_coded(column)
        if (2 if roles.names_people(column) else FEWEST_PEOPLE) <= len(coded.names) < (coded.codes >= 0).sum():
            yield key, column


def _people_by_two_traits(groupings: list[Grouping]) -> Iterator[Grouping]:
    """Several people share a height, but seldom an age as well. Either column keeps each of them whole."""
    traits = [own for own in groupings if own.is_whole and own.label.at_least >= CLEAR and own.codes.min() >= 0]
    for one, other in permutations(sorted(traits, key=lambda own: -own.label.estimate)[:MOST_TRAITS], 2):
        both = replace(one, codes=np.unique(one.codes * len(other.sizes) + other.codes, return_inverse=True)[1])
        if len(both.sizes) <= 2 * len(one.sizes) and both.looks_like_people:
            yield one


def _groupings(sample: Sample, name: str) -> Iterator[Grouping | None]:
    written = sample.frame[name]
    if not holds_dates(written):
        yield sample.grouping(written)
        yield from (sample.grouping(part, key) for key, part in parts_of(written))


def parts_of(written: pd.Series) -> Iterator[tuple[Any, pd.Series]]:
    """Each part of cells such as `S01_rest.txt`, with the `subject` that stands for it."""
    if types.is_numeric_dtype(written) or written.isna().any() or holds_dates(written):
        return
    pieces = _SEPARATOR.split(str(written.iloc[0]).strip())
    # Words with spaces are answers.
    if not 1 < len(pieces) < 16 or " " in pieces or "*" in pieces:
        return
    for at in range(0, len(pieces), 2):
        before = "".join(piece if place % 2 else "*" for place, piece in enumerate(pieces[:at]))
        after = f"{pieces[at + 1]}*" if at + 1 < len(pieces) else ""
        part = SubjectPart(column=str(written.name), pattern=f"{before}{PLACEHOLDER}{after}")
        try:
            found = part.extract(written, str)
        except UserError:
            return
        yield part.model_dump() if found.nunique() < written.nunique() else written.name, found

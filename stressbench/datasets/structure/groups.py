"""Columns whose values group the rows: people, and sites."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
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
    LEAST_LIKENESS,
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
# Taking a column for a site only adds a baseline, so less evidence is asked.
SITE_LEVEL = 0.01
MOST_ON_A_SCALE = 2
MOST_SITES = 12
MOST_TRAITS = 500  # different numbers, such as heights, that may stand for unnamed people
MOST_OF_THE_LABEL = 0.6
FEWEST_REPEATS = 1 / 3  # the share of a column's values that must stand in several rows
MOST_CHANGES = 1.5  # values for each recording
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
        return self.share_of(self._others)

    @cached_property
    def responses(self) -> Share:
        """People can also differ in how their features move with the label."""
        moved = self.sample.labels[:, [0]] - self.sample.labels[:, 0].mean()
        return self.share_of(within(self._others, self.codes) * moved) if self.label.estimate < CLEAR else Share()

    @cached_property
    def label(self) -> Share:
        return self.share_of(self.sample.labels)

    @cached_property
    def decides_the_label(self) -> bool:
        known = self.codes >= 0
        labels, codes = self.sample.labels[known], self.codes[known]
        return np.allclose(group_means(labels, codes)[codes], labels)

    @property
    def gives_the_label(self) -> bool:
        known = self.codes >= 0
        return (
            share_between(self.sample.labels[known], self.codes[known], are_numbers=False).estimate >= MOST_OF_THE_LABEL
        )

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
        changes, others = np.flatnonzero(np.diff(self.codes)), within(self._others, np.zeros_like(self.codes))
        across = (others[changes] * others[changes + 1]).mean() if others.size else 0
        return self.is_whole and across < max(self.features.estimate / 2, PERSONAL_FEATURES)

    @property
    def is_a_trait(self) -> bool:
        """Whether it seldom changes within a recording, as a site or a device does, and no measurement."""
        dataset = self.sample.dataset
        if dataset.subjects is None:
            most = MOST_TRAITS if dataset.timeline is None else MOST_SITES if self.is_whole else 0
            return not self.is_number or len(self.sizes) <= most
        series = dataset.series[self.sample.rows]
        return len(np.unique(series * (len(self.sizes) + 1) + self.codes)) <= MOST_CHANGES * len(np.unique(series))

    @property
    def shifts_the_features(self) -> bool:
        """As a site or a device does. Two groups lie on a line, so numbers for them count in full."""
        known, counts_jumps = self.codes >= 0, self.is_number and len(self.sizes) > 2
        share = share_between(self._others[known], self.codes[known], counts_jumps, SITE_LEVEL)
        return self._others.shape[1] > 1 and share.at_least > 0 and share.estimate >= LEAST_LIKENESS

    @property
    def shifts_the_label(self) -> bool:
        """Whether the classes differ between its groups by more than the number of people explains."""
        labels, codes = self.sample.labels[self.codes >= 0], self.codes[self.codes >= 0]
        if subjects := self.sample.dataset.subjects:
            # One row for each person in each group.
            people = pd.factorize(subjects.codes[self.sample.rows][self.codes >= 0] * len(self.sizes) + codes)[0]
            labels, codes = group_means(labels, people), codes[np.unique(people, return_index=True)[1]]
        return share_between(labels, codes, are_numbers=False, level=SITE_LEVEL).at_least > 0

    def share_of(self, values: Matrix) -> Share:
        known = self.codes >= 0
        return share_between(values[known], self.codes[known], self.is_number)

    def contains(self, other: "Grouping") -> bool:
        """Whether each of the other's groups lies within one of these."""
        return len(np.unique(other.codes * (len(self.sizes) + 1) + self.codes)) == len(np.unique(other.codes))

    @property
    def _others(self) -> Matrix:
        names, values = self.sample.measurements
        return values[:, [name != self.name for name in names]]


def likeliest_people(sample: Sample, names: list[str]) -> Grouping | None:
    """Of these columns, and of their cells' parts, the one that groups the rows most like people."""
    found = [own for name in names for own in _groupings(sample, name) if own and own.looks_like_people]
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
    parts = [part for name in names for part in _parts(frame[name]) if roles.names_people(part[1].rename(""))]
    for key, column in [
        *((name, frame[name]) for name in sorted(ids, key=lambda name: not roles.names_people(frame[name]))),
        *parts,
    ]:
        coded = cells.as_coded(column)
        if (2 if roles.names_people(column) else FEWEST_PEOPLE) <= len(coded.names) < (coded.codes >= 0).sum():
            yield key, column


def likely_sites(sample: Sample, may_be_features: list[str], others: list[str], subject: str | None) -> list[pd.Series]:
    """Columns that sort people into groups with different classes, so that knowing the group alone would score."""
    features, frame = sample.dataset.columns, sample.frame
    # Yes or no is an answer, and so is each of several columns on one scale.
    scales = {own.name: (np.nanmin(own.values), np.nanmax(own.values)) for own in features if not own.categories}
    uses = Counter(scales.values())
    answers = {name for name, scale in scales.items() if uses[scale] > MOST_ON_A_SCALE}
    answers |= {own.name for own in features if own.categories and _is_yes_or_no(own.categories)}
    # Where most features are words, they are a survey's answers too.
    words = {own.name for own in features if own.categories and own.name not in answers}
    words = words if 2 * len(words) <= len(features) else set()
    used = [frame[name] for name in may_be_features if name not in answers]
    parts = [
        part.rename(f"{key['pattern']} in {subject}")
        for key, part in (_parts(frame[subject]) if subject else ())
        if isinstance(key, dict)
    ]
    found = [own for own in used if _is_a_site(sample, own, own.name in words, is_used=True)]
    return found + [own for own in [*(frame[name] for name in others), *parts] if _is_a_site(sample, own, False, False)]


def _is_a_site(sample: Sample, written: pd.Series, is_nominal: bool, is_used: bool) -> bool:
    grouping = None if holds_dates(written) else sample.grouping(written)
    if not grouping or (grouping.is_number and not grouping.is_a_trait) or not grouping.shifts_the_label:
        return False
    # A column that was left out is often the label in other words. Whole people in many groups are not.
    if not is_used and (not grouping.is_a_trait or (grouping.gives_the_label and len(grouping.sizes) <= MOST_SITES)):
        return False
    is_a_code = (
        is_used and len(grouping.sizes) >= FEWEST_PEOPLE and grouping.is_number and grouping.label.at_least >= CLEAR
    )
    return is_nominal or is_a_code or grouping.shifts_the_features


def _groupings(sample: Sample, name: str) -> Iterator[Grouping | None]:
    written = sample.frame[name]
    if not holds_dates(written):
        yield sample.grouping(written)
        yield from (sample.grouping(part, key) for key, part in _parts(written))


def _parts(written: pd.Series) -> Iterator[tuple[Any, pd.Series]]:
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


def _is_yes_or_no(categories: Sequence[str]) -> bool:
    return {word.casefold() for word in categories} <= {"yes", "no", "true", "false", "y", "n"}

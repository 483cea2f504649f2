"""What the order of the rows says: columns that follow it, and neighbours that are too alike."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Matrix, Rows, Vector
from stressbench.datasets.dataset import Dataset
from stressbench.tables.columns import Column
from stressbench.tables.likeness import (
    drift_goes_on,
    follow_on,
    group_means,
    normal_scores,
    reach_of,
    some_numeric,
    within,
)

FEWEST_STEPS = 8  # fewer can line up by chance
STEADY_SHARE = 0.95  # below 1, since a clock starts again with each visit
EVEN_SHARE = 0.8
PROBED_STEPS = 2000
MOST_ROWS = 20_000
FEWEST_ROWS = 30


@dataclass(frozen=True, eq=False)
class Steps:
    """A column's changes from each row to the same person's next."""

    values: Vector
    people: Labels

    @cached_property
    def all(self) -> Vector:
        known = ~np.isnan(self.values)
        order = np.flatnonzero(known)[np.argsort(self.people[known], kind="stable")]
        values, is_same = self.values[order], np.diff(self.people[order]) == 0
        steps = np.diff(values)
        # A short counter falls often, but only ever back to its start.
        restarts = (steps < 0) & (values[1:] == values.min(initial=np.inf)) & is_same
        steps[restarts & (4 * restarts.sum() <= (steps > 0).sum())] = 0
        return steps[is_same]

    @property
    def direction(self) -> int:
        """1 or -1 where nearly all steps go one way, and else 0."""
        rises, falls = (self.all > 0).sum(), (self.all < 0).sum()
        is_steady = rises + falls >= FEWEST_STEPS and max(rises, falls) >= STEADY_SHARE * (rises + falls)
        return int(np.sign(rises - falls)) if is_steady else 0

    @property
    def are_even(self) -> bool:
        """As a counter's are, and no measurement's."""
        usual = np.median(self.all) if len(self.all) >= FEWEST_STEPS else 0
        return bool(usual and np.mean(np.abs(self.all - usual) < 1e-6 * abs(usual)) >= EVEN_SHARE)

    @property
    def are_mostly_none(self) -> bool:
        return bool(2 * np.count_nonzero(self.all) < len(self.all))


def steady_direction(column: Column, people: Labels) -> int:
    """`Steps.direction`. Nearly every column goes both ways often enough for its first rows to show it."""
    if column.categories is not None:
        return 0
    first = Steps(column.values[:PROBED_STEPS], people[:PROBED_STEPS]).all
    if min((first > 0).sum(), (first < 0).sum()) > (1 - EVEN_SHARE) * np.count_nonzero(first):
        return 0
    return Steps(column.values, people).direction


def counts_within_people(column: Column, people: Labels) -> bool:
    """Whether each person's values are evenly spaced once sorted, as a clock's are in a shuffled file."""
    own = np.sort(column.values[people == people[0]])[:PROBED_STEPS]
    if column.categories is not None or not Steps(own, np.zeros(len(own), dtype=np.intp)).are_even:
        return False
    order = np.lexsort([column.values, people])
    return Steps(column.values[order], people[order]).are_even


def has_phases(labels: Labels) -> bool:
    """Whether the label comes in several long runs. In a file that is only sorted, it has one each or short ones."""
    shares, changes = np.bincount(labels) / len(labels), np.count_nonzero(np.diff(labels))
    lengths = np.diff(np.flatnonzero(np.diff(labels, prepend=-1, append=-1)))
    return bool(changes >= len(shares) and np.median(lengths) > 3 / (1 - shares @ shares))


def with_order(dataset: Dataset) -> Dataset:
    """Note an order in which the rows are alike: that of the time, of a date column, or of the file."""
    if dataset.subjects and (dataset.time is not None or _has_dates_within_people(dataset)):
        return dataset
    places = np.arange(len(dataset), dtype=float)
    orders = [(own.name, own.values) for own in dataset.dates if not dataset.subjects] + [("", places)]
    for name, along in orders if dataset.time is None else [("time", dataset.time)]:
        order = np.lexsort([along, dataset.series])
        rows = order[np.isin(order, dataset.equal_rows.firsts)] if dataset.has_copies else order
        residuals, series, groups = _residuals(dataset, rows[:MOST_ROWS], may_be_sorted=not (name or dataset.subjects))
        is_alike = len(rows) >= FEWEST_ROWS and follow_on(residuals, series, groups)
        if dataset.subjects and not is_alike and len(rows) >= FEWEST_ROWS:
            rows = rows[:MOST_ROWS]
            if drift_goes_on(normal_scores(some_numeric(dataset.columns), rows), series, dataset.strata[rows]):
                return _ordered(dataset, name, order, reach=1)
        if is_alike or (dataset.visits and not dataset.subjects):
            return _ordered(dataset, name, order, reach_of(residuals) if is_alike else 0)
    return dataset


def order_of_people(dataset: Dataset) -> list[Column]:
    """The subjects' order in the file, where each has one label and the features drift along it."""
    if dataset.subjects is None or dataset.has_repeats or dataset.independent_rows:
        return []
    places = pd.factorize(dataset.subjects.codes)[0]
    firsts = np.unique(places, return_index=True)[1]
    columns = [own for own in some_numeric(dataset.columns) if not _is_sorted(own, firsts, dataset.strata[firsts])]
    # A file that is sorted by a feature drifts in all that go with it.
    if len(columns) < len(some_numeric(dataset.columns)):
        return []
    means = group_means(normal_scores(columns, np.arange(len(dataset))), places)
    drifts = drift_goes_on(means, np.zeros(len(means), dtype=np.intp), dataset.strata[firsts])
    return [Column("the order of the subjects", places.astype(float))] if drifts else []


def follow_on_in_time(dataset: Dataset) -> bool:
    """Whether each subject's neighbouring rows are alike. Only a split by row needs to know."""
    assert dataset.time is not None
    rows = np.lexsort([dataset.time, dataset.series])[:PROBED_STEPS]
    return len(rows) >= FEWEST_ROWS and follow_on(*_residuals(dataset, rows, may_be_sorted=False))


def _ordered(dataset: Dataset, name: str, order: Rows, reach: int) -> Dataset:
    if dataset.time is not None and not dataset.visits:
        return replace(dataset, reach=reach)
    what = f"In the order of {name!r}" if name else "In the file's order"
    use = "that order serves as a clock" if dataset.subjects else "folds are blocks of rows, with a gap between them"
    note = (
        f"{what}, neighbouring rows are too alike to be independent, so {use}. "
        "If they are independent, write `independent_rows: true`."
    )
    notes = (*dataset.notes, note) if dataset.time is None and reach else dataset.notes
    return replace(dataset, order=np.argsort(order).astype(float), reach=reach, notes=notes)


def _has_dates_within_people(dataset: Dataset) -> bool:
    """Dates that tell nearly all of a person's rows apart make the file's order needless."""
    pairs = (pd.DataFrame({"who": dataset.series, "when": own.values}) for own in dataset.dates)
    return any(own.duplicated().mean() < 1 - EVEN_SHARE for own in pairs)


def _residuals(dataset: Dataset, rows: Rows, may_be_sorted: bool) -> tuple[Matrix, Labels, Labels]:
    """The features less their groups' means, the stretches in which rows are neighbours, and those groups.

    A file that is sorted by a column says nothing by its order, except among the rows that share a value.
    """
    labels = dataset.strata[rows]
    series = dataset.series[rows] if dataset.subjects else np.zeros(len(rows), dtype=np.intp)
    columns = [own for own in dataset.columns if len(pd.unique(own.values[rows[:PROBED_STEPS]])) > 2]
    keys = list(dataset.columns) if may_be_sorted else []
    while key := next((own for own in keys if _is_sorted(own, rows, _crossed(series, labels))), None):
        keys.remove(key)
        series = _crossed(series, pd.factorize(key.values[rows], use_na_sentinel=False)[0])
    groups = _crossed(series, labels)
    return within(normal_scores(some_numeric(columns), rows), groups), series, groups


def _crossed(first: Labels, second: Labels) -> Labels:
    return pd.factorize(first * (second.max() + 1) + second)[0]


def _is_sorted(column: Column, rows: Rows, groups: Labels) -> bool:
    """Within these groups. Words may stand in any order, as long as each comes in one run."""
    values = column.values[rows]
    steps = np.nan_to_num(np.diff(values))[np.diff(groups) == 0]
    if column.categories:
        return bool(0 < np.count_nonzero(steps) <= min(len(column.categories) * (groups.max() + 1), len(steps) / 4))
    return bool(steps.any() and (steps.min() >= 0 or steps.max() <= 0))

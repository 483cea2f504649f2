"""Folds, and how rows are dealt into them so that what belongs together stays together."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from stressbench.arrays import Labels, Matrix, Rows, Vector
from stressbench.cache import derive_seed, digest
from stressbench.datasets.dataset import Dataset
from stressbench.errors import UserError
from stressbench.tables.coded import Coded

#: What stays on one side of a split.
Unit: TypeAlias = Literal["subject", "time", "copies", "row"]

UNIT_NOUNS: dict[Unit, str] = {
    "subject": "subjects",
    "time": "times",
    "copies": "distinct rows",
    "row": "rows",
}
# Where the window's length is unknown, this share of the rows is left out on each side of a test block.
GAP_SHARE = 0.05
# Where rows stay alike for longer, the gap grows up to this.
WIDEST_GAP_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class Fold:
    """Test rows, and the rows on neither side. The training rows are derived, to keep many folds small."""

    n_rows: int
    test: Rows
    unused: Rows
    unit: Unit
    repeat: int = 0
    number: int = 0
    by: str | None = None  # the covariate whose groups it keeps whole too

    @property
    def train(self) -> Rows:
        return np.delete(np.arange(self.n_rows), np.concatenate([self.test, self.unused]))

    @property
    def n_train(self) -> int:
        return self.n_rows - len(self.test) - len(self.unused)

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.n_rows, self.test, self.unused)

    def seed(self, dataset: Dataset, base: int) -> int:
        """The seed of all that is fitted here. The same training rows give it, wherever they stand."""
        return derive_seed(base, dataset.labels[self.train])

    def inner_count(self, dataset: Dataset, folds: int) -> int:
        """As many inner folds as were asked for, or as the training rows allow."""
        view, unit = self._inner_view(dataset)
        return min(folds, count_units(view, self.train, unit))

    def inner(self, dataset: Dataset, folds: int, seed: int) -> list["Fold"]:
        """Folds of the training rows, which keep whole whatever this fold keeps whole."""
        view, unit = self._inner_view(dataset)
        dealt = k_folds(view, self.train, unit, self.inner_count(dataset, folds), self.seed(dataset, seed))
        return dealt if view is dataset else [keeping_people_whole(fold, dataset, self.by) for fold in dealt]

    def _inner_view(self, dataset: Dataset) -> tuple[Dataset, Unit]:
        """With one group left to train on, its people are split."""
        view = grouped_by(dataset, self.by) if self.by else None
        return (view, "subject") if view and count_units(view, self.train, "subject") > 1 else (dataset, self.unit)


def safe_unit(dataset: Dataset) -> Unit:
    # An id for each row is only a row number, and must not part copies.
    if dataset.subjects and not (dataset.has_one_row_each and dataset.has_copies):
        return "subject"
    if dataset.timeline is not None and not dataset.subjects:
        return "time"
    return "copies" if dataset.has_copies else "row"


def grouped_by(dataset: Dataset, covariate: str) -> Dataset:
    """The dataset with a covariate's groups in the place of its subjects."""
    column = next(own for own in dataset.covariates if own.name == covariate)
    if column.has_gaps:
        raise UserError(
            f"{covariate!r} is empty in some rows. Fill it in, or write `complete: [{covariate}]`.", ("by",)
        )
    values, codes = np.unique(column.values, return_inverse=True)
    if len(values) < 2:
        raise UserError(f"every row has the same {covariate!r}, so there is no other to test on.", ("by",))
    return replace(dataset, subjects=Coded(codes, tuple(values.tolist())), independent_rows=True)


def keeping_people_whole(fold: Fold, dataset: Dataset, by: str | None) -> Fold:
    """A fold of groups, less the training rows of the people whom it tests, or their copies."""
    unit: Unit = "subject" if dataset.subjects else "copies" if dataset.has_copies else "row"
    ids, train = _unit_ids(dataset, np.arange(len(dataset)), unit), fold.train
    shared = train[np.isin(ids[train], ids[fold.test])]
    if len(shared) == len(train):
        raise UserError(f"the people of one {by!r} are in all the others too, so no one is left to train on.", ("by",))
    return replace(fold, unused=np.union1d(fold.unused, shared), unit=unit, by=by)


def _unit_ids(dataset: Dataset, rows: Rows, unit: Unit) -> Labels:
    """Number the units of these rows from 0; times in their order."""
    if unit == "row":
        return np.arange(len(rows))
    if unit == "time":
        assert dataset.timeline is not None
        return np.unique(dataset.timeline[rows], return_inverse=True)[1]
    ids = (dataset.subjects.codes if unit == "subject" and dataset.subjects else dataset.patterns)[rows]
    return (np.cumsum(np.bincount(ids) > 0) - 1)[ids]


def count_units(dataset: Dataset, rows: Rows, unit: Unit) -> int:
    return int(_unit_ids(dataset, rows, unit).max()) + 1


def k_folds(dataset: Dataset, rows: Rows, unit: Unit, count: int, seed: int, repeat: int = 0) -> list[Fold]:
    parts = deal(dataset, rows, unit, np.full(count, 1 / count), seed)
    return [make_fold(dataset, rows, rows[parts == part], unit, repeat, part) for part in range(count)]


def make_fold(dataset: Dataset, rows: Rows, test: Rows, unit: Unit, repeat: int = 0, number: int = 0) -> Fold:
    """Test on `test`, and train on the rest of `rows`, less those too close in time."""
    usable = np.zeros(len(dataset), dtype=bool)
    usable[rows] = True
    if unit == "time":
        usable &= ~_near_in_time(dataset, rows, test)
    usable[test] = True
    fold = Fold(len(dataset), test, np.flatnonzero(~usable), unit, repeat, number)
    if fold.n_train == 0:
        raise UserError("a fold has no training rows left. Use more folds, a smaller test set or more data.")
    return fold


def _near_in_time(dataset: Dataset, rows: Rows, test: Rows) -> np.ndarray:
    time, window = dataset.timeline, dataset.window if dataset.order is None else None
    assert time is not None
    first, last = time[test].min(), time[test].max()
    near = np.zeros(len(time), dtype=bool) if window is None else (first - window < time) & (time < last + window)
    least = GAP_SHARE * len(dataset) if window is None else 0
    if gap := int(np.ceil(max(least, min(dataset.reach, WIDEST_GAP_SHARE * len(rows))))):
        ordered = np.sort(time[rows])
        edges = [np.searchsorted(ordered, first) - gap, np.searchsorted(ordered, last, "right") + gap - 1]
        low, high = ordered.take(edges, mode="clip")
        near |= (low <= time) & (time <= high)
    return near | np.isin(dataset.patterns, dataset.patterns[test]) if dataset.has_copies else near


def deal(dataset: Dataset, rows: Rows, unit: Unit, shares: Vector, seed: int) -> Labels:
    """The part that each row goes to: stratified and shuffled, or for times, in blocks from the last back.

    scikit-learn's StratifiedGroupKFold has no hold-out form, and takes minutes where most groups are one row.
    """
    ids = _unit_ids(dataset, rows, unit)
    sizes = np.bincount(ids)
    if len(sizes) < max(2, len(shares)):
        raise UserError(_too_few(len(sizes), unit, len(shares)))
    if unit == "time":
        return np.repeat(np.arange(len(shares)), _apportion(len(sizes), shares))[::-1][ids]
    rng = np.random.default_rng(seed)
    labels = dataset.strata[rows]
    parts = np.empty(len(rows), dtype=np.intp)
    grouped = sizes[ids] > 1
    groups = (np.cumsum(sizes > 1) - 1)[ids[grouped]]
    counts = np.zeros(((sizes > 1).sum(), dataset.strata.max() + 1))
    np.add.at(counts, (groups, labels[grouped]), 1)
    # Groups take the first places of one even sequence of parts, and single rows the rest, class by class.
    sequence = _even_sequence(len(sizes), shares)
    parts[grouped] = _deal_groups(counts, np.bincount(sequence[: len(counts)], minlength=len(shares)), rng)[groups]
    singles = rng.permutation(np.flatnonzero(~grouped))
    parts[singles[np.argsort(labels[singles].astype(np.uint8), kind="stable")]] = sequence[len(counts) :]
    return parts


def _apportion(total: int, shares: Vector) -> Rows:
    """Whole numbers in these shares that add up to `total`, none of them zero."""
    steps = np.arange(1, len(shares) + 1)
    edges = np.clip(np.round(np.cumsum(shares) * total), steps, total - len(shares) + steps)
    return np.diff(edges, prepend=0).astype(np.intp)


def _even_sequence(length: int, shares: Vector) -> Labels:
    """Parts in an order in which every stretch holds them in about these shares."""
    sizes = _apportion(length, shares)
    places = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
    return np.repeat(np.arange(len(shares)), sizes)[np.argsort(places, kind="stable")]


def _deal_groups(counts: Matrix, quotas: Rows, rng: np.random.Generator) -> Labels:
    """Give each group, in random order, to the part with room that is shortest of its classes."""
    weights = counts / np.maximum(counts.sum(axis=0), 1)
    filled = np.zeros((len(quotas), counts.shape[1]))
    room = quotas.copy()
    parts = np.empty(len(counts), dtype=np.intp)
    for group in rng.permutation(len(counts)):
        crowding = (filled + counts[group] / 2) @ weights[group] / np.maximum(quotas, 1)
        part = parts[group] = np.where(room > 0, crowding, np.inf).argmin()
        filled[part] += counts[group]
        room[part] -= 1
    return parts


def _too_few(count: int, unit: Unit, parts: int) -> str:
    if count > 1:
        alternative = ", or `loso`" if unit == "subject" else ""
        return f"{count} {UNIT_NOUNS[unit]} cannot fill {parts} folds. Write `folds: {count}`{alternative}."
    if unit == "subject":
        return (
            "there is only one subject, so no one is left to test on. To score within this person, "
            "write `subject: null` and name the `time` column."
        )
    return f"there are too few {UNIT_NOUNS[unit]} to split. Add data."

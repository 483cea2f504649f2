"""What can be known about a row without its signals. The baselines read these."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Vector
from stressbench.tables.columns import Column
from stressbench.tables.times import DAY_S

if TYPE_CHECKING:
    from stressbench.datasets.dataset import Dataset

# A pause starts a new visit if it lasts this long, and this many times the usual step.
LONG_GAP_S, LONG_GAP_STEPS = 1800, 10
FEWEST_GAPS = 5
MOST_GAP_PATTERNS = 40
PROBED_ROWS, FILLED_RATIO = 2000, 8
# A zero is a lost reading, and no small one, where the other values keep this many standard deviations from it.
FAR_FROM_ZERO = 2


def clocks(dataset: "Dataset") -> list[Column]:
    """Every simple way to tell the time of a row."""
    people = dataset.subjects.codes if dataset.subjects else np.zeros(len(dataset), dtype=np.intp)
    found: dict[str, Vector] = {}
    if dataset.time is not None:
        found |= _elapsed("time", dataset.time, dataset.series, people)
    elif dataset.order is not None:
        found["row order"] = _since_first(dataset.order, dataset.series)
    for dates in dataset.dates:
        found |= _elapsed(dates.name, dates.values, dataset.series, people)
        found[f"hour of {dates.name}"] = dates.values % DAY_S
        found[f"weekday of {dates.name}"] = (dates.values // DAY_S + 3) % 7  # 1970 began on a Thursday
    # Visits with names such as `rest` and `stress` may have come in any order.
    if dataset.subjects and dataset.visits and all(any(map(str.isdigit, str(own))) for own in dataset.visits.names):
        found["visit"] = dataset.visits.codes.astype(float)
    return _distinct(found)


def _elapsed(name: str, time: Vector, series: Labels, people: Labels) -> dict[str, Vector]:
    order = np.lexsort([time, series])
    steps, is_same = np.diff(time[order]), np.diff(series[order]) == 0
    usual = np.median(steps[is_same & (steps > 0)]) if (is_same & (steps > 0)).any() else 0
    stretches = np.empty(len(time), dtype=np.intp)
    stretches[order] = np.append(0, ~is_same | (steps > max(LONG_GAP_S, LONG_GAP_STEPS * usual))).cumsum()
    return {
        f"{name} since the visit's start": _since_first(time, stretches),
        f"{name} since the person's start": _since_first(time, people),
        name: time,
    }


def _since_first(time: Vector, groups: Labels) -> Vector:
    return time - pd.Series(time).groupby(groups).transform("min").to_numpy()


def quality(dataset: "Dataset") -> list[Column]:
    """The measures of signal quality, where each feature is missing, and how many are."""
    gaps = {f"gaps in {name}": own.astype(float) for name, own in _gaps(dataset) if own.sum() >= FEWEST_GAPS}
    counted = {"number of gaps": np.sum(list(gaps.values()), axis=0)} if gaps else {}
    patterns = sorted(_distinct(gaps), key=lambda own: -own.values.std())[:MOST_GAP_PATTERNS]
    return [*dataset.quality_measures, *patterns, *(_distinct(counted) if len(patterns) > 1 else [])]


def _gaps(dataset: "Dataset") -> Iterator[tuple[str, np.ndarray]]:
    for column in dataset.columns:
        lost = [] if dataset.computed else [value for value in column.sentinels if value or _zero_is_far(column)]
        lost += [] if dataset.computed or column.categories else _filled_in(column)
        if lost or column.has_gaps:
            yield column.name, np.isnan(column.values) | np.isin(column.values, lost)


def _filled_in(column: Column) -> list[float]:
    """A value that stands often amid others that hardly repeat: a mean, put in for what was missing."""
    values, counts = np.unique(column.values[:: 1 + len(column.values) // PROBED_ROWS], return_counts=True)
    most = int(counts.argmax())
    # At either end it is a floor or a ceiling, and 0 is a measurement that did not change.
    is_amid = 0 < most < np.isfinite(values).sum() - 1 and values[most] != 0
    is_alone = counts[most] >= max(FEWEST_GAPS, FILLED_RATIO * np.delete(counts, most).max(initial=1))
    return [float(values[most])] if is_amid and is_alone and len(values) > counts[most] / 10 + 20 else []


def _zero_is_far(column: Column) -> bool:
    others = np.abs(column.values[np.nan_to_num(column.values) != 0])
    return bool(others.min() > FAR_FROM_ZERO * others.std())


def _distinct(found: dict[str, Vector]) -> list[Column]:
    """Less those that are constant, or that only shift an earlier one."""
    columns: dict[bytes, Column] = {}
    for name, values in found.items():
        if np.fmin.reduce(values) < np.fmax.reduce(values):
            columns.setdefault((values - np.nanmin(values)).astype(np.float32).tobytes(), Column(name, values))
    return list(columns.values())

"""Read the target column: merge classes, and find the positive one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stressbench.arrays import Labels
from stressbench.errors import UserError, as_yaml, listed, under
from stressbench.settings import Cell
from stressbench.tables import cells
from stressbench.tables.names import find, plain
from stressbench.tables.numbers import is_number
from stressbench.tables.raw import RawTable
from stressbench.targets.classes import Classes
from stressbench.targets.target import Target

MOST_CLASSES = 50
# Numbers with more different values are a measurement, if some are fractions or each has few rows.
MOST_STEPS, FEWEST_ROWS_FOR_A_CLASS = 10, 20
MOST_MARKED_SHARE = 0.1
_OPPOSITES = {"-": "+", "na": "pa"}  # the second shows the first to be a class; NA and PA are kinds of affect
_NEGATIVE_THEN_POSITIVE = (["0", "1"], ["false", "true"], ["no", "yes"])


def merge_classes(table: RawTable, classes: Mapping[str, Sequence[Cell]]) -> RawTable:
    """Give each listed label its class, and leave out the other rows."""
    found = cells.as_coded(table.frame[table.target])
    merged: list[str | None] = [None] * (len(found.names) + 1)  # the last place is for empty cells
    for name, members in classes.items():
        with under("classes", name):
            for member in members:
                position = find("label", member, found.names)
                if merged[position] not in (None, name):
                    raise UserError(f"{member!r} is already in class {merged[position]!r}. Keep it in one.")
                merged[position] = name
    labels = pd.Series(merged, dtype="str").array.take(found.codes)
    table = replace(table, frame=table.frame.assign(**{table.target: labels}))
    return table.keep(~np.asarray(labels.isna()), "whose label is in none of the `classes`")


def drop_unlabelled(table: RawTable) -> RawTable:
    codes, words = cells.spellings(table.frame[table.target])
    markers = cells.MISSING_MARKERS - {marker for marker, opposite in _OPPOSITES.items() if opposite in words}
    is_missing = np.array([word in markers for word in words])[codes]
    is_written = is_missing & (codes < len(words) - 1)
    are_words = not all(is_number(word) for word in words if word not in markers)
    if are_words and is_written.mean() > MOST_MARKED_SHARE:
        marker = table.frame[table.target][is_written].iloc[0]
        raise UserError(
            f"{is_written.sum():,} rows have the label {marker!r}, which may be a class or mean missing. List it "
            f"under `classes`, or write `missing_values: {{{as_yaml(table.target)}: {as_yaml(marker)}}}`.",
            at=("target",),
        )
    return table.keep(~is_missing, "that have no label")


def read_classes(table: RawTable, positive: Cell | None) -> tuple[Target, Labels]:
    labels = cells.as_coded(table.frame[table.target])
    count = len(labels.names)
    if count < 2:
        raise UserError(
            f"every row has the label {listed(labels.names)}, and a classifier needs two. "
            "Check `target`, `classes` and `where`.",
            at=("target",),
        )
    words = [plain(name) for name in labels.names]
    is_thin = any("." in word for word in words) or len(labels.codes) < FEWEST_ROWS_FOR_A_CLASS * count
    if count > (MOST_STEPS if all(map(is_number, words)) and is_thin else MOST_CLASSES):
        raise UserError(
            f"column {table.target!r} has {count:,} different values, so it holds measurements, not classes. "
            "Name a column of classes, or group the values under `classes`.",
            at=("target",),
        )
    if positive is None:
        position = 1 if words in _NEGATIVE_THEN_POSITIVE else None
    else:
        with under("positive"):
            position = find("class", positive, labels.names)
    return Classes(table.target, labels.names, position), labels.codes

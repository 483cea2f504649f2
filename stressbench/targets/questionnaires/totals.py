"""Find the columns that restate a questionnaire's score. As features, they would hand over the label."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from stressbench.arrays import Vector
from stressbench.tables import cells

_TOTAL = "total|sum|score|mean|level|label|severity|category|band"
_NAMED_AS_A_TOTAL = re.compile(rf"(?=.*\b(dass|pss)\b).*\b({_TOTAL})s?\b.*|total|sum|score|total score")

LEAST_CORRELATION = 0.99  # below 1, for totals that were rounded, or here and there added up wrongly
FEWEST_ROWS = 10  # fewer can line up by chance
FEWEST_JOINS = 4
MOST_BANDS = 30


def restates(column: pd.Series, sums: Sequence[Vector]) -> bool:
    """Whether a column is a sum on any scale, or a banding of one, or is named as one."""
    if _NAMED_AS_A_TOTAL.fullmatch(" ".join(re.findall(r"[a-z]+", str(column.name).casefold()))):
        return True
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if any(_follows(*_known(numbers, total)) for total in sums):
        return True
    if column.nunique() > MOST_BANDS:
        return False
    codes, spellings = cells.spellings(column)
    levels = np.where(np.isin(spellings, list(cells.MISSING_MARKERS))[codes], np.nan, codes)
    return any(_bands(*_known(levels, total)) for total in sums)


def _known(values: Vector, total: Vector) -> tuple[Vector, Vector]:
    both = np.isfinite(values) & np.isfinite(total)
    return values[both], total[both]


def _follows(values: Vector, total: Vector) -> bool:
    if len(values) < FEWEST_ROWS or np.ptp(values) == 0 or np.ptp(total) == 0:
        return False
    pairs = [(values, total)]
    # Logarithms and percentiles keep only the order, and that of a few people's totals can agree by chance.
    if len(np.unique(total)) >= FEWEST_ROWS:
        pairs.append((pd.Series(values).rank().to_numpy(), pd.Series(total).rank().to_numpy()))
    return any(abs(np.corrcoef(*pair)[0, 1]) >= LEAST_CORRELATION for pair in pairs)


def _bands(levels: Vector, total: Vector) -> bool:
    """Whether each level is one unbroken range of the total."""
    ranges = pd.Series(total).groupby(levels).agg(["min", "max"]).sort_values("min").to_numpy()
    # Where each person has many rows and a total of their own, every trait would pass; a band joins several totals.
    joins = len(np.unique(total)) - len(ranges)
    is_testable = len(ranges) > 1 and joins >= FEWEST_JOINS and len(levels) >= FEWEST_ROWS
    return is_testable and bool((ranges[1:, 0] > ranges[:-1, 1]).all())

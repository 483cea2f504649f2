"""A simulated table of another shape than the papers' data."""

import numpy as np
import pandas as pd

from tests.cohorts import make_cohort


def wide_cohort(rows_each: int) -> pd.DataFrame:
    """200 subjects and 60 features, two of them text."""
    table, rng = make_cohort(subjects=200, rows_each=rows_each), np.random.default_rng(1)
    noise = {f"x{number}": rng.normal(size=len(table)).round(4) for number in range(54)}
    words = {name: rng.choice(["lab", "home", "work"], len(table)) for name in ("place", "next_place")}
    return table.assign(**noise, **words)

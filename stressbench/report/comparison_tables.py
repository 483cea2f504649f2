"""Tables of the differences between models."""

import math

import pandas as pd

from stressbench.report.table import UNDEFINED, Table, number


def comparison_table(comparisons: pd.DataFrame, title: str) -> Table:
    rows = [
        [
            row.split,
            f"{row.model_a} − {row.model_b}",
            number(row.difference),
            UNDEFINED if math.isnan(row.ci_low) else f"{number(row.ci_low)} to {number(row.ci_high)}",
            "<0.001" if row.p_holm < 0.001 else number(row.p_holm),
        ]
        for row in comparisons.itertuples()
    ]
    notes = [
        f"Differences in {', '.join(comparisons['metric'].unique())}, by the corrected t-test with Holm's adjustment."
    ]
    if comparisons["p"].isna().any():
        notes.append("A split with one fold has no test.")
    return Table(title, ["split", "models", "difference", "95% interval", "p"], rows, 2, notes)

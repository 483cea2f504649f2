"""Hold a run against the figures in its config."""

from collections.abc import Iterable

import pandas as pd

from stressbench.config.experiment import Expectation, Figure


def measured(summary: pd.DataFrame, figure: Figure) -> float:
    """Our value for a figure; NaN where the model failed or the metric is undefined."""
    values = summary.set_index(["model", "split", "metric"])[figure.statistic]
    return float(values.get((figure.model, figure.split, figure.metric), float("nan")))


def unmet(summary: pd.DataFrame, expectations: Iterable[Expectation]) -> list[str]:
    problems = []
    for expected in expectations:
        value = measured(summary, expected)
        if not round(abs(value - expected.value), 12) <= expected.tolerance:
            found = "missing" if pd.isna(value) else f"{value:.4f}"
            problems.append(
                f"Expected {expected.metric} of {expected.model!r} on {expected.split!r} to be "
                f"{expected.value:g} ± {expected.tolerance:g}, but it is {found}."
            )
    return problems

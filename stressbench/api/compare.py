"""Compare finished runs."""

from os import PathLike

import pandas as pd

from stressbench.analysis.comparisons import compare_runs
from stressbench.api.run import load
from stressbench.errors import UserError
from stressbench.runs.folder import RESULTS, current_runs
from stressbench.runs.run import Run


def compare(*runs: Run | str | PathLike[str], metric: str | None = None) -> pd.DataFrame:
    """Test the differences between models. With no run, takes every run in `results/`."""
    found = [load(run) for run in runs] or current_runs(RESULTS)
    if not found:
        raise UserError(f"there is no finished run in {RESULTS}/. Start with `stressbench run demo`.")
    return compare_runs(found, metric or found[0].manifest.metrics[0])

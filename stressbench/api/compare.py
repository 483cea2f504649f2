"""Compare finished runs."""

import logging
from os import PathLike
from pathlib import Path
from typing import get_args

import pandas as pd

from stressbench.api.run import load
from stressbench.components.metrics import Metric, metrics
from stressbench.errors import UserError, unknown
from stressbench.evaluation.across_runs import Comparison, compare_runs
from stressbench.evaluation.uncertainty import Test
from stressbench.report.comparison_tables import comparison_tables
from stressbench.report.table import as_files
from stressbench.runs.folder import RESULTS, claim_for_comparison, current_runs
from stressbench.runs.run import Run

log = logging.getLogger(__name__)

Folder = str | PathLike[str]


def compare(
    *runs: Run | Folder, metric: str | None = None, test: str = "auto", out: Folder | None = None, report: bool = True
) -> pd.DataFrame:
    """Test the differences between models, and return them with the columns of `comparisons.csv`.

    With no run, takes every run in `results/`. `metric` may be one that the runs did not store; by default it is
    the first run's first. `test` is `auto`, which fits the split, or `paired_t` or `wilcoxon`, which reject too often.
    `out` is a folder for the tables and the report.
    """
    return compare_in_full(*runs, metric=metric, test=test, out=out, report=report).pairs


def compare_in_full(
    *runs: Run | Folder, metric: str | None = None, test: str = "auto", out: Folder | None = None, report: bool = True
) -> Comparison:
    """The same, with every score and the ranks across datasets."""
    found = _finished_runs(runs)
    tests: dict[str, Test] = {name: name for name in get_args(Test)}
    if test not in tests:
        raise UserError(unknown("test", test, tests))
    if test != "auto":
        log.warning("%s treats folds as independent, so it finds differences that are not there.", test)
    comparison = compare_runs(found, _metric(metric or found[0].manifest.metrics[0], found), tests[test])
    if out:
        writer = claim_for_comparison(Path(out))
        writer.save_csv("comparisons", comparison.pairs)
        writer.save_csv("scores", comparison.scores)
        if comparison.ranking:
            writer.save_csv("ranks", comparison.ranking.to_frame())
        writer.save_tables(as_files(comparison_tables(comparison)))
        if report:
            from stressbench.report.pages.comparison_page import comparison_page
            from stressbench.report.pages.page import render

            writer.save_report(render(lambda: comparison_page(comparison, found)))
    return comparison


def _finished_runs(named: tuple[Run | Folder, ...]) -> list[Run]:
    """A folder of runs stands for the runs in it."""
    found: list[Run] = []
    for one in named:
        found += [load(one)] if isinstance(one, Run) else current_runs(Path(one)) or [load(one)]
    if not named and not (found := current_runs(RESULTS)):
        raise UserError(f"there is no finished run in {RESULTS}/. Start with `stressbench run demo`.")
    return list({run.folder: run for run in found}.values())


def _metric(name: str, runs: list[Run]) -> Metric:
    if name not in metrics.all():
        raise UserError(unknown("metric", name, metrics.all()))
    metric = metrics.parse(name)
    for run in runs:
        if metric.needs_positive and run.manifest.dataset.positive is None:
            raise UserError(
                f"{run.folder}: `{name}` needs to know which class is a detection. "
                "Give the dataset a `positive` and run it again, or choose another --metric."
            )
    return metric

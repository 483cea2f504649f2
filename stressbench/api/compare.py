"""Compare finished runs."""

import logging
import os
from os import PathLike
from pathlib import Path
from typing import get_args

import pandas as pd

from stressbench.components.metrics import Metric
from stressbench.errors import UserError, unknown
from stressbench.evaluation.across_runs import Comparison, compare_runs
from stressbench.evaluation.records import pairs_frame
from stressbench.evaluation.uncertainty import Test
from stressbench.report.comparison_tables import comparison_tables
from stressbench.report.table import as_files
from stressbench.runs.folder import RESULTS, Report, claim_for_comparison
from stressbench.runs.reading import current_runs, load
from stressbench.runs.run import Run
from stressbench.tables.layout import distinct_names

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
    return pairs_frame(compare_in_full(*runs, metric=metric, test=test, out=out, report=report).pairs)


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
    comparison = compare_runs(_by_name(found), _metric(metric or found[0].manifest.metrics[0], found), tests[test])
    if out:
        with claim_for_comparison(Path(out)) as writer:
            writer.save_comparison(comparison, as_files(comparison_tables(comparison)))
            writer.save_report(_report(comparison) if report else None)
    return comparison


def _report(comparison: Comparison) -> Report:
    from stressbench.report.pages.comparison_page import comparison_page
    from stressbench.report.pages.page import render

    return render(lambda: comparison_page(comparison))


def _finished_runs(named: tuple[Run | Folder, ...]) -> list[Run]:
    """A folder of runs stands for the runs in it."""
    found: list[Run] = []
    for one in named:
        found += [load(one)] if isinstance(one, Run) else current_runs(Path(one)) or [load(one)]
    if not named and not (found := current_runs(RESULTS)):
        raise UserError(f"there is no finished run in {RESULTS}/. Start with `stressbench run demo`.")
    for run in found:
        if not run.has_scores:
            raise UserError(f"{run.folder} has no scores, since every model failed. {run.problems[0]}")
    return list({(run.folder, run.manifest.inputs_hash): run for run in found}.values())


def _by_name(runs: list[Run]) -> dict[str, Run]:
    """Folder names, with as much of the path as tells them apart."""
    folders = [run.folder for run in runs]
    names = [folder.name for folder in folders]
    if len(set(names)) < len(runs):
        parent = os.path.commonpath([folder.parent for folder in folders])
        names = [folder.relative_to(parent).as_posix() for folder in folders]
    return dict(zip(distinct_names(names), runs, strict=True))


def _metric(name: str, runs: list[Run]) -> Metric:
    """With the parameters of the first run that has it."""
    metric = next((run for run in runs if name in run.manifest.metrics), runs[0]).manifest.metric(name)
    for run in runs:
        if metric.needs_positive and run.manifest.dataset.positive is None:
            raise UserError(
                f"{run.folder}: `{name}` needs to know which class is a detection. "
                "Give the dataset a `positive` and run it again, or choose another --metric."
            )
    return metric

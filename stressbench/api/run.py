"""Run an experiment: config → dataset → folds → predictions → run folder → verdicts → report."""

import logging
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, overload

from stressbench.api.additions import add_explanations, add_report
from stressbench.config.loading import ConfigLike, load_config
from stressbench.datasets.describe import describe
from stressbench.engine.execute import Executor, Workers
from stressbench.engine.manifest import Manifest, now
from stressbench.engine.plan import Plan, make_plan
from stressbench.engine.results import gather
from stressbench.engine.workers import open_workers
from stressbench.errors import UserError
from stressbench.evaluation.checks import audit_plan, audit_scores, forbidden, gravest_first
from stressbench.evaluation.comparisons import compare_within
from stressbench.evaluation.expectations import unmet
from stressbench.evaluation.explain.choice import choose_split
from stressbench.evaluation.inflation import measure_inflation
from stressbench.evaluation.overview import overview
from stressbench.evaluation.permutation import against_chance
from stressbench.evaluation.summary import summarise
from stressbench.report.run_tables import run_tables
from stressbench.report.table import as_files
from stressbench.runs.findings import leaky_splits
from stressbench.runs.folder import RESULTS, RunWriter, claim
from stressbench.runs.run import Run

log = logging.getLogger(__name__)


@overload
def run(config: ConfigLike, *, dry_run: Literal[True], **options: Any) -> Plan: ...
@overload
def run(config: ConfigLike, *, dry_run: Literal[False] = False, **options: Any) -> Run: ...
def run(  # type: ignore[misc]
    config: ConfigLike,
    *,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    set: Mapping[str, Any] | None = None,  # noqa: A002 (named after the option)
    report: bool = True,
    fresh: bool = False,
    dry_run: bool = False,
    scheduler: str | None = None,
) -> Run | Plan:
    """Run a config: a path, the name of a bundled one, or a dict, whose dataset `path` may be a DataFrame.

    `set` overrides dotted keys. With `dry_run`, nothing is fitted or written, and the plan is returned.
    `scheduler` is the address of a Dask scheduler to run the fits on.
    A bad config or table raises `UserError`; failed models and checks are listed in the run's `problems`.
    """
    started = now()
    loaded = load_config(config, set)
    experiment = loaded.experiment
    with loaded.located():
        plan = make_plan(experiment, fresh)
        if experiment.explain:
            choose_split(plan, Manifest.of(plan, started), leaky_splits(audit_plan(plan)), experiment.explain)
    for line in describe(plan.dataset):
        log.info(line)
    if dry_run:
        return plan

    folder = Path(out or RESULTS / experiment.name)
    with open_workers(jobs, scheduler) as workers:
        return carry_out(plan, Manifest.of(plan, started), folder, workers, fresh, report)


def carry_out(plan: Plan, manifest: Manifest, folder: Path, workers: Workers, fresh: bool, report: bool) -> Run:
    """Fit, judge and write down what a plan holds."""
    experiment = plan.experiment
    with claim(folder, manifest, experiment.dataset.paths()) as writer:
        writer.save_config(experiment)
        writer.save_findings(audit_plan(plan))
        results = gather(plan, Executor(plan, workers, fresh).execute())
        for warning in results.warnings:
            log.warning(warning)
        saved, problems = Run(writer.folder), list(results.failures)
        if not results.folds.empty:
            writer.save_results(results)
            writer.save_copies(plan.dataset)
            writer.save_details(overview(plan.dataset, experiment.seed))
            problems += _judge(plan, saved, writer, workers)
        saved.manifest = writer.finish(manifest, problems, results.warnings)
        # The results are whole by now, whatever becomes of their report.
        if report:
            add_report(saved, writer)
        return Run(writer.folder)


def _judge(plan: Plan, saved: Run, writer: RunWriter, workers: Workers) -> list[str]:
    """Save what follows from the predictions, and return the checks that did not hold."""
    experiment = plan.experiment
    writer.save_csv("summary", summarise(saved))
    writer.save_csv("comparisons", compare_within(saved))
    saved.findings = gravest_first(saved.findings + audit_scores(saved))
    writer.save_findings(saved.findings)
    if saved.manifest.strict_splits is not None:
        writer.save_csv("inflation", measure_inflation(saved))
    if experiment.permutations:
        writer.save_csv("chance", against_chance(plan, saved, workers))
    writer.save_tables(as_files(run_tables(saved)))
    problems = unmet(saved.summary, experiment.expect) + forbidden(saved.findings, experiment.fail_on)
    if experiment.explain:
        try:
            add_explanations(plan, saved, experiment.explain, writer)
        except UserError as error:
            problems.append(f"explain: {error}")
    return problems


def load(folder: str | PathLike[str] | Run) -> Run:
    """Open a finished run."""
    found = folder if isinstance(folder, Run) else Run(Path(folder))
    if found.manifest.status != "finished":
        raise UserError(f"the run in {folder} has not finished. Give its command again to resume it.")
    return found

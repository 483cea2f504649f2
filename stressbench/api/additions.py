"""What is added to a run's results. lime, matplotlib and jinja2 are imported only when they are asked for."""

from pathlib import Path

from stressbench.config.explaining import Explain
from stressbench.engine.plan import Plan
from stressbench.report.explanation_tables import explanation_tables
from stressbench.report.table import as_files
from stressbench.runs.folder import RunWriter
from stressbench.runs.run import Run


def add_explanations(plan: Plan, run: Run, settings: Explain, writer: RunWriter) -> None:
    from stressbench.evaluation.explain.results import explain_run

    tables = explain_run(plan, run, settings)
    writer.remove_explanations()
    writer.save_details(tables)
    writer.save_tables(as_files(explanation_tables(run)))


def add_report(run: Run, writer: RunWriter, figure_format: str = "svg") -> Path:
    from stressbench.report.pages.page import render
    from stressbench.report.pages.run_page import run_page

    return writer.save_report(render(lambda: run_page(run), figure_format))

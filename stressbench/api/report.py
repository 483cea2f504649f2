"""Write a run's report again, from its folder alone."""

from os import PathLike
from pathlib import Path

from stressbench.errors import UserError, unknown
from stressbench.runs.folder import Report, reopen
from stressbench.runs.reading import load
from stressbench.runs.run import Run

FORMATS = ("svg", "pdf", "png")


def write_report(run: Run | str | PathLike[str], *, figures: str = "svg") -> Path:
    """Write `report.html` and `figures/`, and return the page's path. `figures` adds a format beside SVG."""
    if figures.lower() not in FORMATS:
        raise UserError(unknown("figure format", figures, FORMATS))
    found = load(run)
    with reopen(found) as writer:
        # The folder may have gained explanations since the run was loaded.
        return writer.save_report(run_report(load(writer.folder) if found is run else found, figures.lower()))


def run_report(run: Run, figure_format: str = "svg") -> Report:
    # matplotlib and jinja2 load only where there is a report.
    from stressbench.report.pages.page import render
    from stressbench.report.pages.run_page import run_page

    return render(lambda: run_page(run), figure_format)

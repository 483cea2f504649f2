"""Write a run's report again, from its folder alone."""

from os import PathLike
from pathlib import Path

from stressbench.api.additions import add_report
from stressbench.api.run import load
from stressbench.errors import UserError, unknown
from stressbench.runs.folder import reopen
from stressbench.runs.run import Run

FORMATS = ("svg", "pdf", "png")


def write_report(run: Run | str | PathLike[str], *, figures: str = "svg") -> Path:
    """Write `report.html` and `figures/`, and return the page's path. `figures` adds a format beside SVG."""
    if figures.lower() not in FORMATS:
        raise UserError(unknown("figure format", figures, FORMATS))
    with reopen(load(run)) as writer:
        return add_report(Run(writer.folder), writer, figures.lower())

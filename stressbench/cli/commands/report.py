from pathlib import Path
from typing import Annotated

import typer


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    figures: Annotated[str, typer.Option(metavar="FORMAT", help="Also write the figures as pdf or png.")] = "svg",
) -> None:
    """Write a run's HTML report and figures again. Needs neither the data nor a fit."""
    from stressbench.api.report import write_report
    from stressbench.cli.summaries import show_report

    write_report(run, figures=figures)
    show_report(run)

from pathlib import Path
from typing import Annotated

import typer

from stressbench.cli.commands import NoReport


def command(
    runs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RUN...]", help="Run folders. By default, all in results/."),
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="M", help="Any metric. By default, the first run's first.")
    ] = None,
    test: Annotated[
        str, typer.Option(metavar="T", help="auto fits the split; paired_t and wilcoxon are for matching a paper.")
    ] = "auto",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, results/comparison.")] = None,
    no_report: NoReport = False,
) -> None:
    """Test the differences between models."""
    from stressbench.api.compare import compare_in_full
    from stressbench.cli import terminal
    from stressbench.cli.summaries import show_comparison, show_where
    from stressbench.runs.folder import RESULTS

    out = out or RESULTS / "comparison"
    show_comparison(compare_in_full(*runs or [], metric=metric, test=test, out=out, report=not no_report))
    terminal.out.print()
    show_where(out)

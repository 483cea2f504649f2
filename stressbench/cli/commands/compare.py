from pathlib import Path
from typing import Annotated

import typer

from stressbench.cli import terminal


def command(
    runs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RUN...]", help="Run folders. By default, all in results/."),
    ] = None,
    metric: Annotated[str | None, typer.Option(metavar="M", help="By default, the first run's first.")] = None,
) -> None:
    """Test the differences between models."""
    from stressbench.api.compare import compare
    from stressbench.report.comparison_tables import comparison_table

    terminal.show_table(comparison_table(compare(*runs or [], metric=metric), "Differences between models"))

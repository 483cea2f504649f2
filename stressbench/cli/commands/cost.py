from pathlib import Path
from typing import Annotated

import typer

from stressbench.cli import terminal
from stressbench.cli.commands import Jobs


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    model: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="Only this model; may be repeated. By default, all.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Measure each model's size and speed in Python, ONNX and C."""
    from stressbench.api.cost import cost
    from stressbench.report.cost_tables import cost_table
    from stressbench.runs.reading import load

    terminal.show_table(cost_table(load(run), cost(run, model=model, jobs=jobs)))
    terminal.out.print(f"Results are in {run}: cost.csv, tables/cost.* and figures/cost_*.svg", soft_wrap=True)

from pathlib import Path
from typing import Annotated

import typer

from stressbench.cli import terminal
from stressbench.cli.commands import Jobs


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="A file; for c, a folder or the name of the .c file.")],
    model: Annotated[str | None, typer.Option(metavar="LABEL", help="Needed where the run has several.")] = None,
    format_name: Annotated[
        str | None,
        typer.Option("--format", metavar="F", help="skops, onnx or c. By default, what PATH ends in, or skops."),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Refit a model on all rows, and write it for use elsewhere."""
    from stressbench.api.export import export
    from stressbench.deploy.card_page import summary_lines
    from stressbench.deploy.reference_model import DisagreementError
    from stressbench.report.cost_tables import in_bytes

    try:
        done = export(run, model=model, format=format_name, out=out, jobs=jobs)
    except DisagreementError as error:
        terminal.show_problem(f"Nothing was written: {error}")
        raise typer.Exit(1) from None
    for line in summary_lines(done.card):
        terminal.out.print(line)
    if done.size_bytes is not None:
        terminal.out.print(f"It takes {in_bytes(done.size_bytes)}{', compiled' if done.card.stored_as == 'c' else ''}.")
    terminal.out.print("\nWrote " + "\n      ".join(map(str, done.files)), soft_wrap=True)

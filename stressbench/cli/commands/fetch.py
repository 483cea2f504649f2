from typing import Annotated

import typer

from stressbench.cli import terminal


def command(dataset: Annotated[str, typer.Argument(metavar="DATASET", help="Such as swell.")]) -> None:
    """Download a public dataset ahead of time."""
    from stressbench.api.datasets import fetch

    terminal.out.print(f"The files are in {fetch(dataset)}", soft_wrap=True)

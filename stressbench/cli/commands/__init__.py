"""One module for each command. Each imports the API inside its function, which keeps `--help` quick."""

from typing import Annotated

import typer

Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a config key, as in selector.k=5."),
]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Cores to use. By default, all.")]
NoReport = Annotated[bool, typer.Option("--no-report", help="Write no HTML report and no figures.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Reuse no fit and no cached feature.")]

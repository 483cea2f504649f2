from pathlib import Path
from typing import Annotated

import typer

from stressbench.cli import terminal
from stressbench.cli.commands import Fresh, Overrides


def command(
    config: Annotated[str, typer.Argument(metavar="CONFIG", help="A YAML file, or a bundled config's name.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .parquet file.")],
    overrides: Overrides = None,
    fresh: Fresh = False,
) -> None:
    """Write a config's dataset as a table."""
    from stressbench.api.datasets import features
    from stressbench.config.loading import parse_overrides

    table = features(config, out=out, set=parse_overrides(overrides or []), fresh=fresh)
    terminal.out.print(f"Wrote {len(table):,} rows and {len(table.columns):,} columns to {out}", soft_wrap=True)

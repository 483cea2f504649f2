import shlex
from pathlib import Path
from typing import Annotated

import typer

from stressbench.cli import terminal


def command(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV, TSV, Excel or Parquet file.")],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    subject: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of people's ids.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default, named after the table.")] = None,
) -> None:
    """Write a commented config for your own table."""
    from stressbench.api.init import init

    path = init(table, target=target, subject=subject, sheet=sheet, out=out)
    terminal.out.print(path.read_text(encoding="utf-8"), soft_wrap=True)
    terminal.out.print(f"Wrote {path}. Check it, then: stressbench run {shlex.quote(str(path))}", soft_wrap=True)

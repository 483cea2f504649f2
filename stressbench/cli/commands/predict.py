from pathlib import Path
from typing import Annotated

import typer

from stressbench.cli import terminal
from stressbench.errors import counted


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A skops or onnx file that `export` wrote.")],
    data: Annotated[Path, typer.Argument(metavar="INPUT", help="A table, or a raw recording's file or folder.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .parquet file.")],
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Such as cp1252. By default, detected.")] = None,
) -> None:
    """Label a new table or recording with an exported model."""
    from stressbench.api.predict import predict

    labelled = predict(model, data, out=out, sheet=sheet, encoding=encoding)
    counts = ", ".join(f"{label} ({count:,})" for label, count in labelled["predicted"].value_counts().items())
    terminal.out.print(f"Predicted {counts}.")
    terminal.out.print(f"Wrote {counted(len(labelled), 'row')} to {out}", soft_wrap=True)

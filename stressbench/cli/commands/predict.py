from pathlib import Path
from typing import Annotated

import typer

from stressbench.cli import terminal


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A skops or onnx file that `export` wrote.")],
    data: Annotated[Path, typer.Argument(metavar="INPUT", help="A table, or a raw recording's file or folder.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .parquet file.")],
) -> None:
    """Label a new table or recording with an exported model."""
    from stressbench.api.predict import predict

    labelled = predict(model, data, out=out)
    counts = ", ".join(f"{label} ({count:,})" for label, count in labelled["predicted"].value_counts().items())
    terminal.out.print(f"Predicted {counts}.")
    terminal.out.print(f"Wrote {len(labelled):,} row{'s' * (len(labelled) > 1)} to {out}", soft_wrap=True)

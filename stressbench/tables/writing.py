"""Write a table to a file, whole or not at all."""

import re
from pathlib import Path

import pandas as pd

from stressbench.cache import replacing
from stressbench.errors import UserError

# A spreadsheet would run such a cell as a formula. Cells that begin with the guard itself get one too,
# so that it can be taken off again.
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[+-](?![\d.]+$))")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise UserError(f"cannot write {path}: the name must end in .csv or .parquet.")


def write_table(frame: pd.DataFrame, path: Path) -> None:
    check_suffix(path)
    with replacing(path) as scratch:
        if path.suffix.lower() == ".parquet":
            frame.to_parquet(scratch, index=False)
            return
        text = frame.select_dtypes(["object", "str", "category"])
        guarded = frame.assign(**{name: text[name].map(_guard) for name in text})
        guarded.rename(columns=_guard).to_csv(scratch, index=False, lineterminator="\n")


def _guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """The text of a cell that `write_table` wrote to a CSV file."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell

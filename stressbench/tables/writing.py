"""A table as the bytes of a CSV or Parquet file."""

import io
import re
from pathlib import Path

import pandas as pd

from stressbench.errors import UserError

# A spreadsheet would run such a cell as a formula. Cells that begin with the guard itself get one too,
# so that it can be taken off again.
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[+-](?![\d.]+$))")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise UserError(f"cannot write {path}: the name must end in .csv or .parquet.")


def table_bytes(frame: pd.DataFrame, name: str | Path) -> bytes:
    """The table as a file of this name holds it."""
    check_suffix(Path(name))
    if Path(name).suffix.lower() == ".parquet":
        return frame.to_parquet(index=False)
    text = frame.select_dtypes(["object", "str", "category"])
    guarded = frame.assign(**{name: text[name].map(_guard) for name in text})
    guarded.rename(columns=_guard).to_csv(content := io.BytesIO(), index=False, lineterminator="\n")
    return content.getvalue()


def _guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """The text of a cell that `table_bytes` wrote to a CSV file."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell

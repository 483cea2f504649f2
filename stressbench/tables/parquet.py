"""Read Parquet files, and turn Arrow's types into the numbers, text and times that other tables hold."""

import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd

from stressbench.errors import UserError


def read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow as pa
    from pyarrow import parquet

    try:
        table = parquet.read_table(path)
        if described := table.schema.pandas_metadata:
            # pandas records the names of Arrow types, and cannot read those of nested ones back.
            for column in described["columns"]:
                if column["numpy_type"].endswith("[pyarrow]"):
                    column["numpy_type"] = "object"
            table = table.replace_schema_metadata({"pandas": json.dumps(described)})
        return table.to_pandas()
    except (pa.ArrowException, ValueError, TypeError, OSError) as error:
        raise UserError(f"cannot read {path}: {error}. Copy or write it again.") from error


def plain_cells(cells: pd.Series) -> pd.Series:
    """The column, with decimals as numbers, and with bytes, lists and records as text."""
    if isinstance(cells.dtype, pd.ArrowDtype):
        import pyarrow as pa

        cells = pa.array(cells).to_pandas().set_axis(cells.index)
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.categories.dtype == "object":
        cells = cells.astype(object)
    return cells.map(_plain_cell).infer_objects() if cells.dtype == "object" else cells


def _plain_cell(cell: object) -> object:
    if isinstance(cell, bytes | bytearray):
        # Some writers store Parquet's UTF-8 text without marking it as text. Other bytes must only stay distinct.
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, Decimal):
        return int(cell) if cell.is_finite() and cell == int(cell) else float(cell)
    if isinstance(cell, dict):
        return ", ".join(f"{key}: {_plain_cell(value)}" for key, value in cell.items())
    if isinstance(cell, list | tuple | set | np.ndarray):
        return ", ".join(str(_plain_cell(item)) for item in cell)
    return cell

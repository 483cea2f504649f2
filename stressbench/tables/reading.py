"""Read a table from a file, as people save it."""

import logging
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from stressbench.tables import numbers
from stressbench.tables.delimited import check_ending, split_cells
from stressbench.tables.layout import distinct_names
from stressbench.tables.names import plain
from stressbench.tables.parquet import plain_cells, read_parquet
from stressbench.tables.text import read_text_with_notes, require_file
from stressbench.tables.workbook import read_workbook
from stressbench.tables.writing import unguard

log = logging.getLogger(__name__)

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(
    path: Path, sheet: str | None = None, header: bool = True, ids: Collection[str] = (), encoding: str | None = None
) -> pd.DataFrame:
    """The table, indexed by the row numbers that a spreadsheet would show.

    Only empty cells are missing here: whether `NA` is depends on the rest of its column. Without a
    `header`, every row is data, and the columns are named "0", "1" and so on. The columns in `ids`
    hold names, so `007` stays as it is written. Without an `encoding`, that of a text file is detected.
    What the user should know about the file is logged.
    """
    frame, notes = read_table_with_notes(path, sheet, header, ids, encoding)
    for note in notes:
        log.warning("%s: %s", path.name, note)
    return frame


def read_table_with_notes(
    path: Path, sheet: str | None = None, header: bool = True, ids: Collection[str] = (), encoding: str | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """`read_table` for a caller that shows the notes itself. Each is worded to follow the file's name."""
    require_file(path)
    if path.suffix.lower() == ".parquet":
        frame = read_parquet(path)
        return tidy(frame, path.name).set_axis(pd.RangeIndex(1, len(frame) + 1)), []
    if path.suffix.lower() in WORKBOOKS:
        return _settled(read_workbook(path, sheet, header), path.name, "", ids), []
    text, notes = read_text_with_notes(path, encoding)
    frame = parse_table(text, path.name, header, ids)
    return frame, notes + check_ending(text, frame, path.name)


def parse_table(text: str, name: str, header: bool = True, ids: Collection[str] = ()) -> pd.DataFrame:
    """`read_table` for delimited text."""
    frame, delimiter = split_cells(text, name, header, ids)
    guarded = [column for column in frame.select_dtypes("str") if frame[column].str.startswith("'").any()]
    frame = frame.assign(**{column: frame[column].map(unguard, na_action="ignore") for column in guarded})
    return _settled(frame, name, delimiter, ids)


def tidy(frame: pd.DataFrame, name: str = "the DataFrame") -> pd.DataFrame:
    """Give a frame distinct text for column names, and positions for an index. A named index becomes columns."""
    named = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    frame = frame.set_axis(distinct_names(list(frame.columns)), axis=1)
    # Plain numbers need no work, and assigning thousands of columns is slow.
    others = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O" or isinstance(dtype, pd.ArrowDtype)]
    frame = frame.assign(**{name: plain_cells(frame[name]) for name in others})
    return numbers.settle(frame, name, names=list(frame))


def _settled(frame: pd.DataFrame, file: str, delimiter: str, ids: Collection[str]) -> pd.DataFrame:
    frame = numbers.settle(frame, file, delimiter, [name for name in frame if plain(name) in map(plain, ids)])
    # An empty row turns whole numbers into floats.
    floats = frame.select_dtypes("float")
    whole = [name for name in floats if np.all((floats[name] % 1 == 0) & (floats[name].abs() < 2**53))]
    return frame.astype(dict.fromkeys(whole, "int64"))

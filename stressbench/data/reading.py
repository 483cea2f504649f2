"""Read a table from a file, as people save it."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from stressbench.data import numbers
from stressbench.data.names import find
from stressbench.data.text import read_text, require_file
from stressbench.errors import UserError, listed

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TOP_ROWS = 60  # searched for the header
TOP_CHARACTERS = 30_000  # searched for the separator
DELIMITERS = [",", ";", "\t", "|"]


def read_table(path: Path, sheet: str | None = None, header: bool = True) -> pd.DataFrame:
    """The table, indexed by the row numbers that a spreadsheet would show.

    Only empty cells are missing here: whether `NA` is depends on the rest of its column. Without a
    `header`, every row is data, and the columns are named "0", "1" and so on.
    """
    require_file(path)
    if path.suffix.lower() == ".parquet":
        try:
            frame = tidy(pd.read_parquet(path))
        except (ValueError, OSError) as error:
            raise UserError(f"cannot read {path}: {error}. Copy or write it again.") from error
        return frame.set_axis(frame.index + 1)
    if path.suffix.lower() in WORKBOOKS:
        return _read_workbook(path, sheet, header)
    return parse_table(read_text(path), path.name, header)


def parse_table(text: str, name: str, header: bool = True) -> pd.DataFrame:
    """`read_table` for delimited text."""
    delimiter = _delimiter(text) or ("," if header else None)
    lines = io.StringIO(text[: 100 * TOP_CHARACTERS], newline="")
    try:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if delimiter else map(str.split, lines)
        top = list(islice(rows, TOP_ROWS))
        names, skipped = _header(top, name) if header else ([], 0)

        def read(dtype: str | None) -> pd.DataFrame:
            body = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=delimiter or r"\s+",
                skiprows=skipped,
                names=range(max(map(len, top), default=0) + 1),
                dtype=dtype,
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
            return _name_columns(body.set_axis(body.index + skipped + 1), names, name)

        frame = read(None)
        # Beside decimal commas, a point may separate thousands: every cell has to be seen as it was written.
        if any("," in numbers.decimal_marks(frame[column]) for column in _numbers_in_text(frame)):
            frame = read("str")
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise UserError(f"{name} is no regular table: {cause}. Look there for a stray quote or separator.") from error
    return _settle_numbers(frame, name)


def _delimiter(text: str) -> str:
    from clevercsv import Detector

    sample = text if len(text) <= TOP_CHARACTERS else text[: text.find("\n", TOP_CHARACTERS) + 1 or TOP_CHARACTERS]
    dialect = Detector().detect(sample, delimiters=DELIMITERS)
    return dialect.delimiter if dialect else ","


def _read_workbook(path: Path, sheet: str | None, header: bool) -> pd.DataFrame:
    try:
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, engine="calamine", dtype=object, keep_default_na=False, na_values=[""]
        )
    except Exception as error:  # calamine's errors share no narrower base
        raise UserError(f"cannot read {path}: {error}. Save it again, without a password.") from error
    tables = [name for name, grid in sheets.items() if min(grid.shape) > 1] or list(sheets)[:1]
    if sheet is None and len(tables) > 1:
        raise UserError(f"{path.name} has the sheets {listed(tables)}. Say which, as in `sheet: {tables[0]}`.")
    grid = sheets[tables[0] if sheet is None else list(sheets)[find("sheet", sheet, list(sheets))]]
    top = grid.head(TOP_ROWS).fillna("").astype(str).to_numpy().tolist()
    names, skipped = _header(top, path.name) if header else ([], 0)
    frame = _name_columns(grid.set_axis(grid.index + 1).iloc[skipped:], names, path.name).infer_objects()
    return _settle_numbers(frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "object"], "str")), path.name)


def _header(top: Sequence[Sequence[str]], name: str) -> tuple[list[str], int]:
    """The column names, and how many rows they and any titles above them take."""
    rows = [(number, cells) for number, row in enumerate(top) if (cells := [cell for cell in row if cell.strip()])]
    if not rows:
        raise UserError(f"{name} is empty. Check that it was saved whole.")
    width = Counter(len(cells) for _, cells in rows[len(rows) // 2 :]).most_common(1)[0][0]
    for (number, cells), (_, below) in zip(rows, [*rows[1:], (0, [])], strict=True):
        is_above_the_header = len(below) > len(cells) and not any(map(numbers.is_number, below))
        if 2 * len(cells) > width and not is_above_the_header:
            return [" ".join(cell.split()) for cell in top[number]], number + 1
    raise UserError(f"{name} has no row of column names. Add one above the data.")


def _name_columns(body: pd.DataFrame, names: list[str], file: str) -> pd.DataFrame:
    """Drop empty rows, unnamed empty columns, and repeats of the header."""
    filled = body.notna()
    if names:
        overflowing = filled.iloc[:, len(names) :].any(axis=1)
        if overflowing.any():
            raise UserError(
                f"{file}, row {overflowing.idxmax()}: more cells than the {len(names)} that the header names. "
                "Put quotes around cells that hold the separator, or name the extra columns."
            )
        repeats_header = body[body.columns[len(names) - 1]].isin([names[-1]]) & body[0].isin([names[0]])
        filled[repeats_header] = False
    labels = dict(enumerate(names))
    columns = [column for column, used in filled.any().items() if used or labels.get(column)]
    body = body.loc[filled.any(axis=1), columns]
    given = [labels[column] or f"Unnamed: {column}" for column in columns] if names else range(len(columns))
    return body.set_axis(_distinct(given), axis=1)


def _distinct(names: Sequence[object]) -> list[str]:
    """Number repeated names: `sr`, `sr.1`."""
    distinct: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for name in (" ".join(str(name).split()) for name in names):
        while (candidate := f"{name}.{repeats[name]}" if repeats[name] else name) in distinct:
            repeats[name] += 1
        distinct[candidate] = None
    return list(distinct)


def _numbers_in_text(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.select_dtypes("str") if numbers.looks_numeric(frame[name])]


def _settle_numbers(frame: pd.DataFrame, file: str) -> pd.DataFrame:
    written = _numbers_in_text(frame)
    marks = set().union(*(numbers.decimal_marks(frame[name]) for name in written))
    if not marks and any((frame[name] % 1 > 0).any() for name in frame.select_dtypes("float")):
        marks = {"."}
    for name in written:
        frame[name] = numbers.to_plain_numbers(frame[name], marks, file)
    # An empty row turns whole numbers into floats.
    floats = frame.select_dtypes("float")
    whole = [name for name in floats if np.all((floats[name] % 1 == 0) & (floats[name].abs() < 2**53))]
    return frame.astype(dict.fromkeys(whole, "int64"))


def tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """Give a frame distinct text for column names, and positions for an index. A named index becomes columns."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    return frame.set_axis(_distinct(list(frame.columns)), axis=1)

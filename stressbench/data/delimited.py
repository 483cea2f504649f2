"""Split delimited text into a table."""

import csv
import io
import warnings
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
import pandas as pd

from stressbench.data import numbers
from stressbench.data.layout import TOP_ROWS, find_header, name_columns
from stressbench.data.names import plain
from stressbench.errors import UserError

DELIMITERS = [",", ";", "\t", "|"]
SAMPLED_LINES = 40  # searched for the delimiter
MOST_TOP_CHARACTERS = 3_000_000
# Some programs leave out every row's last empty cells. Only a few short rows are a sign of damage.
MOST_DAMAGED_SHARE = 0.02


def split_cells(text: str, file: str, header: bool, as_text: Collection[str]) -> tuple[pd.DataFrame, str]:
    """The table and its delimiter. Numbers that pandas cannot be trusted with are left as text."""
    try:
        delimiter = _delimiter(text[:MOST_TOP_CHARACTERS])
        top = list(islice(_rows(text[:MOST_TOP_CHARACTERS], delimiter), TOP_ROWS))
        names, skipped = find_header(top, file) if header else ([], 0)

        def read(dtype: str | dict[int, str]) -> pd.DataFrame:
            body = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=delimiter,
                skiprows=skipped,
                names=range(max(map(len, top), default=0) + 1),
                dtype=dtype,
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
            )
            # A long file is read in chunks, which may disagree on a column's type.
            body = body.astype(dict.fromkeys(body.columns[body.dtypes == "object"], "str"))
            return name_columns(body.set_axis(body.index + skipped + 1), names, file)

        chosen = {position: "str" for position, name in enumerate(names) if plain(name) in map(plain, as_text)}
        # Beside semicolons or decimal commas, a point may separate thousands.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = read("str" if delimiter == ";" else chosen)
        if delimiter != ";" and numbers.has_decimal_commas(frame):
            frame = read("str")
        if names:
            _refuse_swallowed_rows(frame, delimiter, file)
            _refuse_short_rows(frame, text, delimiter, len(names), file)
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise UserError(f"{file} is no regular table: {cause}. Look there for a stray quote or separator.") from error
    return frame, delimiter


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    # StringIO would hold four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _delimiter(text: str) -> str:
    from clevercsv import Detector

    lines = text.splitlines(keepends=True)[:SAMPLED_LINES]
    dialect = Detector().detect("".join(lines), delimiters=DELIMITERS)
    if dialect and dialect.delimiter:
        return dialect.delimiter
    # Spaces also stand inside names and timestamps, so they come last, and only in even columns.
    widths = {len(line.split()) for line in lines if line.strip()}
    return " " if len(widths) == 1 and widths != {1} else ","


def _refuse_swallowed_rows(frame: pd.DataFrame, delimiter: str, file: str) -> None:
    for name in frame.select_dtypes("str"):
        for row, cell in frame[name][frame[name].str.contains("\n", regex=False)].items():
            inner_lines = cell.splitlines()[1:-1]
            if inner_lines and all(line.count(delimiter) >= len(frame.columns) - 1 for line in inner_lines):
                raise UserError(
                    f"{file}, row {row}: a quote in column {name!r} is closed only {len(inner_lines) + 1} rows "
                    "later, and swallows the rows between. Remove the stray quote."
                )


def _refuse_short_rows(frame: pd.DataFrame, text: str, delimiter: str, width: int, file: str) -> None:
    suspects = frame.index[frame.iloc[:, -1].isna()] if len(frame.columns) else frame.index[:0]
    if suspects.empty:
        return
    lengths = np.fromiter(map(len, _rows(text, delimiter)), dtype=np.int32)
    suspects = suspects[suspects <= len(lengths)]
    counts = lengths[suspects - 1]
    # A row of half the width or less is a note below the table.
    short = np.flatnonzero((width / 2 < counts) & (counts < len(frame.columns)))
    if 0 < len(short) <= max(1, MOST_DAMAGED_SHARE * len(frame)):
        row, count = suspects[short[0]], counts[short[0]]
        raise UserError(f"{file}, row {row}: {count} cells, where the header names {width}. Add the missing ones.")

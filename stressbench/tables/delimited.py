"""Split delimited text into a table."""

import csv
import io
import warnings
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
import pandas as pd

from stressbench.errors import UserError
from stressbench.tables import numbers
from stressbench.tables.layout import TOP_ROWS, find_header, name_columns
from stressbench.tables.names import plain

DELIMITERS = [",", ";", "\t", "|"]
SAMPLED_LINES = 40  # searched for the delimiter
MOST_TOP_CHARACTERS = 3_000_000
# Some programs leave out every row's last empty cells. Only a few short rows are a sign of damage.
MOST_DAMAGED_SHARE = 0.02
MOST_CATEGORIES = 200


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
        raise UserError(
            f"{file} is not a regular table: {cause}. Look there for a stray quote or separator, or a cut-off end."
        ) from error
    return frame, delimiter


def check_ending(text: str, frame: pd.DataFrame, file: str) -> list[str]:
    """Refuse a file that was clearly cut off in its last row, and give a note where it may have been.

    Whole files may also lack a final line break, so the last cell is compared with the rest of its column.
    """
    last_line = text[max(text.rfind("\n"), text.rfind("\r")) + 1 :]
    if frame.empty or not last_line.strip("".join([" ", *DELIMITERS])):
        return []
    name = frame.iloc[-1].last_valid_index()
    written, counts = frame[name].iloc[-1], frame[name].iloc[:-1].value_counts()
    if len(counts) <= MOST_CATEGORIES:
        cell, uses = plain(written), counts.groupby(counts.index.map(plain)).sum()
        longer = [word for word in uses.index if word.startswith(cell) and word != cell]
        repeated = [word for word in longer if uses[word] > 1]
        # A number proves nothing: 7 is as good a value as 72.
        if repeated and cell not in uses and not numbers.is_number(cell):
            raise UserError(
                f"{file}, row {frame.index[-1]}: the file seems cut off, as it ends with {str(written)!r}, the start "
                f"of {repeated[0]!r} in column {name!r}. Copy it again, or end it with a line break if it is whole."
            )
        if cell in uses and not longer and name == frame.columns[-1]:
            return []
    return ["no line break ends the last row, so it may be cut off. Check that row, and add a line break."]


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
        raise UserError(
            f"{file}, row {row}: {count} cells, where the header names {width}. "
            "Add the missing ones, or copy the file again if it was cut off."
        )

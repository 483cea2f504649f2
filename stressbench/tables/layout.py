"""Find the table in a grid of cells: its header, and the rows and columns that hold data."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from stressbench.errors import UserError
from stressbench.tables.numbers import is_number

TOP_ROWS = 60  # searched for the header


def find_header(top: Sequence[Sequence[str]], file: str) -> tuple[list[str], int]:
    """The column names, and how many rows stand above the data."""
    filled = {number: cells for number, row in enumerate(top) if (cells := [cell for cell in row if cell.strip()])}
    if not filled:
        raise UserError(f"{file} is empty. Check that it was saved whole.")
    width = Counter(map(len, list(filled.values())[len(filled) // 2 :])).most_common(1)[0][0]
    wide = [number for number, cells in filled.items() if 2 * len(cells) > width]
    header = wide[0]
    for below in wide[1:]:
        # pandas leaves the name of its index empty.
        is_lesser = len(filled[header]) + (not top[header][0]) < len(filled[below]) or filled[header][0].startswith(
            "# "
        )
        if not is_lesser or any(map(is_number, filled[below])):
            break
        header = below
    names, body = [" ".join(cell.split()) for cell in top[header]], top[header + 1 :]
    # R writes row numbers without a name above them.
    if len(body) > 2 and all(len(row) == len(names) + 1 and row[0] == str(n) for n, row in enumerate(body, 1)):
        names.insert(0, "")
    # Qualtrics adds the questions' wording, and a row of its own ids.
    is_qualtrics = len(body) > 1 and any(cell.startswith('{"ImportId"') for cell in body[1])
    return names, header + (3 if is_qualtrics else 1)


def name_columns(body: pd.DataFrame, names: list[str], file: str) -> pd.DataFrame:
    """Drop empty rows, unnamed empty columns, and repeats of the header."""
    filled = body.notna()
    if names:
        overflowing = filled.iloc[:, len(names) :].any(axis=1)
        if overflowing.any():
            raise UserError(
                f"{file}, row {overflowing.idxmax()}: more cells than the {len(names)} that the header names. "
                "Put quotes around cells that hold the separator, or name the extra columns."
            )
        filled[body[0].isin(names[:1]) & body[len(names) - 1].isin(names[-1:])] = False
    labels = dict(enumerate(names))
    columns = [column for column, used in filled.any().items() if used or labels.get(column)]
    given = [labels[column] or f"Unnamed: {column}" for column in columns] if names else range(len(columns))
    return body.loc[filled.any(axis=1), columns].set_axis(distinct_names(given), axis=1)


def distinct_names(names: Sequence[object]) -> list[str]:
    """Number repeated names: `sr`, `sr.1`."""
    distinct: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for name in (" ".join(str(name).split()) for name in names):
        while (candidate := f"{name}.{repeats[name]}" if repeats[name] else name) in distinct:
            repeats[name] += 1
        distinct[candidate] = None
    return list(distinct)

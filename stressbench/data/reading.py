"""Read a table from a file."""

from pathlib import Path

import pandas as pd

from stressbench.errors import UserError, unknown

FIRST_DATA_ROW = 2


def read_table(path: Path) -> pd.DataFrame:
    """The table, indexed by the row numbers that a spreadsheet would show.

    Only empty cells are missing here. Whether `NA` is depends on the rest of its column.
    """
    if not path.is_file():
        neighbours = [file.name for file in path.parent.glob(f"*{path.suffix}")]
        hint = unknown("file", path.name, neighbours).partition(". ")[2] if neighbours else "Check the path."
        raise UserError(f"there is no file {path}. {hint}")
    try:
        if path.suffix.lower() == ".parquet":
            frame = pd.read_parquet(path)
        else:
            frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    except (ValueError, OSError) as error:
        raise UserError(f"cannot read {path}: {error}. Save it as a UTF-8 CSV file or as Parquet.") from error
    frame = tidy(frame)
    frame.index += FIRST_DATA_ROW
    return frame


def tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """Give a frame text for column names, and positions for an index. A named index becomes columns."""
    frame = frame.reset_index(drop=not any(frame.index.names))
    frame = frame.rename(columns=lambda name: str(name).strip())
    if frame.columns.has_duplicates:
        raise UserError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}. Rename one.")
    return frame

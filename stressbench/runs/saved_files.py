"""Read single files of a run folder, and say which one is damaged."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from stressbench.engine.results import Results
from stressbench.errors import UserError
from stressbench.runs.names import CONFIG, PREDICTIONS

T = TypeVar("T")


def read_saved(path: Path, read: Callable[[Path], T]) -> T:
    fix = f"Restore it, or run the folder's {CONFIG} again: finished fits are reused."
    if not path.is_file():
        raise UserError(f"{path} is missing. {fix}")
    try:
        return read(path)
    except (PermissionError, UserError):
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OSError) as error:
        raise UserError(f"{path} is damaged, or not as stressbench wrote it. {fix}") from error


def with_predictions(folder: Path, results: Results) -> Results:
    """The results with the saved predictions, which must be those of its folds."""

    def read(path: Path) -> Results:
        table = pd.read_parquet(path, read_dictionary=["model", "split", "subject", "true", "predicted"])
        found = replace(results, prediction_table=table)
        if any(len(found.held_out[key].row) != own["n_test"].sum() for key, own in found.folds_of.items()):
            raise ValueError("rows are missing")
        return found

    return read_saved(folder / PREDICTIONS, read)

"""Label new data with an exported model."""

from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from stressbench.deploy.exported import ExportedModel, NewData
from stressbench.errors import UserError
from stressbench.tables.writing import check_suffix, write_table


def load_model(path: str | PathLike[str]) -> ExportedModel:
    """Open a `skops` or `onnx` export, to call its `predict` many times or to read its `card`. No pickle runs."""
    return ExportedModel.open(Path(path))


def predict(
    model: str | PathLike[str] | ExportedModel, data: NewData, *, out: str | PathLike[str] | None = None
) -> pd.DataFrame:
    """Label a DataFrame, a table's file or a raw recording. `out` is a CSV or Parquet file.

    The result has every row of a table, or every window of a recording, and the column `predicted`.
    """
    if out is not None:
        _check_out(Path(out), [Path(given) for given in (model, data) if isinstance(given, str | PathLike)])
    labelled = (model if isinstance(model, ExportedModel) else load_model(model)).predict(data)
    if out is not None:
        write_table(labelled, Path(out))
    return labelled


def _check_out(out: Path, read: list[Path]) -> None:
    check_suffix(out)
    if out.is_dir():
        raise UserError(f"{out} is a folder. Name a file with --out.")
    if out.is_file() and not _holds_predictions(out):
        raise UserError(f"{out} exists, and holds no earlier predictions. Write to another file.")
    if any(out.resolve() == path.resolve() for path in read):
        raise UserError(f"{out} is the file to read. Write to another.")


def _holds_predictions(path: Path) -> bool:
    """Whether it is empty or ends as ours do. One with columns added since is kept, and so is a run's."""
    if not path.stat().st_size:
        return True
    try:
        names = pq.read_schema(path).names if path.suffix.lower() == ".parquet" else list(pd.read_csv(path, nrows=0))
        after = names[names.index("predicted") + 1 :]
    except ValueError:
        return False
    return all(name.startswith("p_") for name in after) and not {"fold", "true"} <= set(names)

"""Start a study from a table."""

import os
from pathlib import Path

from stressbench.config.starter import starter_config
from stressbench.errors import UserError
from stressbench.files import write_whole


def init(
    table: str | os.PathLike[str],
    *,
    target: str,
    subject: str | None = None,
    sheet: str | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Path:
    """Write a commented config that runs as it is, and return its path. By default it is named after the table."""
    table = Path(table)
    path = Path(out or f"{table.name.partition('.')[0] or 'study'}.yaml")
    if path.exists():
        raise UserError(f"{path} exists already. Name another file with --out.")
    given = {key: value for key, value in {"target": target, "subject": subject, "sheet": sheet}.items() if value}
    relative = Path(os.path.relpath(table.resolve(), path.resolve().parent)).as_posix()
    text = starter_config(table, relative, given)
    write_whole(path, text.encode())
    return path

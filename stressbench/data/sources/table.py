"""A user's own table."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import InstanceOf, PositiveFloat, SerializerFunctionWrapHandler, field_serializer
from pydantic.json_schema import SkipJsonSchema

from stressbench.cache import Cache
from stressbench.data.dataset import About
from stressbench.data.raw import Origin, RawTable
from stressbench.data.reading import read_table, tidy
from stressbench.data.source import Source, datasets
from stressbench.errors import UserError, listed, under
from stressbench.settings import ConfigPath, Name, Settings

#: The name under which a run folder keeps a table that came from Python.
SAVED_FRAME = "dataset.parquet"


class TrainAndTest(Settings):
    train: ConfigPath
    test: ConfigPath


@datasets.register("table")
class Table(Source):
    """A CSV or Parquet file with one row for each window, night or person."""

    example = {"path": "windows.csv", "target": "condition"}

    path: ConfigPath | TrainAndTest | Annotated[InstanceOf[pd.DataFrame], SkipJsonSchema()]
    """The file, relative to the config; `{train: a.csv, test: b.csv}` for the `predefined` split."""
    target: Name
    """The column to predict."""
    subject: Name | None = None
    """The column that says whose row it is. `null` says that there is none."""
    time: Name | None = None
    """The column of seconds or timestamps."""
    window: PositiveFloat | None = None
    """The seconds of signal behind each row. It sets the gap between blocks of time."""

    @field_serializer("path", mode="wrap")
    def _name_the_saved_frame(self, path: Any, serialize: SerializerFunctionWrapHandler) -> Any:
        return SAVED_FRAME if isinstance(path, pd.DataFrame) else serialize(path)

    def paths(self) -> list[Path]:
        if isinstance(self.path, TrainAndTest):
            return [self.path.train, self.path.test]
        return [self.path] if isinstance(self.path, Path) else []

    def read(self, cache: Cache) -> RawTable:
        with under("path"):
            table = self._read_rows()
        roles = {"target": self.target, "subject": self.subject, "time": self.time}
        found: dict[str, Any] = {role: name and table.column(name, role) for role, name in roles.items()}
        for role in ("subject", "time"):
            if found[role] == found["target"]:
                raise UserError(f"{found[role]!r} is already the target. Name another column.", at=(role,))
        return replace(table, **found, window=self.window, subject_settled="subject" in self.model_fields_set)

    def _read_rows(self) -> RawTable:
        if isinstance(self.path, pd.DataFrame):
            return RawTable(About("the DataFrame"), tidy(self.path), self.target)
        paths = self.paths()
        frames = [read_table(path) for path in paths]
        if unmatched := frames[0].columns.symmetric_difference(frames[-1].columns).tolist():
            raise UserError(f"only one of the two files has {listed(unmatched)}. Give both the same columns.")
        joined = pd.concat(frames, ignore_index=True)
        return RawTable(
            About(" and ".join(path.name for path in paths)),
            joined,
            self.target,
            origins=tuple(Origin(p.name, frame.index.to_numpy()) for p, frame in zip(paths, frames, strict=True)),
            given_test=np.arange(len(joined)) >= len(frames[0]) if len(frames) > 1 else None,
        )

"""An exported model, opened to label new data."""

import logging
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from stressbench.arrays import Labels
from stressbench.components.models import Prediction
from stressbench.components.smoothing import trailing_mean
from stressbench.datasets.dataset import Coded
from stressbench.deploy.card import Card, Smoothing, read_card
from stressbench.deploy.files import find_card
from stressbench.deploy.formats import Format
from stressbench.deploy.inputs import column_named, read_inputs
from stressbench.deploy.pipeline import probes
from stressbench.deploy.windowing import windows_of
from stressbench.errors import UserError, listed
from stressbench.tables import cells
from stressbench.tables.datetimes import Place
from stressbench.tables.reading import read_table, tidy
from stressbench.tables.text import require_file

log = logging.getLogger(__name__)

#: A table, or the path of a table or of a raw recording.
NewData: TypeAlias = pd.DataFrame | str | PathLike[str]

# Another processor may round a probe that lies on a boundary to its other side.
MOST_PROBES_CHANGED = 1


@dataclass(frozen=True, eq=False)
class ExportedModel:
    card: Card
    converted: Format

    @classmethod
    def open(cls, path: Path) -> Self:
        _refuse_c(path)
        if path.is_dir():
            raise UserError(f"{path} is a folder. Name a model's file, which `stressbench export` makes from a run.")
        require_file(path)
        found = find_card(path)
        if found is None:
            raise UserError(f"{path} is damaged, or is no model. Name a file that `stressbench export` wrote.")
        stored_as, text = found
        card = read_card(text, path)
        try:
            converted = stored_as(card, path.read_bytes())
            changed = (converted.predict(probes(card)).labels != card.probe_labels).sum()
        except Exception as error:  # a damaged file can fail anywhere in the library that reads it
            raise UserError(f"cannot open {path}: {str(error).rstrip('.')}. Export the model again.") from error
        if changed > MOST_PROBES_CHANGED:
            versions = ", ".join(f"{name} {card.versions.get(name)}" for name in ("scikit-learn", *stored_as.libraries))
            raise UserError(f"{path} no longer labels its test rows as it did. Install {versions}, or export it again.")
        return cls(card, converted)

    def predict(self, data: NewData) -> pd.DataFrame:
        """Every row of a table with its own columns, or every window of a recording with its `time`.

        `predicted` follows, and then `p_CLASS` for each class where the model gives probabilities.
        """
        if isinstance(data, pd.DataFrame):
            frame = tidy(data)
            said = self._label(frame, "the DataFrame", lambda row: f"row {row} of the DataFrame")
            return _joined(data, said)
        path = Path(data)
        frame = self._as_table(path)
        if frame is not None:
            said = self._label(frame, path.name, lambda row: f"{path.name}, row {row}")
            return _joined(frame.reset_index(drop=True), said)
        windows = self._windows(path)
        ends = windows["time"]
        said = self._label(windows, path.name, lambda row: f"the window to {ends[row]:g} s", is_one_person=True)
        return _joined(windows[["time"]], said)

    def _windows(self, path: Path) -> pd.DataFrame:
        assert self.card.windowing is not None
        needed = [source.column for source in self.card.inputs]
        try:
            windows = windows_of(self.card.windowing, path)
        except UserError as error:
            if path.is_dir():
                raise
            problem = f"{path.name} is no table with the columns {listed(dict.fromkeys(needed))}."
            raise UserError(f"{problem}\nNor is it a raw recording like those in training: {error}") from None
        if lacking := [name for name in needed if name not in windows]:
            raise UserError(f"{path} lacks the signals for {listed(lacking)}. Use a model trained without them.")
        return windows

    def _as_table(self, path: Path) -> pd.DataFrame | None:
        """None where it is a raw recording."""
        is_folder = path.is_dir() or path.suffix.lower() == ".zip"
        if self.card.windowing is None:
            if path.is_dir():
                raise UserError(f"{path} is a folder, and this model learnt from a table. Name a table's file.")
            return read_table(path)
        if is_folder:
            return None
        require_file(path)
        try:
            frame = read_table(path)
        except UserError:
            return None
        return frame if any(column_named(source.column, frame) is not None for source in self.card.inputs) else None

    def _label(self, frame: pd.DataFrame, origin: str, place: Place, is_one_person: bool = False) -> pd.DataFrame:
        card = self.card
        if not len(frame):
            raise UserError(f"{origin} has no rows. Check that it was saved whole.")
        if card.training.simulated:
            log.warning("This model learnt from simulated data, and says nothing about real people.")
        said = self.converted.predict(read_inputs(card, frame, origin, place))
        if card.smoothing:
            shares = np.eye(len(card.classes))[said.labels] if said.probabilities is None else said.probabilities
            time, series = _clocks(card.smoothing, frame, origin, place, is_one_person)
            said = Prediction.from_probabilities(trailing_mean(shares, time, series, card.smoothing.seconds))
        labelled = {"predicted": Coded(said.labels, tuple(card.classes)).decode(said.labels)}
        if said.probabilities is not None:
            labelled |= {f"p_{name}": shares for name, shares in zip(card.classes, said.probabilities.T, strict=True)}
        return pd.DataFrame(labelled)


def _refuse_c(path: Path) -> None:
    if path.suffix in (".c", ".h") or (path / "model.c").is_file():
        raise UserError(
            f"{path} is C, and opening a model never runs its code. Compile the example program beside it, "
            "or export the model again with --format onnx or skops."
        )


def _clocks(
    smoothing: Smoothing, frame: pd.DataFrame, origin: str, place: Place, is_one_person: bool
) -> tuple[np.ndarray, Labels]:
    """Each row's time, and a number for its person and visit."""
    why = f"The model averages each person's last {smoothing.seconds:g} s"
    column = column_named(smoothing.time, frame)
    if column is None:
        raise UserError(f"{origin} lacks {smoothing.time!r}. {why}, so add that column.")
    time, series = cells.as_seconds(column, place), np.zeros(len(frame), dtype=np.intp)
    for name in [] if is_one_person else smoothing.series:
        column = column_named(name, frame)
        if column is None:
            raise UserError(f"{origin} lacks {name!r}. {why}, so add that column, even for one person.")
        coded = cells.as_coded(column)
        if (coded.codes < 0).any():
            raise UserError(f"{place(frame.index[coded.codes.argmin()])}: {name!r} is empty. {why}, so fill it in.")
        series = series * len(coded.names) + coded.codes
    return time, series


def _joined(given: pd.DataFrame, said: pd.DataFrame) -> pd.DataFrame:
    """A column of the user's that has one of our names is kept, as `NAME_input`."""
    names: dict[str, str] = {}
    for name in said.columns.intersection(given.columns):
        names[name] = f"{name}_input"
        while names[name] in given:
            names[name] += "_input"
    return pd.concat([given.rename(columns=names), said.set_axis(given.index)], axis="columns")

"""A raw recording to rows, through the code that made the training rows."""

from pathlib import Path

import numpy as np
import pandas as pd

from stressbench.arrays import Vector
from stressbench.datasets.rr_series import TARGET, WINDOW_S, Phase, RRSeries, window_frame
from stressbench.datasets.source import Source
from stressbench.datasets.sources.combined import Combined
from stressbench.datasets.sources.simulated import RATE_HZ, Simulated
from stressbench.datasets.sources.swell import Swell
from stressbench.deploy.card import Windowing
from stressbench.errors import UserError
from stressbench.recordings.pipeline import Pipeline
from stressbench.recordings.readers.timestamped import Columns
from stressbench.tables.reading import read_table

SIGNALS, SWELL = "signals", "swell"


class _StoredExtraction(Pipeline):
    columns: Columns | None = None

    def layout(self) -> Columns | None:
        return self.columns


def windowing_of(source: Source) -> Windowing | None:
    """None for a table, and for combined datasets that are not all windowed alike."""
    if isinstance(source, Combined):
        first, *others = map(windowing_of, source.datasets.values())
        return first if all(other == first for other in others) else None
    if isinstance(source, Pipeline):
        return Windowing(
            recipe=SIGNALS, settings=source.model_dump(mode="json", include={*_StoredExtraction.model_fields})
        )
    if isinstance(source, Swell | Simulated):
        step = source.step if isinstance(source, Simulated) else 1 / RATE_HZ
        return Windowing(recipe=SWELL, settings={"window": WINDOW_S, "step": step})
    return None


def windows_of(windowing: Windowing, path: Path) -> pd.DataFrame:
    """Every window, with its end as `time`."""
    if windowing.recipe == SIGNALS:
        windows = _StoredExtraction.model_validate(windowing.settings).windows_of(path)
    else:
        series = RRSeries("", *_evenly_sampled(path), [Phase("any", -np.inf, np.inf)])
        windows = window_frame([series], round(windowing.settings["step"] * RATE_HZ)).drop(columns=["subject", TARGET])
    if windows.empty:
        raise UserError(f"{path} has no window after the rest period that normalising needs. Record for longer.")
    return windows


def _evenly_sampled(path: Path) -> tuple[Vector, Vector]:
    # How SWELL's beats were interpolated is not published, and several of its features depend on that.
    table = read_table(path, header=False).apply(pd.to_numeric, errors="coerce") if path.is_file() else pd.DataFrame()
    table = table.iloc[1:] if len(table) and table.iloc[0].isna().all() else table
    values = table.to_numpy(dtype=float)
    is_pairs = values.shape[1] == 2 and np.isfinite(values).all()
    if not is_pairs or not np.allclose(np.diff(values[:, 0]), 1 / RATE_HZ, rtol=0.01):
        raise UserError(
            f"{path} is no RR series like SWELL's: two columns, seconds and milliseconds, at {RATE_HZ} Hz. "
            "For beat-to-beat files, train on a dataset of `type: recordings`."
        )
    if len(values) < WINDOW_S * RATE_HZ:
        raise UserError(
            f"{path} lasts {len(values) / RATE_HZ:g} s, and a window takes {WINDOW_S:g} s. Record for longer."
        )
    return values[:, 0], values[:, 1]

"""What counts as one independent observation of a split."""

from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Rows, Vector
from stressbench.engine.results import COPIES, TIMELINE, HeldOut, Results

#: From the most cautious to the least.
Independent: TypeAlias = Literal["groups", "subjects", "blocks of time", "blocks of rows", "distinct rows", "rows"]

BLOCKS = 10


def independent_units(results: Results, split: str, held_out: HeldOut, has_overlap: bool) -> tuple[Independent, Labels]:
    """Their kind, and a number from 0 for each prediction."""
    kind, units = _units(results, split, held_out, has_overlap)
    return kind, (np.cumsum(np.bincount(units) > 0) - 1)[units]


def _units(results: Results, split: str, held_out: HeldOut, has_overlap: bool) -> tuple[Independent, Labels]:
    data = results.manifest.dataset
    if by := results.manifest.splits[split].by:
        return "groups", pd.factorize(results.covariate(by)[held_out.row], use_na_sentinel=False)[0]
    if held_out.subject is not None and 1 < len(data.subjects or ()) < data.n_rows:
        return "subjects", held_out.subject
    if (timeline := results.detail(TIMELINE)) is not None:
        return "blocks of time", _blocks(timeline["position"].to_numpy()[held_out.row])
    if held_out.time is not None and len(data.subjects or ()) < 2:
        return "blocks of time", _blocks(held_out.time)
    if has_overlap:
        return "blocks of rows", _blocks(held_out.row)
    if (copies := results.detail(COPIES)) is not None:
        return "distinct rows", copies["pattern"].to_numpy()[held_out.row]
    return "rows", held_out.row


def _blocks(positions: Vector | Rows) -> Labels:
    distinct, places = np.unique(positions, return_inverse=True)
    return places * BLOCKS // len(distinct)

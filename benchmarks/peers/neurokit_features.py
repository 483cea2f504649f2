"""Window features like ours, the usual way with NeuroKit2: process each signal once, then analyse each window."""

import warnings
from pathlib import Path

import neurokit2 as nk
import numpy as np
import pandas as pd

FEWEST_BEATS = 20


def hrv(intervals_ms: np.ndarray) -> dict[str, float]:
    """Only the measures that we have too: `nk.hrv` computes dozens of further entropies, and is far slower."""
    if len(intervals_ms) < FEWEST_BEATS:
        return {}
    beats = {"RRI": intervals_ms, "RRI_Time": np.cumsum(intervals_ms) / 1000}
    with warnings.catch_warnings(action="ignore"):
        found = {**nk.hrv_time(beats).iloc[0], **nk.hrv_frequency(beats, normalize=False, interpolation_rate=4).iloc[0]}
        found["SampEn"] = nk.entropy_sample(intervals_ms, dimension=2, tolerance=0.2 * intervals_ms.std(ddof=1))[0]
        found["DFA"] = nk.fractal_dfa(intervals_ms, scale=range(4, 13))[0]
    return found


def wrist_features(folder: Path, window: int, step: int) -> pd.DataFrame:
    eda, bvp, temp = (pd.read_csv(folder / f"{name}.csv", header=1).iloc[:, 0] for name in ("EDA", "BVP", "TEMP"))
    rows = {}
    with warnings.catch_warnings(action="ignore"):
        skin, _ = nk.eda_process(eda, sampling_rate=4)
        pulse, found = nk.ppg_process(bvp, sampling_rate=64)
        peaks = found["PPG_Peaks"] / 64
        for end in range(window, len(eda) // 4 + 1, step):
            slow, fast = slice(4 * (end - window), 4 * end), slice(64 * (end - window), 64 * end)
            rows[end] = {
                **hrv(1000 * np.diff(peaks[(peaks >= end - window) & (peaks < end)])),
                "tonic": skin["EDA_Tonic"][slow].mean(),
                "phasic": skin["EDA_Phasic"][slow].std(),
                "responses": skin["SCR_Peaks"][slow].sum(),
                "amplitude": skin["SCR_Amplitude"][slow].sum(),
                "quality": pulse["PPG_Quality"][fast].mean(),
                "temperature": temp[slow].mean(),
            }
    return pd.DataFrame.from_dict(rows, orient="index")

"""Features of raw recordings, beside NeuroKit2, and the memory that a whole day takes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Ratio, Timing, call, command, median_of
from benchmarks.peers import neurokit_features
from stressbench.config.document import to_yaml
from stressbench.datasets.sources.wesad import Wesad
from stressbench.recordings.pipeline import Pipeline
from stressbench.signals.recording import RATES_HZ, Beats, Recording, Windows

PEER_WINDOWS = 200
DAY_S = 86_400


def ratios(scratch: Path) -> Iterator[Ratio]:
    source = Wesad()
    folders = [visit.path for visit in source.study().visits]
    sample = source.windows_of(folders[0]).set_index("time")  # compiles

    config = write_config(scratch / "wesad.yaml", "wesad")
    ours = command("features", config, "--fresh", "--out", scratch / "wesad.parquet")
    # A child process starts with its parent's peak memory, so this comes before NeuroKit2 raises ours.
    day = command("features", write_day(scratch, folders[0]), "--fresh", "--out", scratch / "day.parquet")
    assert day.megabytes < 1000
    neurokit_features.hrv(np.random.default_rng(0).normal(800, 40, 80))  # imports
    theirs = call(lambda: neurokit_features.wrist_features(folders[0], 60, 10))
    assert (sample["eda_tonic_mean_us"] / theirs.result["tonic"] - 1).abs().median() < 0.005
    assert (sample["hrv_median_nn_ms"] / theirs.result["HRV_MedianNN"] - 1).abs().median() < 0.03
    per_window = theirs.seconds / len(theirs.result)
    peer = Timing(per_window * sum(len(source.windows_of(folder)) for folder in folders))
    yield Ratio("WESAD features, 60 s windows 10 s apart", "NeuroKit2, extrapolated from one person", peer, ours, 20)

    yield dense_hrv()

    yield Ratio("Features of a 24-hour E4 recording", "NeuroKit2, extrapolated", Timing(per_window * DAY_S / 10), day)


def dense_hrv() -> Ratio:
    intervals = np.random.default_rng(0).normal(800, 40, 9000)
    times = np.cumsum(intervals) / 1000
    recording = Recording(times[-1], beats=Beats(times, intervals, np.ones(len(times), dtype=bool)))
    windows = Windows.over(recording, 60, 1)
    pipeline = Pipeline.model_validate({"signals": "ibi", "ectopic": "keep"})
    ours = median_of(3, lambda: call(lambda: pipeline.features_of(recording, windows).features))
    bounds = np.transpose(windows.of_events(times - intervals / 1000, times))[:PEER_WINDOWS]
    theirs = call(lambda: pd.DataFrame([neurokit_features.hrv(intervals[first:stop]) for first, stop in bounds]))
    for name, same in {"hrv_mean_nn_ms": "HRV_MeanNN", "hrv_sdnn_ms": "HRV_SDNN", "hrv_rmssd_ms": "HRV_RMSSD"}.items():
        np.testing.assert_allclose(ours.result[name][:PEER_WINDOWS], theirs.result[same])
    peer = Timing(theirs.seconds * len(windows.ends) / PEER_WINDOWS)
    return Ratio("HRV of two hours, 60 s windows 1 s apart", "NeuroKit2, extrapolated", peer, ours, 200)


def write_config(path: Path, dataset: object) -> Path:
    path.write_text(to_yaml({"dataset": dataset, "models": ["lda"]}))
    return path


def write_day(scratch: Path, export: Path) -> Path:
    """One real export, repeated until it lasts a day."""
    folder = scratch / "day" / "one"
    folder.mkdir(parents=True)
    for signal in RATES_HZ:
        start, rate, *rows = (export / f"{signal.upper()}.csv").read_bytes().splitlines(keepends=True)
        repeats, rest = divmod(DAY_S * RATES_HZ[signal], len(rows))
        with (folder / f"{signal.upper()}.csv").open("wb") as file:
            for part in [[start, rate], *[rows] * repeats, rows[:rest]]:
                file.writelines(part)
    (scratch / "phases.csv").write_text(f"subject,start,end,label\none,0,40000,a\none,40000,{DAY_S},b\n")
    dataset = {"type": "recordings", "path": "day/{subject}", "labels": "phases.csv", "normalise": "trailing"}
    return write_config(scratch / "day.yaml", dataset | {"signals": [*RATES_HZ, "ibi"]})

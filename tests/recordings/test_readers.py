import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from stressbench.errors import UserError
from stressbench.recordings.readers import e4
from tests.wrists import STARTED, read_intervals, windows_of, wrist_signals, write_e4

SIGNALS = wrist_signals(200)
RR_MS = (1000 * SIGNALS["IBI"][:, 1]).round()
BEAT_S = np.cumsum(RR_MS) / 1000
COLUMNS = {"time": "T", "eda": "skin", "bvp": "Pulse", "temp": "warmth"}


def written(name, text, encoding="utf-8"):
    Path(name).write_text(text, encoding=encoding)
    return name


def wide_table():
    table = pd.DataFrame({"t": np.arange(len(SIGNALS["BVP"])) / 64, "pulse": SIGNALS["BVP"]})
    table.loc[::16, "skin"], table.loc[::16, "warmth"] = SIGNALS["EDA"], SIGNALS["TEMP"]
    return table


def test_e4_zips_and_dated_exports_read_as_the_folder_does():
    expected = windows_of(write_e4("export/A01", SIGNALS))
    assert expected.index.tolist() == list(range(60, 201, 10))
    assert_frame_equal(windows_of(shutil.make_archive("flat", "zip", "export/A01")), expected)
    assert_frame_equal(windows_of(shutil.make_archive("nested", "zip", "export")), expected)
    assert_frame_equal(windows_of(write_e4("dated", SIGNALS, start="2024-03-21 13:00:00")), expected)


def test_acceleration_and_the_devices_beats_come_on_request():
    folder = write_e4("e4", SIGNALS | {"IBI": np.column_stack([np.arange(1, 200), np.ones(199)])})
    assert not windows_of(folder).filter(like="acc").size
    assert windows_of(folder, signals="acc")["acc_mean_g"].mean() == pytest.approx(1, abs=0.01)
    assert (windows_of(folder, beats="device")["hrv_mean_nn_ms"] == 1000).all()
    assert (windows_of(folder)["hrv_mean_nn_ms"] < 950).all()
    assert set(windows_of(folder, signals="ibi").columns.str[:3]) == {"hrv"}


def test_the_devices_beats_alone_keep_the_length_of_the_recording():
    folder = write_e4("e4", SIGNALS | {"IBI": SIGNALS["IBI"][:120]})
    found = windows_of(folder, signals="ibi", beats="device")
    assert found.index[-1] == 200
    assert_frame_equal(windows_of(folder / "IBI.csv"), found.loc[:100])


@pytest.mark.parametrize("content", ["", f"{STARTED.timestamp()}, IBI\n"])
def test_an_e4_that_found_no_beat_still_gives_its_other_signals(content):
    written(write_e4("e4", {"EDA": SIGNALS["EDA"]}) / "IBI.csv", content)
    found = windows_of("e4")
    assert found["eda_mean_us"].notna().all()
    assert found.filter(like="rmssd").isna().all(axis=None)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("0.4\n0.5\n", "EDA.csv, row 1: expected the start time"),
        ("1711026000\n0.4\n0.5\n", "EDA.csv, row 2: expected the sampling rate"),
        ("1711026000\n4\n0.4\nO.5\n", "EDA.csv is damaged.*O.5"),
        ("1711026000\n4,0\n0,4\n", "EDA.csv has 2 columns"),
        ("1711026000\n4\n0.4\n", "no unbroken 60 s"),
    ],
)
def test_a_damaged_e4_file_is_named(content, problem):
    written(write_e4("e4", {}) / "EDA.csv", content)
    with pytest.raises(UserError, match=problem):
        windows_of("e4")


def test_folders_and_archives_that_are_not_one_export_are_refused(monkeypatch):
    for visit in "12":
        write_e4(f"both/{visit}", {"EDA": SIGNALS["EDA"]})
    with zipfile.ZipFile("large.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("EDA.csv", "0\n" * 1000)
    monkeypatch.setattr(e4, "MOST_UNPACKED_BYTES", 1000)
    for path, problem in [
        ("both", "more than one recording"),
        (write_e4("empty", {}), "not an E4 export"),
        (written("broken.zip", "text"), "cannot unpack"),
        ("large.zip", "unpacks to over"),
    ]:
        with pytest.raises(UserError, match=problem):
            windows_of(path)
    with pytest.raises(UserError, match="has no 'temp'"):
        windows_of("both/1", signals=["eda", "temp"])


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"{rr / 1000}" for rr in RR_MS),
        "\r\n".join(f"{rr / 1000}".replace(".", ",") for rr in RR_MS),
        "RR (ms)\n\n" + "\n".join(f"{rr:.0f}" for rr in RR_MS) + "\n0\n\n",
        "# SIGNAL/SERIES EXPORT - KUBIOS\n# File:\t\tone, two\n" + "\n".join(f"{rr:.3f}" for rr in RR_MS),
        "\n".join(f"{at:.3f}\t{rr / 1000}" for at, rr in zip(BEAT_S, RR_MS, strict=True)),
        "\n".join(f"{at:.3f} {rr}" for at, rr in zip(BEAT_S, RR_MS, strict=True)),
        "beat,RR_ms\n" + "\n".join(f"{number},{rr}" for number, rr in enumerate(RR_MS)),
        ",".join(f"{rr:.0f}" for rr in RR_MS),
    ],
    ids=["seconds", "decimal commas", "title", "kubios", "two columns", "spaces", "named column", "one row"],
)
def test_intervals_read_alike_however_they_are_written(text):
    expected = windows_of(written("plain.txt", "\n".join(map(str, RR_MS))))
    assert expected["hrv_rmssd_ms"].notna().all()
    assert_frame_equal(windows_of(written("other.txt", text, "utf-8-sig")), expected)


def polar(kept=slice(None), stamps=BEAT_S):
    times = (STARTED + pd.to_timedelta(stamps, unit="s")).strftime("%Y-%m-%dT%H:%M:%S.%f")
    pd.DataFrame({"Phone timestamp": times, "RR-interval [ms]": RR_MS})[kept].to_csv("rr.txt", sep=";", index=False)
    return Path("rr.txt")


def test_polar_timestamps_reveal_lost_beats_even_when_beats_arrive_in_packets():
    kept = np.ones(len(RR_MS), dtype=bool)
    kept[100:103] = False
    exact = read_intervals(polar(kept)).beats
    assert np.flatnonzero(~exact.adjacent).tolist() == [0, 100]
    packets = read_intervals(polar(kept, np.ceil(BEAT_S))).beats
    assert not packets.adjacent[100]
    assert packets.adjacent.mean() > 0.95


def test_no_window_straddles_a_pause():
    ends = windows_of(polar((BEAT_S < 80) | (BEAT_S > 105)), window=30).index
    assert ends.tolist() == [30, 40, 50, 60, 70, *range(140, 200, 10)]


def test_real_polar_file_keeps_its_date_and_its_movement_marks(real_data):
    recording = read_intervals(real_data / "rr_examples/polar_sensor_logger/Polar_Sense_PPI.txt")
    assert recording.started == pd.Timestamp("2022-04-25 11:39:41.224")
    assert (len(recording.beats.times), recording.beats.trusted.sum()) == (442, 421)
    with pytest.raises(UserError, match="cannot tell what the columns"):
        read_intervals(real_data / "rr_examples/polar_sensor_logger/Polar_Sense_HR.txt")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("72\n75\n71\n", "no inter-beat intervals.*typical value is 72"),
        ("800\n810\n8O5\n790\n800\n805\n795\n", "row 3.*'8O5'"),
        ("\n\n", "is empty"),
        ("time,a,b\n1,2,3\n2,3,4\n", "Name them under `columns`"),
    ],
)
def test_what_is_no_list_of_intervals_is_refused(text, problem):
    with pytest.raises(UserError, match=problem):
        windows_of(written("rr.txt", text))


@pytest.mark.parametrize(
    ("spell", "unit"),
    [
        (lambda t: t, None),
        (lambda t: 1000 * t, "ms"),
        (lambda t: 1000 * (STARTED.timestamp() + t), None),
        (lambda t: STARTED + pd.to_timedelta(t, unit="s"), None),
    ],
    ids=["seconds", "milliseconds", "unix milliseconds", "timestamps"],
)
def test_a_timestamped_table_gives_the_same_features_as_the_e4_folder(spell, unit):
    table = wide_table()
    table.assign(t=spell(table["t"])).to_csv("wide.csv", index=False, sep=";", decimal=",")
    found = windows_of("wide.csv", columns=COLUMNS | {"time_unit": unit})
    assert_frame_equal(found, windows_of(write_e4("e4", SIGNALS)))


@pytest.mark.parametrize(("rate", "stamp"), [(25, lambda t: t), (250, lambda t: t), (100, np.floor)])
def test_other_sampling_rates_give_nearly_the_same_features(rate, stamp):
    times, table = np.arange(200 * rate) / rate, wide_table().interpolate()
    other = pd.DataFrame({name: np.interp(times, table["t"], table[name]) for name in table})
    other.assign(t=stamp(times)).to_parquet("other.parquet")
    names = ["eda_mean_us", "temp_mean_c", "hrv_mean_nn_ms", "hrv_sdnn_ms", "bvp_rate_bpm"]
    expected = windows_of(write_e4("e4", SIGNALS))[names]
    assert_frame_equal(windows_of("other.parquet", columns=COLUMNS)[names], expected, rtol=0.06)


def test_no_window_straddles_missing_rows():
    wide_table().query("t < 95 or t >= 100").to_csv("wide.csv", index=False)
    assert windows_of("wide.csv", columns=COLUMNS).index.tolist() == [60, 70, 80, 90, 160, 170, 180, 190, 200]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda table: table.assign(t=table["t"] * 1000), "time_unit: ms"),
        (lambda table: pd.concat([table, table]), "row 802: the time goes backwards"),
        (lambda table: table.assign(t=table["t"] * 1e5), "the limit is 14"),
        (lambda table: table.rename(columns={"skin": "skin2"}), "Did you mean 'skin2'"),
    ],
)
def test_a_table_with_wrong_times_or_names_is_refused(change, problem):
    change(wide_table().dropna()).to_csv("wide.csv", index=False)
    with pytest.raises(UserError, match=problem):
        windows_of("wide.csv", columns={"time": "t", "eda": "skin"})

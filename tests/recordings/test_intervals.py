from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from stressbench.errors import UserError
from tests.wrists import STARTED, load_study, windows_of

# Beats of 0.8 s until 200 s and of 0.6 s after, with nothing recorded from 100 to 160 s.
BEAT_S = np.r_[np.arange(1, 251) * 0.8, 200 + np.arange(1, 351) * 0.6]
BEATS = pd.DataFrame({"at": BEAT_S, "rr": (1000 * np.diff(BEAT_S, prepend=0)).round()}).query("at < 100 or at > 160")
STAMPS = (STARTED + pd.to_timedelta(BEATS["at"], unit="s")).dt.strftime("%Y-%m-%dT%H:%M:%S.%f")
MOVING = (BEATS.index % 10 == 5).astype(int)


def write(columns):
    Path("study").mkdir(exist_ok=True)
    for subject in ("ann", "bob"):
        pd.DataFrame(columns).to_csv(f"study/{subject}", sep=";", index=False)
    phases = [f"{subject},{phase}" for subject in ("ann", "bob") for phase in ("0,198,calm", "202,400,stress")]
    Path("phases.csv").write_text("\n".join(["subject,start,end,label", *phases]))
    return "study/ann"


@pytest.mark.parametrize(
    "clock",
    [
        {"Phone Data RX timestamp": STAMPS},
        {"Empfangen": STAMPS},
        {"date": STAMPS.str[:10], "when": STAMPS.str[11:]},
        {"sensor timestamp [ns]": 0, "received": STAMPS},
        {"LocalTimestamp": STARTED.timestamp() + BEATS["at"]},
    ],
    ids=lambda clock: ", ".join(clock),
)
def test_a_clock_keeps_its_gap_and_later_windows_their_phase(clock):
    write(clock | {"PP-interval [ms]": BEATS["rr"]})
    rows = load_study().to_frame()
    assert rows.groupby("label")["hrv_mean_nn_ms"].agg(set).to_dict() == {"calm": {800}, "stress": {600}}
    assert not rows["time"].between(101, 219).any()


@pytest.mark.parametrize(
    ("clock", "keys"),
    [({"Phone Data RX timestamp": STAMPS}, {}), ({}, {}), ({"t": STAMPS}, {"columns": {"time": "t", "ibi": "rr"}})],
    ids=["polar", "no clock", "named columns"],
)
@pytest.mark.parametrize("heading", ["blocker", "Blocker"])
def test_blocked_intervals_are_not_trusted(clock, keys, heading):
    found = windows_of(write(clock | {"rr": BEATS["rr"], heading: MOVING}), **keys)
    assert found["hrv_coverage_pct"].median() == pytest.approx(90, abs=1.5)


def test_a_real_ppi_file_reads_alike_under_either_heading(real_data):
    path = real_data / "devices/polar_sensor_logger/Polar_Sense_PPI.txt"
    Path("ppi.txt").write_text(path.read_text().replace("Phone timestamp", "Phone Data RX timestamp"))
    assert_frame_equal(windows_of("ppi.txt"), windows_of(path))


@pytest.mark.parametrize("numbers", [BEATS["at"], (1000 * BEATS["at"]).round(), BEATS["at"] // 5 * 5])
def test_numbers_that_may_be_a_clock_are_refused_until_they_are_named(numbers):
    with pytest.raises(UserError, match=r"whether column 'Zeit' of study/ann is the clock.*under `columns`"):
        windows_of(write({"Zeit": numbers, "rr": BEATS["rr"]}))


@pytest.mark.parametrize("keys", [{}, {"columns": {"time": "t", "ibi": "rr"}}])
def test_an_unused_column_is_named_in_a_run_and_for_a_single_recording(keys, caplog):
    path = write({"t": STAMPS, "rr": BEATS["rr"], "artefact": MOVING})
    for _ in ("computed", "cached"):
        assert sum("Did not use 'artefact', beside" in note for note in load_study(**keys).notes) == 1
    windows_of(path, **keys)
    assert "Did not use 'artefact', beside the intervals in ann" in caplog.text


def test_a_file_whose_columns_are_all_used_gets_no_note():
    write({"t": STAMPS, "rr": BEATS["rr"], "blocker": MOVING})
    assert not any("Did not use" in note for note in load_study().notes)

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pydantic import ValidationError

import stressbench
from stressbench.config.loading import load_config
from stressbench.errors import UserError
from stressbench.recordings.readers.e4 import E4
from tests.wrists import RATES, load_study, windows_of, wrist_signals, write_e4, write_study

RECIPES = ["wesad_wrist", "wesad_three_class", "stress_predict"]


def z_score(value, reference):
    return (value - reference.mean()) / reference.std(ddof=0)


@pytest.fixture
def raw():
    write_study()
    return windows_of("study/ann", signals="eda")["eda_mean_us"]


def normalised(normalise, column="eda_mean_us_z", **keys):
    return windows_of("study/ann", signals="eda", normalise=normalise, **keys)[column]


def test_trailing_compares_with_the_past_alone(raw):
    found = normalised({"type": "trailing", "minutes": [1, 2]}, "eda_mean_us_z2")
    assert found[60] == 0
    np.testing.assert_allclose(
        found.loc[70:], [z_score(raw[t], raw.loc[t - 120 : t]) for t in raw.index[1:]], atol=1e-6
    )


def test_rest_compares_with_the_first_minutes_which_are_never_scored(raw):
    found = normalised({"type": "rest", "minutes": 2})
    np.testing.assert_allclose(found, z_score(raw.loc[180:], raw.loc[:120]))
    dataset = load_study(normalise={"type": "rest", "minutes": 2})
    assert dataset.time.min() == 180
    assert dataset.details["quality"]["lost_to_rest"].tolist() == [12, 12]
    assert not dataset.test_data_used


def test_rest_may_start_with_a_phase(raw):
    rows = [(who, *phase) for who in ("ann", "bob") for phase in [(50, 150, "sit"), (150, 270, "a"), (270, 400, "b")]]
    pd.DataFrame(rows, columns=["subject", "start", "end", "label"]).to_csv("phases.csv", index=False)
    rest = {"type": "rest", "phase": "Sit", "minutes": 1.5}
    ann = load_study(signals="eda", normalise=rest).to_frame().query("subject == 'ann'")
    np.testing.assert_allclose(ann["eda_mean_us_z"], z_score(raw[ann["time"]], raw.loc[110:140]))
    with pytest.raises(UserError, match=r"lasts 1\.7 minutes"):
        load_study(signals="eda", normalise=rest | {"minutes": 5})
    with pytest.raises(UserError, match="which a recording alone does not show"):
        normalised(rest)


def test_the_whole_recording_counts_as_test_data(raw):
    np.testing.assert_allclose(normalised("whole_recording"), z_score(raw, raw))
    assert load_study(signals="eda", normalise="whole_recording").test_data_used


def test_averaging_looks_back_and_widens_the_window_that_splits_keep_apart(raw):
    np.testing.assert_allclose(normalised(None, "eda_mean_us", average=20), raw.rolling(3, min_periods=1).mean())
    assert load_study(signals="eda", average=20).window == 80


def test_a_past_too_short_to_compare_with_is_refused():
    with pytest.raises(ValidationError, match="holds under 3 windows"):
        load_study(step=600, normalise={"type": "trailing", "minutes": 5})


def assert_sees_only_the_last_25_minutes(signals, ends):
    recipe = load_config("wesad_wrist").experiment.dataset
    whole = recipe.windows_of(write_e4("whole", signals)).set_index("time")
    assert not whole.filter(like="acc").size
    for end in ends:
        cut = {name: values[(end - 1500) * RATES[name] : end * RATES[name]] for name, values in signals.items()}
        last = recipe.windows_of(write_e4(f"cut{end}", cut)).set_index("time").loc[[1500]]
        assert_frame_equal(last.set_axis([end]), whole.loc[[end]].set_axis([end]), rtol=1e-6, atol=1e-6)


def test_the_detector_sees_nothing_after_a_window_or_over_25_minutes_before():
    signals = wrist_signals(1800)
    assert_sees_only_the_last_25_minutes({name: signals[name] for name in RATES}, [1620, 1730])


@pytest.mark.slow
def test_the_same_holds_on_a_real_recording(real_data):
    folder = real_data / "wesad/S5/S5_E4_Data"
    samples = E4().read(folder, ["eda", "bvp", "temp"]).samples
    assert_sees_only_the_last_25_minutes(
        {name.upper(): values for name, values in samples.items()}, range(1900, 7000, 730)
    )


def test_the_bundled_configs_share_one_recipe():
    experiments = [load_config(name).experiment for name in [*RECIPES, "wesad_to_stress_predict"]]
    sources = [*(experiment.dataset for experiment in experiments[:-1]), *experiments[-1].dataset.datasets.values()]
    assert len({source.model_dump_json(include={"window", "step", "normalise", "average"}) for source in sources}) == 1
    assert len({experiment.models["detector"].model_dump_json() for experiment in experiments}) == 1


@pytest.mark.slow
def test_the_detector_halves_the_error_of_wesads_own_paper(real_data):
    summary = stressbench.run("wesad_wrist", out="run", report=False).summary.query("metric == 'accuracy'")
    scores = summary.set_index("model")["pooled"]
    assert scores["detector"] >= 0.95
    # A plain tree on the time since the device was switched on scores 0.926.
    assert scores["time_only"] > 0.926

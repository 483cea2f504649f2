import numpy as np
import pandas as pd
import pytest

import stressbench
from stressbench.datasets.source import datasets
from stressbench.signals.swell_features import NAMES, swell_features
from tests.cohorts import score_of


def test_published_rows_match_on_all_features(real_data):
    if not (real_data / "swell_published_rows.csv").exists():
        pytest.skip("needs swell_published_rows.csv in the data folder")
    published = pd.read_csv(real_data / "swell_published_rows.csv")
    assert (len(published), list(published)[2:36]) == (20, list(NAMES))
    for row in published.itertuples():
        rr_ms = np.loadtxt(real_data / "swell" / "rri" / f"{row.subject}.txt")[:, 1]
        ours = swell_features(rr_ms, np.array([row.window_start_index]))
        np.testing.assert_allclose([ours[name][0] for name in NAMES], row[3:37], rtol=0, atol=1e-6)


@pytest.mark.slow
def test_swell_by_row_and_on_new_people(real_data):
    config = {
        "dataset": "swell",
        "selector": {"type": "anova", "k": 3},
        "models": ["knn"],
        "splits": {"paper": {"type": "holdout", "by": "row"}, "loso": "loso"},
    }
    run = stressbench.run(config, report=False)
    assert run.manifest.dataset.class_counts == [114_507, 222_240, 74_295]
    assert run.folds["features"][0] == '["MEAN_RR", "HR", "MEDIAN_RR"]'
    # From plain scikit-learn scripts.
    assert score_of(run, "knn", "paper") == pytest.approx(0.9894, abs=0.002)
    for model, accuracy in {"knn": 0.411, "majority": 0.541}.items():
        assert score_of(run, model, "loso", statistic="pooled") == pytest.approx(accuracy, abs=0.002)
    # A plain tree of depth 3 on the time scores 0.685.
    assert score_of(run, "time_only", "loso", statistic="pooled") > 0.685


def simulate(**keys):
    return datasets.parse({"type": "simulated", "subjects": 6, "step": 30, **keys}).load(fresh=True)


def stress_shortens_rr_by(dataset):
    means = dataset.to_frame().groupby(["condition", "subject"])["MEAN_RR"].mean()
    return np.log(means["calm"] / means["stress"]).mean()


def test_simulated_cohort_is_seeded_marked_and_has_the_effect_asked_for():
    dataset = simulate()
    assert dataset.about.simulated
    assert {column.name for column in dataset.columns} | set(dataset.left_out) == set(NAMES)
    assert dataset.fingerprint == simulate().fingerprint != simulate(seed=1).fingerprint
    for effect in (0, 1, 2):
        assert stress_shortens_rr_by(simulate(effect=effect)) == pytest.approx(0.08 * effect, abs=0.01)

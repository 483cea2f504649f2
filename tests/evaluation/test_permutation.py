import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stressbench.cache import cache_folder
from stressbench.evaluation.permutation import permuted_labels
from tests.cohorts import dataset_of, make_cohort, run_on


def one_label_each(effect):
    frame = make_cohort(subjects=16, rows_each=8, effect=0, individuality=1)
    is_stressed = frame["subject"].str[1:].astype(int) % 2 == 1
    return frame.assign(label=np.where(is_stressed, "stress", "calm"), a=frame["a"] + effect * is_stressed)


@given(st.integers(0, 1000))
def test_labels_rotate_within_each_subject_in_the_order_of_time(seed):
    frame = make_cohort(subjects=3, rows_each=9).sample(frac=1, random_state=0).reset_index(drop=True)
    dataset = dataset_of(frame)
    frame = frame.assign(before=dataset.labels, after=permuted_labels(dataset, np.random.default_rng(seed)))
    for _, own in frame.sort_values("time").groupby("subject"):
        assert any(np.array_equal(np.roll(own["before"], shift), own["after"]) for shift in range(9))


def test_one_label_per_subject_moves_between_subjects():
    frame = one_label_each(0).iloc[3:]
    dataset = dataset_of(frame)
    permuted = permuted_labels(dataset, np.random.default_rng(0))
    by_subject = frame.assign(label=permuted).groupby("subject")["label"]
    assert (by_subject.nunique() == 1).all()
    assert by_subject.first().sum() == 8
    assert (permuted != dataset.labels).any()


@pytest.mark.parametrize("frame", [make_cohort(), one_label_each(8)])
def test_a_real_signal_beats_chance(frame):
    run = run_on(frame, ["knn"], permutations=19)
    assert run.chance["p"].tolist() == [1 / 20]
    assert run.chance["chance"][0] == pytest.approx(0.5, abs=0.1)
    assert len(list((cache_folder() / "fits").iterdir())) == len(run.folds)


def test_recognising_people_does_not_beat_chance():
    frame = one_label_each(0)
    frame[["a", "b"]] += 5 * np.random.default_rng(0).normal(size=(16, 2)).repeat(8, axis=0)
    test = run_on(frame, ["knn"], permutations=19, splits={"rows": {"type": "kfold", "by": "row"}}).chance.iloc[0]
    assert min(test["pooled"], test["chance"]) > 0.7
    assert test["p"] > 0.05

import numpy as np
import pytest

from stressbench.components.splits import splits
from stressbench.errors import UserError
from tests.cohorts import dataset_of, make_cohort


@pytest.fixture
def dataset():
    frame = make_cohort(subjects=10, rows_each=60, classes=("calm", "calm", "stress"))
    return dataset_of(frame, window=10)


def make(dataset, **keys):
    return splits.parse({"type": "sampled", "train_per_class": 50, "test_per_class": 15, **keys}).make(dataset, 0)


@pytest.mark.parametrize("by", ["auto", "subject", "row"])
def test_trials_are_balanced_samples_that_share_people_only_by_row(dataset, by):
    folds = make(dataset, by=by, repeats=2)
    assert len({fold.fingerprint for fold in folds}) == 10
    labels, people = dataset.labels, dataset.subjects.codes
    for fold in folds:
        assert np.bincount(labels[fold.train]).tolist() == [50, 50]
        assert np.bincount(labels[fold.test]).tolist() == [15, 15]
        assert not set(fold.train) & set(fold.test)
        assert bool(set(people[fold.train]) & set(people[fold.test])) == (by == "row")
    assert set(people[np.concatenate([fold.test for fold in folds])]) == set(range(10))


def test_inner_folds_stay_inside_the_sample_and_keep_people_whole(dataset):
    fold, people = make(dataset)[0], dataset.subjects.codes
    for inner in fold.inner(dataset, 3, seed=0):
        assert {*inner.train, *inner.test} == set(fold.train)
        assert not set(people[inner.train]) & set(people[inner.test])


@pytest.mark.parametrize(("key", "most"), [("train_per_class", 160), ("test_per_class", 40)])
def test_too_large_a_sample_is_refused_with_the_largest_that_works(dataset, key, most):
    with pytest.raises(UserError, match=f"class 'stress'.*`{key}: {most}` or less.*`step: 1`"):
        make(dataset, **{key: most + 1})
    assert len(make(dataset, **{key: most})) == 5

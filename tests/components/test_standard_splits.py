import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stressbench import UserError
from stressbench.components.splits import splits
from tests.cohorts import FEATURES, dataset_of, make_cohort

SHUFFLED = [{"type": "kfold", "folds": 3, "repeats": 2}, {"type": "holdout", "test_size": 0.3, "repeats": 2}]


def with_inner_folds(split, dataset, seed=0):
    for fold in splits.parse(split).make(dataset, seed):
        yield fold
        for inner in fold.inner(dataset, 3, seed):
            assert set(inner.train) | set(inner.test) <= set(fold.train)
            yield inner


def rows_only(frame):
    return frame[["label", *FEATURES]]


@given(st.lists(st.integers(1, 9), min_size=5, max_size=12), st.sampled_from([*SHUFFLED, "loso"]), st.integers(0, 99))
def test_people_stay_whole_in_outer_and_inner_folds(sizes, split, seed):
    people = np.repeat(np.arange(len(sizes)), sizes)
    dataset = dataset_of(rows_only(make_cohort(seed=seed))[: len(people)].assign(subject=people, label=people % 2))
    for fold in with_inner_folds(split, dataset, seed):
        assert len(fold.test) > 0
        assert not set(people[fold.train]) & set(people[fold.test])


@given(st.lists(st.integers(1, 60), min_size=2, max_size=4), st.integers(2, 7))
def test_kfold_tests_each_row_once_and_is_stratified(class_sizes, count):
    labels = np.repeat(np.arange(len(class_sizes)), np.add(class_sizes, 3))
    dataset = dataset_of(pd.DataFrame({"label": labels, "a": np.random.default_rng(0).normal(size=len(labels))}))
    folds = splits.parse({"type": "kfold", "folds": count}).make(dataset, 0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(labels)))
    per_class = np.array([np.bincount(labels[fold.test], minlength=len(class_sizes)) for fold in folds])
    assert np.ptp(per_class, axis=0).max() <= 1
    assert np.ptp(per_class.sum(axis=1)) <= 1


def test_one_label_per_subject_is_stratified_over_subjects():
    frame = make_cohort(subjects=20, rows_each=4)
    frame["label"] = frame["subject"].str[1:].astype(int) < 5
    for fold in splits.parse("kfold").make(dataset_of(frame), 0):
        assert frame["label"][fold.test].sum() == 4


def test_the_default_split_works_with_three_subjects():
    assert [len(fold.test) for fold in splits.parse("kfold").make(dataset_of(make_cohort(3)), 0)] == [30, 30, 30]


def test_holdout_has_the_size_asked_for_and_repeats_differ(cohort):
    dataset = dataset_of(cohort)
    first, second = splits.parse({"type": "holdout", "by": "row", "repeats": 2}).make(dataset, 0)
    assert cohort["label"][first.test].value_counts().tolist() == [18, 18]
    assert set(first.test) != set(second.test)
    assert set(first.test) != set(splits.parse({"type": "holdout", "by": "row"}).make(dataset, 1)[0].test)


def test_by_row_opts_the_inner_folds_out_too(cohort):
    for fold in with_inner_folds({"type": "holdout", "by": "row"}, dataset_of(cohort)):
        assert set(cohort["subject"][fold.train]) & set(cohort["subject"][fold.test])


def test_folds_do_not_depend_on_the_features(cohort):
    prints = [[f.fingerprint for f in splits.parse("kfold").make(dataset_of(cohort, drop=d), 0)] for d in ("a", "b")]
    assert prints[0] == prints[1]


@pytest.mark.parametrize("split", SHUFFLED)
def test_copies_stay_on_one_side(cohort, split):
    frame = (
        rows_only(cohort).assign(b=cohort["b"].mask(cohort.index % 7 == 0)).sample(400, replace=True, random_state=0)
    )
    for fold in with_inner_folds(split, dataset_of(frame)):
        assert not set(frame.index[fold.train]) & set(frame.index[fold.test])


def test_equal_rows_are_copies_whatever_their_ids_unless_answers_are_few():
    cohort = make_cohort(individuality=0)
    doubled = pd.concat([rows_only(cohort)] * 2, ignore_index=True)
    numbers = np.random.default_rng(0).choice(9999, len(doubled), replace=False)
    for name in ("index", "participant", "Akte", "subject"):
        assert splits.parse("kfold").unit(dataset_of(doubled.assign(**{name: numbers}))) == "copies"
    assert splits.parse("kfold").unit(dataset_of(doubled, independent_rows=True)) == "row"
    for questions in ("abc", "abcd"):
        answers = (cohort[list(questions)] > 0).assign(label=cohort["label"])
        assert splits.parse("kfold").unit(dataset_of(answers)) == "row"


@pytest.mark.parametrize(("window", "gap"), [(60, 60), (None, 110)])
@pytest.mark.parametrize("split", ["kfold", "holdout"])
def test_time_without_subjects_gives_blocks_with_a_gap(window, gap, split):
    frame = make_cohort(subjects=1, rows_each=200).drop(columns="subject").sample(frac=1, random_state=0)
    dataset = dataset_of(frame, window=window)
    for fold in with_inner_folds(split, dataset):
        train, test = dataset.time[fold.train], dataset.time[fold.test]
        assert np.abs(train[:, None] - test).min() >= gap
        assert not ((test.min() < train) & (train < test.max())).any()
    assert dataset.time[splits.parse("holdout").make(dataset, 0)[0].test].min() == 1600


@pytest.mark.parametrize(
    ("subjects", "split", "message"),
    [
        (3, {"type": "kfold", "folds": 10}, "3 subjects cannot fill 10 folds. Write `folds: 3`, or `loso`"),
        (1, "holdout", "only one subject"),
        (1, "loso", "two or more subjects"),
        (3, "predefined", "needs two files"),
    ],
)
def test_impossible_split_says_what_to_write(subjects, split, message):
    with pytest.raises(UserError, match=message):
        splits.parse(split).make(dataset_of(make_cohort(subjects)), 0)

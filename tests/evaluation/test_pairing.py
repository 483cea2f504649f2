"""Which runs `compare` pairs, and the reason that it gives for the others."""

import numpy as np
import pandas as pd
import pytest

import stressbench
from stressbench.api.compare import compare_in_full
from tests.cohorts import run_on


def sorted_table(seed, names="abc"):
    values = np.random.default_rng(seed).normal(size=(60, 3))
    return pd.DataFrame(values, columns=list(names)).assign(label=[0] * 30 + [1] * 30)


def between(first, second, first_keys=None, second_keys=None):
    x = run_on(first, ["knn"], out="x", dataset=first_keys)
    y = run_on(second, ["knn"], out="y", dataset=second_keys)
    return stressbench.compare(x, y).set_index(["model_a", "model_b"]).loc["x/knn"].loc["y/knn"]


@pytest.mark.parametrize("names", ["abc", "xyz"])
def test_tables_that_only_share_their_labels_are_two_datasets(names):
    tables = [sorted_table(0), sorted_table(1, names)]
    found = compare_in_full(*(run_on(table, ["knn", "lda"], out=f"run{n}") for n, table in enumerate(tables)))
    assert "no table or feature in common" in found.unpaired[0].sentence
    assert found.ranking.n_datasets == 2


def test_other_features_of_one_table_are_paired():
    table = sorted_table(0)
    assert between(table, table, {"features": "a"}, {"features": "b"})["p"] > 0
    assert between(table, table.drop(columns="a"))["p"] > 0


def test_a_run_with_all_features_joins_two_that_share_none():
    tables = [sorted_table(0)[[*names, "label"]] for names in ("a", "b", "ab")]
    assert compare_in_full(*(run_on(table, ["knn"], out=f"run{n}") for n, table in enumerate(tables))).unpaired == []


def test_the_same_subjects_are_paired_unless_their_features_disagree(cohort):
    assert between(cohort.drop(columns=["a", "b"]), cohort.drop(columns=["c", "d"]))["p"] > 0
    centred = cohort[list("abcd")] - cohort.groupby("subject")[list("abcd")].transform("mean")
    assert between(cohort, cohort.assign(**centred))["p"] > 0
    assert np.isnan(between(cohort, cohort.assign(**centred[::-1].reset_index(drop=True)))["p"])


def test_declaring_the_time_does_not_part_runs_with_the_same_folds(cohort):
    assert between(cohort, cohort.drop(columns=["time", "a"]))["p"] > 0


def test_features_that_change_the_folds_are_named_with_the_fix():
    table = sorted_table(0).round({"a": 1, "b": 0})
    assert "its own `features` in one run" in between(table, table, second_keys={"drop": "c"})["sentence"]

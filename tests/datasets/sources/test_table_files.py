from pathlib import Path

import pandas as pd
import pytest

from stressbench import UserError
from stressbench.datasets.source import datasets
from tests.cohorts import dataset_of, table_of


def load(frame, path, **keys):
    return datasets.parse(table_of(frame, path=path, **keys)).load()


def write_each_person(cohort, columns):
    Path("study [1]").mkdir()
    for person, rows in reversed(list(cohort.groupby("subject"))):
        rows = rows[columns] if person != "s3" else rows[columns[::-1]].rename(columns=str.upper)
        rows.to_csv(f"study [1]/{person}.csv", index=False)


def test_a_pattern_joins_its_files_in_sorted_order(cohort):
    cohort = cohort.round(3)
    write_each_person(cohort, list(cohort))
    assert load(cohort, "study [1]/s?.csv").fingerprint == dataset_of(cohort).fingerprint
    assert load(cohort, "**/*.csv").fingerprint == dataset_of(cohort).fingerprint


def test_files_that_may_each_be_a_person_stop_the_run_until_the_config_says(cohort):
    unnamed = cohort.drop(columns="subject")
    write_each_person(cohort, list(unnamed))
    with pytest.raises(UserError, match="`subject: file` if each file"):
        load(unnamed, "*/*.csv")
    assert load(unnamed, "*/*.csv", subject="file").subjects.names == tuple(f"s{n}.csv" for n in range(6))
    assert [column.name for column in load(unnamed, "*/*.csv", subject=None).columns] == list("abcd")


def test_brackets_are_part_of_a_name(cohort):
    cohort.to_csv("windows[1].csv", index=False)
    cohort[:60].to_csv("windows1.csv", index=False)
    assert len(load(cohort, "windows[1].csv")) == 180


def test_train_and_test_may_be_patterns(cohort):
    for name, rows in {"a1": cohort[:60], "a2": cohort[60:150], "b": cohort[150:]}.items():
        rows.to_csv(f"{name}.csv", index=False)
    assert load(cohort, {"train": "a*.csv", "test": "b.csv"}).given_test.tolist() == [False] * 150 + [True] * 30


def test_a_pattern_names_what_is_wrong(cohort):
    with pytest.raises(UserError, match="no file matches"):
        load(cohort, "*.csv")
    for name, rows in {"a": cohort, "b": cohort.drop(columns="d"), "c": cohort}.items():
        rows.to_csv(f"{name}.csv", index=False)
    with pytest.raises(UserError, match=r"only one of a\.csv and b\.csv has 'd'"):
        load(cohort, "*.csv")


def test_sheet_chooses_among_a_workbooks_tables(cohort):
    with pd.ExcelWriter("study.xlsx") as workbook:
        cohort[:60].to_excel(workbook, sheet_name="Pilot", index=False)
        cohort.to_excel(workbook, sheet_name="2024", index=False)
    assert (len(load(cohort, "study.xlsx", sheet="pilot")), len(load(cohort, "study.xlsx", sheet=2024))) == (60, 180)

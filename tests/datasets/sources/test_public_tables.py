import numpy as np
import pandas as pd
import pytest

from stressbench.datasets.source import datasets

pytestmark = pytest.mark.usefixtures("real_data")


@pytest.mark.parametrize(
    ("name", "rows", "columns", "classes"),
    [
        ("sayopillow", 630, 8, 5),
        ("stress_lysis", 2001, 3, 3),
        ("diabetes_frankfurt", 2000, 8, 2),
        ("cardiovascular", 3390, 15, 2),
        ("dass42", 39_775, 28, 2),
        ("student_pss", 1977, 23, 2),
    ],
)
def test_table_loads_by_its_name_alone(name, rows, columns, classes):
    dataset = datasets.parse(name).load()
    assert (len(dataset), len(dataset.columns), len(dataset.classes)) == (rows, columns, classes)


def test_khans_cleaning_leaves_the_rows_whose_fifth_is_378():
    columns = ["Glucose", "BloodPressure", "BMI"]
    cleaning = {"missing_values": dict.fromkeys(columns, 0), "complete": columns}
    assert np.ceil(len(datasets.parse({"type": "diabetes_frankfurt", **cleaning}).load()) / 5) == 378


def test_dass42_has_the_known_stress_bands():
    dataset = datasets.parse({"type": "dass42", "target": {"type": "dass42"}}).load()
    counts = dict(zip(dataset.classes, np.bincount(dataset.labels), strict=True))
    assert counts == {"normal": 11_800, "mild": 4921, "moderate": 8730, "severe": 8575, "extremely severe": 5749}


def test_student_pss_has_the_publishers_bands(real_data):
    dataset = datasets.parse({"type": "student_pss", "target": {"type": "pss10"}}).load()
    published = pd.read_csv(real_data / "student_pss" / "Raw Data.csv")["Stress Label"]
    assert list(dataset.target.decode(dataset.labels)) == [label.split()[0].lower() for label in published]

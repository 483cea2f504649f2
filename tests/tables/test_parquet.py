"""Arrow's less usual types, in a Parquet file and in a DataFrame."""

from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.cohorts import FEATURES, dataset_of, make_cohort

COHORT = make_cohort().drop(columns="time")


def with_column(values):
    """The cohort, with one of two values in `x` for each label."""
    column = values.take(pa.array((COHORT["label"] == "stress").astype(int)))
    return pa.Table.from_pandas(COHORT).replace_schema_metadata().append_column("x", column)


def from_arrow(table):
    parquet.write_table(table, "t.parquet")
    return "t.parquet"


def as_frame(table):
    return table.to_pandas(types_mapper=pd.ArrowDtype)


def from_pandas(table):
    as_frame(table).to_parquet("t.parquet")
    return "t.parquet"


@pytest.mark.parametrize("store", [from_arrow, from_pandas, as_frame])
@pytest.mark.parametrize(
    ("values", "read"),
    [
        (pa.array([b"calm", "müde".encode()]), {"calm", "müde"}),
        (pa.array([b"\x80", b"\xff"]), {r"\x80", r"\xff"}),
        (pa.array([b"\x80", b"\xff"], pa.binary(1)), {r"\x80", r"\xff"}),
        (pa.array([b"\x80", b"\xff"]).dictionary_encode(), {r"\x80", r"\xff"}),
        (pa.array([[b"work"], [b"work", b"family"]]), {"work", "work, family"}),
        (pa.array([{"site": "lab"}, {"site": "home"}]), {"site: lab", "site: home"}),
        (pa.array([[("a", 1)], [("a", 2)]], pa.map_(pa.string(), pa.int8())), {"a, 1", "a, 2"}),
        (pa.array([Decimal("1.250"), Decimal("2.500")]), {1.25, 2.5}),
    ],
    ids=["text", "bytes", "fixed", "dictionary", "list", "struct", "map", "decimal"],
)
def test_an_odd_column_serves_as_a_feature_and_as_the_target(store, values, read):
    path = store(with_column(values))
    assert len(dataset_of(COHORT, path=path).columns) > len(FEATURES)
    assert set(dataset_of(COHORT, path=path, target="x").classes) == read


def test_a_column_of_raw_signals_is_left_out(cli):
    COHORT.assign(raw=[row.tobytes() for row in COHORT[FEATURES].to_numpy()]).to_parquet("t.parquet")
    assert cli("init", "t.parquet", "--target", "label").status == 0
    assert "raw" in dataset_of(COHORT, path="t.parquet").left_out

"""Merged cells."""

import zipfile
from pathlib import Path

import openpyxl
import pytest

from stressbench.tables.reading import read_table
from tests.cohorts import dataset_of, make_cohort

HEADER = ["label", "hr", "eda"]
ROWS = [["calm", 60, 1], ["calm", 61, 2], ["stress", 80, 3], ["stress", 81, 4]]


def save(rows, merges):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for merge in merges:
        book.active.merge_cells(merge)
    book.save("t.xlsx")
    return Path("t.xlsx")


def as_rows(frame):
    return [list(frame), *frame.to_numpy().tolist()]


def test_merged_subjects_and_labels_keep_every_row():
    frame = make_cohort(rows_each=20).drop(columns="time").sort_values(["subject", "label"])
    subjects = [f"A{row}:A{row + 19}" for row in range(3, 123, 20)]
    labels = [f"B{row}:B{row + 9}" for row in range(3, 123, 10)]
    save([["Stress study"], *as_rows(frame)], ["A1:F1", *subjects, *labels])
    data = dataset_of(frame, path="t.xlsx")
    assert list(data.target.decode(data.labels)) == frame["label"].tolist()
    assert list(data.subjects.column()) == frame["subject"].tolist()


@pytest.mark.parametrize(
    ("rows", "merges"),
    [
        ([["Study"], [], HEADER, *ROWS], ["A1:C2", "A4:A5", "A6:A7"]),
        ([["Study", None, "spring"], HEADER, *ROWS], ["A1:B1", "A3:A4"]),
        ([["label", "signals"], HEADER, *ROWS], ["A1:A2", "B1:C1", "A3:A4"]),
        ([HEADER, [], *ROWS], ["A1:A2", "B1:B2", "C1:C2", "A3:A4"]),
        ([HEADER, ROWS[0], [], *ROWS[1:]], ["A2:A4", "B2:B3", "C2:C3"]),
        ([[row[0], None, *row[1:]] for row in [HEADER, *ROWS]], ["A1:B1", "A2:B3", "A4:B5"]),
        ([HEADER, *ROWS], ["A4:A9", "F20:G21"]),
    ],
    ids=["title", "two titles", "groups", "tall header", "tall row", "wide column", "past the end"],
)
def test_a_merged_layout_equals_the_plain_table(rows, merges):
    assert as_rows(read_table(save(rows, merges))) == [HEADER, *ROWS]


def test_a_value_serves_several_columns_but_a_note_does_not():
    frame = read_table(save([HEADER, *ROWS, ["Measured at rest"]], ["B1:C1", "B2:C2", "A6:C6"]))
    assert as_rows(frame)[:2] == [["label", "hr", "hr.1"], ["calm", 60, 60]]
    assert frame.iloc[-1, 1:].isna().all()


def test_merged_cells_of_libreoffice():
    def row(label, *others):
        text = '<table:table-cell office:value-type="string"{}><text:p>{}</text:p></table:table-cell>'
        span = "" if label == "label" else ' table:number-rows-spanned="2"'
        first = text.format(span, label) if label else "<table:covered-table-cell/>"
        cells = ['<table:table-cell table:number-columns-repeated="2"/>', first, *(text.format("", c) for c in others)]
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    rows = [row(*HEADER), row("calm", 60, 1), row("", 61, 2), row("stress", 80, 3), row("", 81, 4)]
    spaces = [f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")]
    with zipfile.ZipFile("t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {" ".join(spaces)}><office:body><office:spreadsheet><table:table table:name="a">'
            '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
            f"{''.join(rows)}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert as_rows(read_table(Path("t.ods"))) == [HEADER, *ROWS]

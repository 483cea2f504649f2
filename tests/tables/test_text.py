"""Encodings, from a user's file to the dataset."""

from pathlib import Path

import pytest

from stressbench.datasets.source import datasets
from stressbench.tables.reading import read_table
from tests.cohorts import make_cohort


def save(encoding, target, classes, name="t.csv"):
    frame = make_cohort(classes=classes).drop(columns="time").rename(columns={"label": target}).round(2)
    Path(name).write_bytes(frame.to_csv(index=False).encode(encoding))


def load(target, path="t.csv", **keys):
    return datasets.parse({"path": path, "target": target, "subject": "subject", **keys}).load()


def run(cli, target, *lines):
    keys = "".join(f"  {line}\n" for line in ["path: t.csv", f"target: {target}", "subject: subject", *lines])
    Path("s.yaml").write_text(f"dataset:\n{keys}models: [lda]\n", encoding="utf-8")
    status, out, err = cli("run", "s.yaml")
    return status, " ".join((out + err).split())


@pytest.mark.parametrize(
    ("encoding", "target", "classes"),
    [
        ("utf-8", "label", ("calm", "stress")),
        ("utf-8", "label", ("−1", "1")),
        ("utf-8", "LF−HF", ("low", "high")),
        ("utf-8-sig", "LF−HF", ("low", "high")),
        ("utf-16", "LF−HF", ("low", "high")),
        ("cp1252", "Müdigkeit", ("ruhig", "müde")),
        ("cp1254", "değer", ("düşük", "yüksek")),
        ("cp1251", "состояние", ("покой", "стресс")),
        ("gbk", "状态", ("平静", "紧张")),
        ("shift_jis", "状態", ("安静", "ストレス")),
    ],
)
def test_names_and_labels_are_read_as_written(encoding, target, classes):
    save(encoding, target, classes)
    data = load(target)
    assert data.target.name == target
    assert set(map(str, data.classes)) == {name.replace("−", "-") for name in classes}
    assert any("read as" in note for note in data.notes) == ("utf-8" not in encoding)


def test_a_letter_far_down_a_long_file_counts():
    Path("t.csv").write_bytes(("a,label\n" + "1.5,calm\n" * 50_000 + "2.5,−\n").encode())
    assert read_table(Path("t.csv"))["label"].iloc[-1] == "−"


def test_the_run_names_a_detected_encoding(cli):
    save("cp1251", "состояние", ("покой", "стресс"))
    status, shown = run(cli, "состояние")
    assert status == 0
    assert "'t.csv': read as cp1251" in shown


def test_files_in_one_encoding_share_a_note():
    for name in ("a.csv", "b.csv"):
        save("cp1251", "состояние", ("покой", "стресс"), name)
    (note,) = load("состояние", "*.csv").notes
    assert note.startswith("'a.csv', 'b.csv': read as cp1251.")


def test_other_readers_of_tables_log_the_encoding(caplog):
    save("cp1251", "состояние", ("покой", "стресс"))
    read_table(Path("t.csv"))
    assert "t.csv: read as cp1251" in caplog.text


@pytest.mark.parametrize(("saved", "named"), [("mac_roman", "mac_roman"), ("cp1252", 1252), ("utf-8-sig", "UTF-8")])
def test_the_encoding_key_replaces_detection(saved, named):
    save(saved, "Müdigkeit", ("ruhig", "müde"))
    assert set(load("Müdigkeit", encoding=named).classes) == {"ruhig", "müde"}


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("klingon", "s.yaml:5: dataset.encoding: unknown encoding 'klingon'"),
        ("hex", "unknown encoding 'hex'"),
        ("utf-8", "Correct `encoding`"),
    ],
)
def test_a_wrong_encoding_is_an_error(cli, encoding, message):
    save("cp1252", "label", ("ruhig", "müde"))
    status, shown = run(cli, "label", f"encoding: {encoding}")
    assert status == 2
    assert message in shown


@pytest.mark.parametrize(
    ("content", "message"), [(bytes(range(256)), "is not text"), (b"", "is empty")], ids=["binary", "empty"]
)
def test_a_file_without_text_is_an_error(cli, content, message):
    Path("t.csv").write_bytes(content)
    status, shown = run(cli, "label")
    assert status == 2
    assert message in shown

"""What real commands write, whatever the encoding and whatever the user's files hold."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import stressbench
from stressbench.cli import terminal
from stressbench.report.table import Table
from tests.cohorts import make_cohort

STRESSBENCH = [sys.executable, "-m", "stressbench"]
STUDY = "{dataset: {path: t.csv, target: label, subject: subject, time: time}, models: [lda, knn], splits: [loso]}"
CONTROLS = "\x1b\x07\x9b\u202e"
SPELT_OUT = r"\x1b\x07\x9b\u202e"


def output_in(encoding, *arguments, status=0):
    done = subprocess.run(
        [*STRESSBENCH, *arguments], capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding}
    )
    output = (done.stdout + done.stderr).decode(encoding)
    assert done.returncode == status, output
    return output


def write_study(mark):
    cohort = make_cohort(classes=("calm", f"stress{mark}")).rename(columns={"a": f"a{mark}"})
    cohort = cohort.assign(subject=cohort["subject"] + mark, **{f"same{mark}": 1})
    cohort.to_csv("t.csv", index=False, encoding="utf-8-sig")
    Path("study.yaml").write_text(STUDY)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
@pytest.mark.parametrize(
    "command", [["compare"], ["explain", "--no-report", "--samples", "100", "--seeds", "2"]], ids=lambda words: words[0]
)
def test_characters_that_the_output_lacks_are_spelt_out(command, encoding):
    write_study("压")
    stressbench.run("study.yaml", jobs=1, report=False)
    output = output_in(encoding, *command, "results/study")
    assert r"\u2212" not in output
    assert command == ["compare"] or r"stress\u538b" in output


def test_control_characters_in_the_data_never_reach_a_terminal():
    write_study(CONTROLS)
    screen, device = pty.openpty()
    command = [*STRESSBENCH, "run", "study.yaml", "--jobs", "1", "--no-report", "--out", f"out{CONTROLS}"]
    settings = os.environ | {"TERM": "xterm", "COLUMNS": "200", "PYTHONIOENCODING": "utf-8"}
    shown = b""
    with subprocess.Popen(
        [*command, "--set", "explain={samples: 100}"], stdout=device, stderr=device, env=settings
    ) as run:
        os.close(device)
        with suppress(OSError):  # how Linux says that the other end has closed
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    text = shown.decode()
    assert run.returncode == 0, text
    assert "\x1b[1m" in text, "our own styles must get through"
    assert not set(CONTROLS) & set(re.sub(r"\x1b\[[\d;?]*[mhlAK]", "", text))
    for name in ("a", "stress", "out"):
        assert f"{name}{SPELT_OUT}" in text


@pytest.mark.parametrize("arguments", [["report", f"x{CONTROLS}"], ["schema", CONTROLS]], ids=["ours", "typer's"])
def test_errors_spell_out_control_characters(arguments):
    output = output_in("utf-8", *arguments, status=2)
    assert not set(CONTROLS) & set(output)
    assert r"\u202e" in output


def test_a_table_stays_aligned_around_spelt_out_characters(capsys):
    terminal.show_table(Table("Scores", ["name", "score"], [["a\x1b\x1b", "0.5"], ["b", "0.7"]], 1))
    first, second = (line for line in capsys.readouterr().out.splitlines() if "0." in line)
    assert first.startswith(r"a\x1b\x1b")
    assert first.index("0.5") == second.index("0.7")
